/* All wording is settled here, so that the page agrees with every other output. Texts repeat a
 * lot, so each is written once and referred to by its number. */
#include "output/reports/html_data.h"
#include "callviz/names.h"
#include "output/json/values.h"
#include "output/reports/sheet.h"
#include "output/terminal/columns.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_TEXT = 4000, MOST_FRAMES = 100000 };

typedef struct {
    GString *out;
    const cv_report *report;
    const cv_sheet *sheet;
    GPtrArray *texts;
    GHashTable *text_numbers; /* from 1 */
} writer;

static void put_text(const writer *w, const char *before, const char *text)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(w->text_numbers, text));
    if (!number) {
        char *copy = g_strdup(text);
        g_ptr_array_add(w->texts, copy);
        number = w->texts->len;
        g_hash_table_insert(w->text_numbers, copy, GUINT_TO_POINTER(number));
    }
    cv_json_put_count(w->out, before, number - 1);
}

/* These numbers only sort rows and size bars, so their last digits are not worth the bytes. */
static void put_key(const writer *w, double key)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (isfinite(key) && key != floor(key))
        g_string_append_printf(w->out, ",%s", g_ascii_formatd(text, sizeof text, "%.9g", key));
    else
        cv_json_put_number(w->out, ",", key);
}

static void put_place(const writer *w, const cv_function *function)
{
    g_autoptr(GString) place = g_string_new(function->file);
    if (function->file && function->line)
        g_string_append_printf(place, ":%u", function->line);
    if (function->module)
        g_string_append_printf(place, "%s%s", place->len ? " · " : "", function->module);
    put_text(w, ",", place->str);
}

static void put_function(const writer *w, cv_id row, const char *name)
{
    const cv_graph *graph = w->report->graph;
    cv_id f = w->sheet->functions[row];
    const cv_node *node = &graph->nodes[f];
    const char *status = cv_sheet_status(w->sheet, row);
    bool recurs = node->calls_itself || node->cycle != CV_NONE;
    put_text(w, row ? ",\n[" : "\n[", name);
    put_text(w, ",", cv_graph_function(graph, f)->name);
    put_place(w, cv_graph_function(graph, f));
    put_text(w, ",", *status ? status : recurs ? "recursive" : "");
    cv_json_put_count(w->out, ",", cv_tint_of(w->report, f, node->self));
    for (unsigned i = 0; i < w->sheet->column_count; i++) {
        cv_figure figure = cv_sheet_figure(w->sheet, row, w->sheet->columns[i]);
        put_text(w, ",", figure.text.text);
        put_key(w, figure.key);
    }
    g_string_append_c(w->out, ']');
}

static void put_functions(const writer *w)
{
    const cv_sheet *sheet = w->sheet;
    g_string_append(w->out, ",\n\"columns\":[");
    for (unsigned i = 0; i < sheet->column_count; i++)
        cv_json_put_string(w->out, i ? "," : "", cv_sheet_heading(sheet->columns[i]));
    g_string_append(w->out, "],\n\"functions\":[");
    g_auto(GStrv) names = cv_terminal_names(w->report, sheet->functions, sheet->row_count);
    for (cv_id row = 0; row < sheet->row_count; row++)
        put_function(w, row, names[row]);
    g_string_append_c(w->out, ']');
}

static cv_figure edge_figure(const cv_report *report, cv_id a)
{
    const cv_change *change = report->comparison ? &report->comparison->edges[a] : NULL;
    double total = report->graph->edges[a].total;
    double key = change ? fabs(change->after - change->before) : total;
    if (isnan(key) || !cv_report_has_cost(report))
        return (cv_figure){.key = 0};
    return (cv_figure){.text = change ? cv_format_change(report->comparison, change)
                                      : cv_format_share(cv_graph_share(report->graph, total)),
                       .key = key};
}

static void put_calls(const writer *w)
{
    const cv_graph *graph = w->report->graph;
    g_string_append(w->out, ",\n\"calls\":[");
    for (cv_id a = 0; a < graph->edge_count; a++) {
        const cv_edge *edge = &graph->edges[a];
        cv_figure figure = edge_figure(w->report, a);
        cv_json_put_id(w->out, a ? ",[" : "[", w->sheet->rows[edge->caller]);
        cv_json_put_id(w->out, ",", w->sheet->rows[edge->callee]);
        put_text(w, ",", figure.text.text);
        put_key(w, figure.key);
        cv_json_put_count(w->out, ",", edge->count);
        g_string_append(w->out, edge->indirect ? ",1]" : "]");
    }
    g_string_append_c(w->out, ']');
}

