/* The only file that includes Graphviz's headers. */
#include "graphviz.h"
#include "arrows.h"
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
    bool lacks_fonts;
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

/* Lays out two boxes, one with each text. */
static bool are_equally_wide(cv_graphviz *graphviz, const char *first, const char *second)
{
    g_autofree char *dot = g_strdup_printf("digraph { node [shape=plain, fontname=Arial, "
                                           "fontsize=10]; a [label=<%s>]; b [label=<%s>] }",
                                           first, second);
    cv_layout_result unused;
    return cv_graphviz_lay_out(graphviz, dot, false, &unused) &&
           ND_width(agfstnode(graphviz->graph)) == ND_width(aglstnode(graphviz->graph));
}

cv_graphviz *cv_graphviz_create(void)
{
    cv_graphviz *graphviz = g_new0(cv_graphviz, 1);
    graphviz->context = gvContext();
    add_png_device(graphviz->context);
    /* This loads the fonts. Without any, every character is the same empty box: even a letter and
     * an unassigned character, which differ in a fixed-width font. */
    graphviz->lacks_fonts = are_equally_wide(graphviz, "iiii", "<b>WWWW</b>") &&
                            are_equally_wide(graphviz, "iiii", "&#888;&#888;&#888;&#888;");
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

static cv_point point_of(pointf point)
{
    return (cv_point){point.x, point.y};
}

/* cgraph numbers what it reads from 1. */
static cv_id number_of(void *object)
{
    return (cv_id)AGSEQ(object) - 1;
}

static bool read_arrow(Agedge_t *edge, cv_arrow *arrow)
{
    const splines *route = ED_spl(edge);
    if (!route || route->size != 1 || !route->list->eflag || route->list->size < 4)
        return false;
    size_t count = (size_t)route->list->size;
    g_autofree cv_point *controls = g_new0(cv_point, count);
    for (size_t i = 0; i < count; i++)
        controls[i] = point_of(route->list->list[i]);
    cv_point tip = point_of(route->list->ep);
    const char *width = agget(edge, (char *)"penwidth");
    *arrow = (cv_arrow){.from = number_of(agtail(edge)),
                        .to = number_of(aghead(edge)),
                        .curve = cv_curve_from(controls, count, tip),
                        .head_length = cv_distance(controls[count - 1], tip),
                        .width = width ? g_ascii_strtod(width, NULL) : 1};
    const textlabel_t *label = ED_label(edge);
    /* Figures are not as tall as their lines, and may be drawn wider than they were measured. */
    if (label)
        arrow->label = (cv_rectangle){point_of(label->pos), 1.08 * label->dimen.x,
                                      label->dimen.y - 0.3 * label->fontsize};
    return true;
}

static void write_arrow(Agedge_t *edge, const cv_arrow *arrow)
{
    if (ED_label(edge))
        ED_label(edge)->pos = (pointf){arrow->label.middle.x, arrow->label.middle.y};
    if (!arrow->is_redrawn)
        return;
    bezier *route = ED_spl(edge)->list;
    route->size = G_N_ELEMENTS(arrow->controls);
    for (size_t i = 0; i < G_N_ELEMENTS(arrow->controls); i++)
        route->list[i] = (pointf){arrow->controls[i].x, arrow->controls[i].y};
    cv_point tip = arrow->curve.points[arrow->curve.count - 1];
    route->ep = (pointf){tip.x, tip.y};
}

static void tidy_arrows(Agraph_t *graph, cv_layout_result *result)
{
    uint32_t box_count = (uint32_t)agnnodes(graph), arrow_count = (uint32_t)agnedges(graph);
    g_autofree cv_rectangle *boxes = g_new0(cv_rectangle, box_count + 1);
    g_autofree cv_arrow *arrows = g_new0(cv_arrow, arrow_count + 1);
    for (Agnode_t *node = agfstnode(graph); node; node = agnxtnode(graph, node)) {
        if (number_of(node) >= box_count)
            return;
        boxes[number_of(node)] =
            (cv_rectangle){point_of(ND_coord(node)), ND_lw(node) + ND_rw(node), ND_ht(node)};
        for (Agedge_t *edge = agfstout(graph, node); edge; edge = agnxtout(graph, edge))
            if (number_of(edge) >= arrow_count || !read_arrow(edge, &arrows[number_of(edge)]))
                return;
    }
    /* Half of the padding may be used. */
    boxf all = GD_bb(graph);
    all.UR.y -= GD_label(graph) ? GD_label(graph)->dimen.y : 0;
    cv_rectangle bounds = {cv_between(point_of(all.LL), point_of(all.UR), 0.5),
                           all.UR.x - all.LL.x + 8, all.UR.y - all.LL.y + 8};
    cv_diagram_tidy(&(cv_diagram){bounds, boxes, arrows, box_count, arrow_count}, result);
    for (Agnode_t *node = agfstnode(graph); node; node = agnxtnode(graph, node))
        for (Agedge_t *edge = agfstout(graph, node); edge; edge = agnxtout(graph, edge))
            write_arrow(edge, &arrows[number_of(edge)]);
}

bool cv_graphviz_lay_out(cv_graphviz *graphviz, const char *dot, bool tidy,
                         cv_layout_result *result)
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
    *result =
        (cv_layout_result){.extent = padded_extent(graph), .lacks_fonts = graphviz->lacks_fonts};
    if (tidy && agnedges(graph) <= CV_MOST_TIDIED_ARROWS)
        tidy_arrows(graph, result);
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
