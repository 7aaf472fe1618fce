#include "output/reports/mermaid.h"

#include <stdlib.h>

enum { MOST_BOXES = 40, MOST_ARROWS = 80, LONGEST_NAME = 48 };

typedef struct {
    GString *out;
    const cv_sheet *sheet;
    const cv_scene *scene;
    cv_id *rows;    /* by box: its row in the sheet, or CV_NONE */
    cv_id *hangers; /* by box: the arrow by which it hangs from a root, or CV_NONE */
    bool *kept;     /* by box */
    cv_flowchart written;
} chart;

/* Quotes are not enough: Mermaid finds Markdown, HTML, directives and "direction TB" in them. */
static bool is_inert(char before, gunichar c, char after)
{
    if (c >= 0x80)
        return c != 0xFEFF && !g_unichar_isspace(c);
    if (c == ' ')
        return before && before != ' ' && after && !g_ascii_isupper(after);
    if (c == '_' || c == '-')
        return g_ascii_isalnum(before) && g_ascii_isalnum(after);
    if (c == '.' || c == ',')
        return g_ascii_isdigit(before) && g_ascii_isdigit(after);
    return c == '%' ? after != '%' : g_ascii_isalnum((char)c);
}

/* Formulas, icons and Mermaid's own stand-ins for codes are found even after decoding. */
static bool needs_splitting(const char *text)
{
    static const char *const marks[] = {"$$", ":fa-", "¶ß", "ﬂ°"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (g_str_has_prefix(text, marks[i]))
            return true;
    return false;
}

static void put_text(GString *out, const char *text)
{
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c == '\n')
            g_string_append(out, "<br>");
        else if (is_inert((char)(at == text ? 0 : at[-1]), c, at[1]))
            g_string_append_unichar(out, c);
        else
            g_string_append_printf(out, "#%u;", c);
        if (needs_splitting(at))
            g_string_append(out, "<wbr>");
    }
}

static cv_id parent_of(const chart *c, cv_id node)
{
    return c->hangers[node] == CV_NONE ? CV_NONE : c->scene->edges[c->hangers[node]].from;
}

static void find_hangers(chart *c)
{
    const cv_scene_edge *edges = c->scene->edges;
    for (cv_id a = 0; a < c->scene->edge_count; a++) {
        cv_id *best = &c->hangers[edges[a].to];
        if (edges[a].from == edges[a].to)
            continue;
        if (*best == CV_NONE || edges[a].primary ||
            (!edges[*best].primary && edges[a].width > edges[*best].width))
            *best = a;
    }
}

static int by_row(const void *left, const void *right, void *data)
{
    const cv_id *rows = data;
    cv_id a = *(const cv_id *)left, b = *(const cv_id *)right;
    return rows[a] != rows[b] ? (rows[a] > rows[b]) - (rows[a] < rows[b]) : (a > b) - (a < b);
}

static void keep(chart *c, cv_id node)
{
    if (node != CV_NONE && !c->kept[node] && c->written.nodes < MOST_BOXES) {
        c->kept[node] = true;
        c->written.nodes++;
    }
}

/* The sheet's first functions, then their callers a level at a time, then whatever still fits. */
static void choose_nodes(chart *c)
{
    uint32_t count = c->scene->node_count, leaders = MIN(count, MOST_BOXES / 2);
    g_autofree cv_id *ranked = g_new0(cv_id, count + 1);
    for (cv_id b = 0; b < count; b++)
        ranked[b] = b;
    qsort_r(ranked, count, sizeof *ranked, by_row, c->rows);
    for (unsigned level = 0; level < MOST_BOXES; level++)
        for (uint32_t i = 0; i < leaders; i++) {
            keep(c, ranked[i]);
            ranked[i] = ranked[i] == CV_NONE ? CV_NONE : parent_of(c, ranked[i]);
        }
    for (uint32_t i = leaders; i < count; i++)
        keep(c, ranked[i]);
}

/* A box's own figures give the change in its total, but its fill goes by self cost. */
static void append_change(GString *label, const chart *c, cv_id node)
{
    cv_figure self = cv_sheet_figure(c->sheet, c->rows[node], CV_SELF);
    if (self.verdict != CV_UNCHANGED && !strstr(label->str, self.text.text))
        g_string_append_printf(label, "\nself %s", self.text.text);
    const char *status = cv_sheet_status(c->sheet, c->rows[node]);
    if (*status)
        g_string_append_printf(label, "\n%s", status);
}

