/* A scene as DOT. Every picture is drawn from this text, and all escaping happens here. */
#include "callviz/output.h"

#include <math.h>

/* Past these sizes Graphviz's thorough layout takes many seconds. */
enum { MANY_BOXES = 150, MANY_ARROWS = 300, VERY_MANY_ARROWS = 800 };

/* Graphviz expands backslashes once in a label and twice in a tooltip, and entities in both. */
static void put_quoted(GString *out, const char *text, const char *backslash, const char *newline)
{
    for (; *text; text++) {
        if (*text == '\\')
            g_string_append(out, backslash);
        else if (*text == '\n')
            g_string_append(out, newline);
        else if (*text == '"')
            g_string_append(out, "\\\"");
        else if (*text == '&')
            g_string_append(out, "&amp;");
        else
            g_string_append_c(out, *text);
    }
}

static void put_label_text(GString *out, const char *text)
{
    put_quoted(out, text, "\\\\", "\\n");
}

static void put_tooltip(GString *out, const char *text)
{
    g_string_append(out, ", tooltip=\"");
    put_quoted(out, text, "\\\\\\\\", "&#10;");
    g_string_append_c(out, '"');
}

static void put_markup(GString *out, const cv_line *line)
{
    g_string_append_printf(out, "<FONT POINT-SIZE=\"%g\" COLOR=\"#%06X\">%s%s", line->size,
                           line->color, line->bold ? "<B>" : "", line->italic ? "<I>" : "");
    /* An empty element would cost the whole label. */
    for (const char *at = *line->text ? line->text : " "; *at; at++) {
        if (*at == '\\')
            g_string_append(out, "\\\\");
        else if (*at == '&')
            g_string_append(out, "&amp;");
        else if (*at == '<')
            g_string_append(out, "&lt;");
        else if (*at == '>')
            g_string_append(out, "&gt;");
        else if (*at == '"')
            g_string_append(out, "&quot;");
        else if (*at == ']')
            g_string_append(out, at == line->text ? "&#93;" : "]"); /* Graphviz 2.42 drops it */
        else
            g_string_append_c(out, *at);
    }
    g_string_append_printf(out, "%s%s</FONT>", line->italic ? "</I>" : "",
                           line->bold ? "</B>" : "");
}

static void put_rows(GString *out, const GArray *lines, const char *cell)
{
    for (unsigned i = 0; i < lines->len; i++) {
        g_string_append_printf(out, "<TR><TD%s>", cell);
        put_markup(out, &g_array_index(lines, cv_line, i));
        g_string_append(out, "</TD></TR>");
    }
}

static void put_key(GString *out, const cv_scene *scene)
{
    g_string_append(
        out, "<TR><TD ALIGN=\"LEFT\" CELLPADDING=\"0\"><TABLE BORDER=\"0\" "
             "CELLSPACING=\"1\" CELLPADDING=\"3\"><TR><TD ALIGN=\"LEFT\" CELLPADDING=\"0\">");
    put_markup(out, &scene->key_title);
    g_string_append(out, "</TD>");
    for (unsigned i = 0; i < scene->key->len; i++) {
        const cv_swatch *swatch = &g_array_index(scene->key, cv_swatch, i);
        g_string_append_printf(out, "<TD BGCOLOR=\"#%06X\">", swatch->fill);
        put_markup(out, &swatch->label);
        g_string_append(out, "</TD>");
    }
    g_string_append(out, "</TR></TABLE></TD></TR>");
}

static void put_header(GString *out, const cv_scene *scene)
{
    g_string_append(out, "graph [labelloc=t, labeljust=l, label=<<TABLE BORDER=\"0\" "
                         "CELLSPACING=\"0\" CELLPADDING=\"1\">");
    put_rows(out, scene->header, " ALIGN=\"LEFT\"");
    if (scene->key->len)
        put_key(out, scene);
    put_rows(out, scene->legend, " ALIGN=\"LEFT\"");
    g_string_append(out, "<TR><TD HEIGHT=\"6\"></TD></TR></TABLE>>];\n");
}

static void put_defaults(GString *out, const cv_scene *scene)
{
    const cv_theme *theme = scene->theme;
    bool across = scene->direction == CV_DIRECTION_ACROSS;
    g_autofree char *font_name = cv_printable(theme->font, 200);
    g_autoptr(GString) font = g_string_new("fontname=\"");
    /* Graphviz copies a font's name into SVG as it stands. */
    g_string_append_printf(font, "%s\"", g_strdelimit(font_name, "\"\\<>&'", ' '));

    g_string_append_printf(out, "graph [%s, bgcolor=\"#%06X\", rankdir=%s, margin=0, tooltip=\" \"",
                           font->str, theme->background, across ? "LR" : "TB");
    if (theme->classic)
        g_string_append(out, ", nodesep=0.125, ranksep=0.25");
    else
        g_string_append_printf(out,
                               ", nodesep=%.2f, ranksep=%.2f, pad=0.12, outputorder=edgesfirst",
                               scene->node_gap / 72, scene->rank_gap / 72);
    if (scene->page_width > 0)
        g_string_append_printf(out, ", size=\"%.2f,%.2f\"", floor(scene->page_width / 0.72) / 100,
                               floor(scene->page_height / 0.72) / 100);
    if (scene->grid_columns)
        g_string_append_printf(out, ", pack=10, packmode=array_u%u", scene->grid_columns);
    if (scene->squeezed)
        g_string_append(out, ", ratio=compress");
    if (scene->node_count > MANY_BOXES || scene->edge_count > MANY_ARROWS)
        g_string_append(out, ", nslimit=1, nslimit1=1, mclimit=0.1");
    if (scene->edge_count > VERY_MANY_ARROWS)
        g_string_append(out, ", splines=line");
    g_string_append_printf(out, "];\nnode [%s, shape=box, width=0, height=0%s];\nedge [%s];\n",
                           font->str, theme->classic ? "" : ", margin=\"0.08,0.045\"", font->str);
}

