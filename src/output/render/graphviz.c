/* The only file that includes Graphviz's headers. */
#include "graphviz.h"
#include "png.h"

#include <math.h>
#include <stdlib.h>

#include <gvc.h>
#include <gvplugin_device.h>

enum {
    INCH = 72,       /* in points */
    DEFAULT_PAD = 4, /* in points */
    CAIRO_MAX_SIDE = 32767,
    WEBP_MAX_SIDE = 16383,
};

struct cv_graphviz {
    GVC_t *context;
    Agraph_t *graph; /* laid out, or NULL */
};

static void write_png(GVJ_t *job)
{
    cv_raster raster = {(unsigned char *)job->imagedata, job->width, job->height, job->dpi.x};
    if (!raster.pixels || !cv_png_write(raster, job->output_file))
        agerr(AGERR, "no memory for a picture of %u x %u pixels\n", job->width, job->height);
}

/* A device that takes cairo's pixels, and outranks the other writers of PNG. */
static void add_png_device(GVC_t *context)
{
    static gvdevice_engine_t engine = {.format = write_png};
    static gvdevice_features_t features = {
        .flags = GVDEVICE_BINARY_FORMAT | GVDEVICE_DOES_TRUECOLOR,
        .default_dpi = {96, 96},
    };
    static gvplugin_installed_t devices[] = {
        {.type = "png:cairo", .quality = 100, .engine = &engine, .features = &features},
        {0},
    };
    static gvplugin_api_t apis[] = {{API_device, devices}, {0}};
    static char name[] = "callviz";
    static gvplugin_library_t library = {name, apis};
    gvAddLibrary(context, &library);
}

cv_graphviz *cv_graphviz_create(void)
{
    cv_graphviz *graphviz = g_new0(cv_graphviz, 1);
    graphviz->context = gvContext();
    add_png_device(graphviz->context);
    cv_extent unused;
    cv_graphviz_lay_out(graphviz, "digraph { a [fontname=Arial, fontsize=10, label=<a<b>b</b>>] }",
                        &unused);
    return graphviz;
}

/* Whether `type`, or the "png" of "png:cairo", is among the words of a space-padded list. */
static bool is_listed(const char *type, const char *list)
{
    g_autofree char *word = g_strdup_printf(" %.*s ", (int)strcspn(type, ":"), type);
    return strstr(list, word) != NULL;
}

void cv_graphviz_list_types(cv_graphviz *graphviz, FILE *out)
{
    int count = 0;
#ifdef CV_PLUGIN_LIST_TAKES_FOUR
    char **types = gvPluginList(graphviz->context, "device", &count, NULL);
#else
    char **types = gvPluginList(graphviz->context, "device", &count);
#endif
    for (int i = 0; i < count; i++) {
        bool draws_on_screen = is_listed(types[i], " gtk kitty kittyz x11 xlib ");
        if (!draws_on_screen)
            fprintf(out, "%s ", types[i]);
        free(types[i]);
    }
    free(types);
}

/* An attribute of the form "x" or "x,y" in inches, as points. */
static pointf length_attribute(Agraph_t *graph, const char *name, double fallback)
{
    const char *value = agget(graph, (char *)name);
    if (!value || !*value)
        return (pointf){fallback, fallback};
    char *rest;
    double x = g_ascii_strtod(value, &rest);
    double y = *rest == ',' ? g_ascii_strtod(rest + 1, NULL) : x;
    return (pointf){x * INCH, y * INCH};
}

static cv_extent padded_extent(Agraph_t *graph)
{
    boxf bounds = GD_bb(graph);
    pointf pad = length_attribute(graph, "pad", DEFAULT_PAD);
    return (cv_extent){bounds.UR.x - bounds.LL.x + 2 * pad.x,
                       bounds.UR.y - bounds.LL.y + 2 * pad.y};
}

static void shorten_arrow(bezier *curve, double distance)
{
    pointf *last = &curve->list[curve->size - 1];
    double length = hypot(curve->ep.x - last->x, curve->ep.y - last->y);
    if (length == 0)
        return;
    pointf step = {(curve->ep.x - last->x) * distance / length,
                   (curve->ep.y - last->y) * distance / length};
    pointf *moved[] = {&curve->ep, last, last - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(moved); i++)
        *moved[i] = (pointf){moved[i]->x - step.x, moved[i]->y - step.y};
}