static void put_node(const chart *c, cv_id b)
{
    const cv_scene_node *node = &c->scene->nodes[b];
    g_autofree char *name = cv_printable(node->name, LONGEST_NAME);
    g_autoptr(GString) label = g_string_new(*name ? name : " ");
    if (*node->figures)
        g_string_append_printf(label, "\n%s", node->figures);
    if (c->sheet->report->comparison && c->rows[b] != CV_NONE)
        append_change(label, c, b);
    g_string_append_printf(c->out, "n%u(\"", b + 1);
    put_text(c->out, label->str);
    g_string_append_printf(c->out, "\")\nstyle n%u fill:#%06X,stroke:#%06X,color:#%06X%s\n", b + 1,
                           node->filled ? node->fill : c->scene->theme->background, node->border,
                           node->text, node->dashed ? ",stroke-dasharray:4" : "");
}

static void put_edge(chart *c, const cv_scene_edge *edge)
{
    const char *shaft = edge->dashed ? "-.->" : edge->on_heaviest_path ? "==>" : "-->";
    g_string_append_printf(c->out, "n%u %s", edge->from + 1, shaft);
    if (edge->label && *edge->label) {
        g_string_append(c->out, "|\"");
        put_text(c->out, edge->label);
        g_string_append(c->out, "\"|");
    }
    g_string_append_printf(c->out, " n%u\n", edge->to + 1);
    c->written.has_dashed |= edge->dashed;
    c->written.edges++;
}

static void put_hanger(chart *c, cv_id node)
{
    cv_id above = parent_of(c, node);
    if (above != CV_NONE && c->kept[above]) {
        put_edge(c, &c->scene->edges[c->hangers[node]]);
        return;
    }
    /* The count of steps ends the walk round a cycle. */
    for (cv_id step = 0; above != CV_NONE && !c->kept[above] && step < c->scene->node_count; step++)
        above = parent_of(c, above);
    if (above != CV_NONE && above != node && c->kept[above])
        put_edge(c, &(cv_scene_edge){.from = above, .to = node, .dashed = true});
}

static int widest_first(const void *left, const void *right)
{
    const cv_scene_edge *a = left, *b = right;
    return (a->width < b->width) - (a->width > b->width);
}

static void put_other_edges(chart *c)
{
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(cv_scene_edge));
    for (cv_id a = 0; a < c->scene->edge_count; a++) {
        const cv_scene_edge *edge = &c->scene->edges[a];
        if (c->kept[edge->from] && c->kept[edge->to] && c->hangers[edge->to] != a)
            g_array_append_vals(others, edge, 1);
    }
    g_array_sort(others, widest_first);
    for (unsigned i = 0; i < others->len && c->written.edges < MOST_ARROWS; i++)
        put_edge(c, &g_array_index(others, cv_scene_edge, i));
}

cv_flowchart cv_write_mermaid(GString *out, const cv_sheet *sheet, const cv_scene *scene)
{
    g_autofree cv_id *rows = g_new0(cv_id, scene->node_count + 1);
    g_autofree cv_id *hangers = g_new0(cv_id, scene->node_count + 1);
    g_autofree bool *kept = g_new0(bool, scene->node_count + 1);
    for (cv_id b = 0; b < scene->node_count; b++) {
        rows[b] = cv_sheet_find(sheet, scene->nodes[b].identity);
        hangers[b] = CV_NONE;
    }
    chart c = {out, sheet, scene, rows, hangers, kept, {0}};
    find_hangers(&c);
    choose_nodes(&c);

    g_string_append_printf(out, "flowchart %s\n",
                           scene->direction == CV_DIRECTION_ACROSS ? "LR" : "TB");
    for (cv_id b = 0; b < scene->node_count; b++)
        if (kept[b])
            put_node(&c, b);
    for (cv_id b = 0; b < scene->node_count; b++)
        if (kept[b])
            put_hanger(&c, b);
    put_other_edges(&c);
    return c.written;
}