static void put_nodes(const writer *w, const cv_scene *scene)
{
    g_string_append(w->out, ",\n\"boxes\":[");
    for (cv_id b = 0; b < scene->node_count; b++) {
        const cv_scene_node *node = &scene->nodes[b];
        bool is_cold = node->dashed || node->fill == scene->theme->fills.values[0];
        cv_json_put_id(w->out, b ? ",[" : "[", cv_sheet_find(w->sheet, node->identity));
        put_text(w, ",", node->name);
        put_text(w, ",", node->figures);
        g_string_append(w->out, is_cold ? ",1]" : "]");
    }
    g_string_append(w->out, "],\n\"arrows\":[");
    for (cv_id a = 0; a < scene->edge_count; a++) {
        const cv_scene_edge *edge = &scene->edges[a];
        g_string_append_printf(w->out, "%s[%u,%u%s]", a ? "," : "", edge->from, edge->to,
                               edge->on_heaviest_path ? ",1" : "");
    }
    g_string_append_c(w->out, ']');
}

static int heaviest_first(const void *left, const void *right, void *data)
{
    const double *weights = data;
    cv_id a = *(const cv_id *)left, b = *(const cv_id *)right;
    if (weights[a] != weights[b])
        return weights[a] > weights[b] ? -1 : 1;
    return (a > b) - (a < b);
}

/* Parents come before their children, and siblings widest first. Depth counts against a frame, so
 * that one runaway recursion cannot crowd out all the others. Returns how many have any cost. */
static uint32_t rank_frames(const cv_graph *graph, cv_id *ranked)
{
    g_autofree uint32_t *depths = g_new(uint32_t, graph->frame_count + 1);
    g_autofree double *weights = g_new(double, graph->frame_count + 1);
    uint32_t count = 0;
    for (cv_id b = 0; b < graph->frame_count; b++) {
        const cv_frame *frame = &graph->tree[b];
        depths[b] = frame->parent == CV_NONE ? 1 : depths[frame->parent] + 1;
        weights[b] = frame->total / depths[b];
        if (frame->total > 0 && graph->nodes[frame->function].present)
            ranked[count++] = b;
    }
    qsort_r(ranked, count, sizeof *ranked, heaviest_first, weights);
    return count;
}

static void put_frame(const writer *w, const cv_frame *frame)
{
    const cv_graph *graph = w->report->newest;
    const cv_comparison *comparison = w->report->comparison;
    const cv_function *function = cv_graph_function(graph, frame->function);
    cv_id row = comparison ? cv_sheet_find(w->sheet, function) : w->sheet->rows[frame->function];
    double share = cv_graph_share(graph, frame->total);
    double cost = frame->total / (comparison ? (double)comparison->runs_after : 1);
    cv_json_put_id(w->out, ",", row);
    put_key(w, share);
    put_text(w, ",", cv_format_share(share).text);
    put_text(w, ",", cv_format_cost(cost, graph->metric->unit).text);
    if (row == CV_NONE) {
        g_autofree char *name = cv_short_name_text(function->name);
        put_text(w, ",", name);
    }
    g_string_append_c(w->out, ']');
}

static void put_frames(const writer *w)
{
    const cv_graph *graph = w->report->newest;
    g_autofree cv_id *ranked = g_new(cv_id, graph->frame_count + 1);
    g_autofree cv_id *frame_of = g_new(cv_id, graph->frame_count + 1);
    memset(frame_of, 0xFF, graph->frame_count * sizeof *frame_of);
    uint32_t count = rank_frames(graph, ranked), written = 0;
    g_string_append(w->out, ",\n\"frames\":[");
    for (uint32_t i = 0; i < count && written < MOST_FRAMES; i++) {
        const cv_frame *frame = &graph->tree[ranked[i]];
        cv_id parent = frame->parent == CV_NONE ? CV_NONE : frame_of[frame->parent];
        if (frame->parent != CV_NONE && parent == CV_NONE)
            continue;
        cv_json_put_id(w->out, written ? ",[" : "[", parent);
        put_frame(w, frame);
        frame_of[ranked[i]] = written++;
    }
    cv_json_put_count(w->out, "],\n\"framesLeftOut\":", count - written);
}

static void put_texts(const writer *w)
{
    g_autoptr(GString) list = g_string_new(",\n\"texts\":[");
    for (unsigned i = 0; i < w->texts->len; i++) {
        g_autofree char *text = cv_printable(w->texts->pdata[i], LONGEST_TEXT);
        cv_json_put_string(list, i ? ",\n" : "", text);
    }
    for (const char *at = list->str; *at; at++) {
        if (*at == '<')
            g_string_append(w->out, "\\u003c");
        else
            g_string_append_c(w->out, *at);
    }
    g_string_append_c(w->out, ']');
}

void cv_write_page_data(GString *out, const cv_report *report, const cv_scene *scene)
{
    g_autoptr(cv_sheet) sheet = cv_sheet_create(report);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) text_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    writer w = {out, report, sheet, texts, text_numbers};
    cv_json_put_truth(out, "{\"compares\":", report->comparison != NULL);
    cv_json_put_string(out, ",\"noun\":", cv_cost_noun(report->graph->metric));
    put_functions(&w);
    put_calls(&w);
    put_nodes(&w, scene);
    put_frames(&w);
    put_texts(&w);
    g_string_append_c(out, '}');
}