/* Graphviz 2 forgets that a thick outline makes an arrowhead longer, so its tip lands inside the
 * box. */
static void pull_back_arrowheads(cv_graphviz *graphviz, Agraph_t *graph)
{
    if (!g_str_has_prefix(gvcVersion(graphviz->context), "2."))
        return;
    for (Agnode_t *node = agfstnode(graph); node; node = agnxtnode(graph, node))
        for (Agedge_t *edge = agfstout(graph, node); edge; edge = agnxtout(graph, edge)) {
            const char *width = agget(edge, (char *)"penwidth");
            splines *route = ED_spl(edge);
            if (width && route && route->size == 1 && route->list->eflag && route->list->size >= 4)
                shorten_arrow(route->list, 1.4 * MIN(g_ascii_strtod(width, NULL), 4));
        }
}

bool cv_graphviz_lay_out(cv_graphviz *graphviz, const char *dot, cv_extent *extent)
{
    if (graphviz->graph) {
        gvFreeLayout(graphviz->context, graphviz->graph);
        agclose(g_steal_pointer(&graphviz->graph));
    }
    agreseterrors();
    Agraph_t *graph = agmemread(dot);
    if (!graph)
        return false;
    /* A half-made layout cannot safely be freed, so it is left to the end of the process. */
    if (gvLayout(graphviz->context, graph, "dot") != 0 || agerrors() > 0)
        return false;
    pull_back_arrowheads(graphviz, graph);
    graphviz->graph = graph;
    *extent = padded_extent(graph);
    return true;
}

/* The picture's size in points, once `size` has scaled it and `margin` is added. */
static cv_extent drawn_extent(Agraph_t *graph)
{
    cv_extent extent = padded_extent(graph);
    const layout_t *drawing = GD_drawing(graph);
    double zoom = 1;
    if (drawing->size.x > 0 && drawing->size.y > 0) {
        double fitting = MIN(drawing->size.x / extent.width, drawing->size.y / extent.height);
        zoom = drawing->filled ? fitting : MIN(fitting, 1);
    }
    pointf margin = length_attribute(graph, "margin", 0);
    return (cv_extent){extent.width * zoom + 2 * margin.x, extent.height * zoom + 2 * margin.y};
}

/* The nearest to `wanted` that gives at least a pixel each way and keeps within the limits. */
static double possible_dpi(Agraph_t *graph, const char *type, double wanted)
{
    cv_extent extent = drawn_extent(graph);
    double width = MAX(extent.width, 1) / INCH, height = MAX(extent.height, 1) / INCH;
    double side = is_listed(type, " webp ") ? WEBP_MAX_SIDE : CAIRO_MAX_SIDE;
    /* Each side may be rounded up by a pixel. */
    double by_side = (side - 1) / MAX(width, height);
    double by_area = sqrt((CV_MAX_PIXELS - 2 * side) / (width * height));
    return MIN(MAX(wanted, 1 / MIN(width, height)), MIN(by_side, by_area));
}

bool cv_graphviz_render(cv_graphviz *graphviz, const char *type, double *dpi, FILE *out)
{
    Agraph_t *graph = graphviz->graph;
    if (!graph)
        return false;
    bool raster = is_listed(type, " bmp gd gd2 gif ico jpe jpeg jpg png tif tiff wbmp webp ");
    if (raster)
        *dpi = possible_dpi(graph, type, *dpi);
    /* Text keeps the shapes and widths it was given at layout, and is only scaled. */
    GD_drawing(graph)->dpi = raster ? *dpi : 0;
    agreseterrors();
    if (gvRender(graphviz->context, graph, type, out) != 0 || agerrors() > 0 || ferror(out))
        return false;
    /* Some plug-ins give up without a word, as on an icon that is too large. */
    bool empty = raster && ftell(out) == 0;
    if (empty)
        agerr(AGERR, "its plug-in for %s wrote nothing\n", type);
    return !empty;
}