static void put_plain_label(GString *out, const cv_scene_node *node)
{
    const cv_line *first = &g_array_index(node->lines, cv_line, 0);
    g_string_append_printf(out, ", fontcolor=\"#%06X\", fontsize=%.2f, label=\"", first->color,
                           first->size);
    for (unsigned i = 0; i < node->lines->len; i++) {
        g_string_append(out, i ? "\\n" : "");
        put_label_text(out, g_array_index(node->lines, cv_line, i).text);
    }
    g_string_append_c(out, '"');
}

static void put_node(GString *out, const cv_scene *scene, cv_id number)
{
    const cv_scene_node *node = &scene->nodes[number];
    g_string_append_printf(
        out, "n%u [style=\"%s%s%s\", color=\"#%06X\", fillcolor=\"#%06X\", penwidth=%g", number + 1,
        scene->theme->classic ? "" : "rounded,", node->filled ? "filled" : "solid",
        node->dashed ? ",dashed" : "", node->border, node->fill, node->border_width);
    if (node->least_width > 0)
        g_string_append_printf(out, ", width=%.2f", node->least_width / 72);
    if (scene->grid_columns)
        g_string_append_printf(out, ", sortv=%u", number);
    if (node->on_heaviest_path)
        g_string_append(out, ", group=heaviest");
    put_tooltip(out, node->tooltip);
    if (scene->theme->classic) {
        put_plain_label(out, node);
    } else {
        g_string_append(out, ", label=<<TABLE BORDER=\"0\" CELLSPACING=\"0\" CELLPADDING=\"0\">");
        put_rows(out, node->lines, "");
        g_string_append(out, "</TABLE>>");
    }
    g_string_append(out, "];\n");
}

static void put_frame(GString *out, const cv_scene_node *node, cv_id number)
{
    cv_place place = node->place;
    g_string_append_printf(out,
                           "n%u [pos=\"%.2f,%.2f\", width=%.4f, height=%.4f, style=\"filled%s\", "
                           "color=\"#%06X\", fillcolor=\"#%06X\", penwidth=%g",
                           number + 1, place.left + place.width / 2,
                           place.bottom + place.height / 2, place.width / 72, place.height / 72,
                           node->dashed ? ",dashed" : "", node->border, node->fill,
                           node->border_width);
    put_tooltip(out, node->tooltip);
    if (node->lines->len) {
        g_string_append(out, ", label=<");
        put_markup(out, &g_array_index(node->lines, cv_line, 0));
        g_string_append_c(out, '>');
    }
    g_string_append(out, "];\n");
}

static void put_edge(GString *out, const cv_scene *scene, const cv_scene_edge *edge)
{
    /* A head's outline is as thick as its shaft, so a thick arrow needs a smaller one. */
    double head = scene->theme->classic ? 0.5 * sqrt(edge->width) : 0.62 - 0.03 * edge->width;
    g_string_append_printf(out, "n%u -> n%u [color=\"#%06X\", penwidth=%.2f, arrowsize=%.2f",
                           edge->from + 1, edge->to + 1, edge->color, edge->width, head);
    if (edge->weight > 1)
        g_string_append_printf(out, ", weight=%u", edge->weight);
    if (edge->span > 1)
        g_string_append_printf(out, ", minlen=%u", edge->span);
    if (edge->dashed)
        g_string_append(out, ", style=dashed");
    if (*edge->label) {
        /* Running down, a label stands beside its arrow and needs a gap. */
        bool spaced = !scene->theme->classic && scene->direction == CV_DIRECTION_DOWN;
        g_string_append_printf(out, ", fontcolor=\"#%06X\", fontsize=%.2f, label=\"%s",
                               edge->label_color, edge->label_size, spaced ? " " : "");
        put_quoted(out, edge->label, "\\\\", spaced ? "\\n " : "\\n");
        g_string_append_c(out, '"');
    }
    put_tooltip(out, edge->tooltip);
    g_string_append(out, "];\n");
}

void cv_write_dot(GString *out, const cv_scene *scene)
{
    g_string_append(out, "digraph callviz {\n");
    put_defaults(out, scene);
    if (scene->is_placed)
        g_string_append(
            out, "graph [layout=nop];\nnode [fixedsize=true, margin=\"0.04,0\", label=\"\"];\n");
    if (scene->header->len)
        put_header(out, scene);
    for (cv_id b = 0; b < scene->node_count; b++) {
        if (scene->is_placed)
            put_frame(out, &scene->nodes[b], b);
        else
            put_node(out, scene, scene->node_order[b]);
    }
    for (cv_id a = 0; a < scene->edge_count; a++)
        put_edge(out, scene, &scene->edges[a]);
    g_string_append(out, "}\n");
}
