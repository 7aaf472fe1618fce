#include "output/reports/html/slice.h"
#include "output/reports/html/source.h"
#include "output/reports/html/table.h"
#include "output/reports/sheet.h"

#include <stdlib.h>

enum { MOST_FRAMES = 100000 };
enum { BEFORE, AFTER };

typedef struct {
    GString *out;
    const cv_report *report;
    const cv_id *numbers; /* on the page, by node */
} writer;

/* `names` are the columns of the new cost, the old one, the noise and the verdict. */
static void put_change(cv_table *table, const char *const names[4], const cv_change *change)
{
    static const int signs[] = {[CV_UNCHANGED] = 0, [CV_SLOWER] = 1, [CV_FASTER] = -1};
    cv_table_put_number(table, names[0], change->after);
    cv_table_put_number(table, names[1], change->before);
    cv_table_put_number(table, names[2], (float)change->noise);
    cv_table_put_number(table, names[3], signs[change->verdict]);
}

static const char *const self_columns[] = {"self", "selfBefore", "selfNoise", "selfVerdict"};
static const char *const total_columns[] = {"total", "totalBefore", "totalNoise", "totalVerdict"};

static void put_node(const writer *w, cv_table *table, cv_id f)
{
    const cv_node *node = &w->report->graph->nodes[f];
    cv_table_start_row(table);
    cv_table_put_id(table, "function", w->numbers[f]);
    cv_table_put_count(table, "calls", node->calls);
    cv_table_put_number(table, "outermost", node->outermost);
    cv_table_put_count(table, "isRecursive", node->calls_itself || node->cycle != CV_NONE);
    cv_table_put_count(table, "isUncertain", node->uncertain);
    cv_table_put_count(table, "isEntry", node->entry);
    if (!w->report->comparison) {
        cv_table_put_number(table, "self", node->self);
        cv_table_put_number(table, "total", node->total);
        return;
    }
    const cv_function_change *change = &w->report->comparison->functions[f];
    put_change(table, self_columns, &change->self);
    put_change(table, total_columns, &change->total);
    cv_table_put_count(table, "callsBefore", change->calls_before);
    cv_table_put_count(table, "isNew", change->added);
    cv_table_put_count(table, "isRemoved", change->removed);
}

static size_t put_nodes(const writer *w)
{
    g_autofree cv_id *ranked = cv_report_rank(w->report);
    uint32_t count =
        cv_report_arrange(w->report, ranked, w->report->graph->function_count, UINT32_MAX);
    cv_table table = {0};
    for (uint32_t i = 0; i < count; i++)
        put_node(w, &table, ranked[i]);
    return cv_table_write(&table, w->out, ",\n\"nodes\":");
}

static size_t put_edges(const writer *w)
{
    const cv_graph *graph = w->report->graph;
    cv_table table = {0};
    for (cv_id a = 0; a < graph->edge_count; a++) {
        const cv_edge *edge = &graph->edges[a];
        cv_table_start_row(&table);
        cv_table_put_id(&table, "caller", w->numbers[edge->caller]);
        cv_table_put_id(&table, "callee", w->numbers[edge->callee]);
        cv_table_put_count(&table, "calls", edge->count);
        cv_table_put_count(&table, "isIndirect", edge->indirect);
        cv_table_put_count(&table, "isInlined", edge->inlined);
        if (w->report->comparison)
            put_change(&table, total_columns, &w->report->comparison->edges[a]);
        else
            cv_table_put_number(&table, "total", edge->total);
    }
    return cv_table_write(&table, w->out, ",\n\"edges\":");
}

/* One profile's tree is taken as a new side without an old one. */
static GArray *list_frames(const cv_report *report)
{
    if (report->comparison)
        return cv_comparison_join_trees(report->comparison);
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(cv_joined_frame));
    for (cv_id b = 0; b < report->graph->frame_count; b++) {
        const cv_frame *frame = &report->graph->tree[b];
        cv_joined_frame lone = {
            frame->parent, frame->function, {0, frame->self}, {0, frame->total}};
        g_array_append_val(frames, lone);
    }
    return frames;
}

static int heaviest_first(const void *left, const void *right, void *data)
{
    const double *weights = data;
    cv_id a = *(const cv_id *)left, b = *(const cv_id *)right;
    if (weights[a] != weights[b])
        return weights[a] > weights[b] ? -1 : 1;
    return (a > b) - (a < b);
}

/* Parents come before their children. Depth counts against a frame, so that one runaway recursion
 * cannot crowd out all the others. Returns how many have any cost. */
static uint32_t rank_frames(const GArray *frames, cv_id *ranked)
{
    g_autofree uint32_t *depths = g_new(uint32_t, frames->len + 1);
    g_autofree double *weights = g_new(double, frames->len + 1);
    uint32_t count = 0;
    for (cv_id b = 0; b < frames->len; b++) {
        const cv_joined_frame *frame = &g_array_index(frames, cv_joined_frame, b);
        depths[b] = frame->parent == CV_NONE ? 1 : depths[frame->parent] + 1;
        weights[b] = MAX(frame->total[BEFORE], frame->total[AFTER]) / depths[b];
        if (weights[b] > 0)
            ranked[count++] = b;
    }
    qsort_r(ranked, count, sizeof *ranked, heaviest_first, weights);
    return count;
}

static size_t put_frames(const writer *w)
{
    const cv_comparison *comparison = w->report->comparison;
    bool has_old_tree = comparison && comparison->sides[BEFORE].graph->tree;
    g_autoptr(GArray) frames = list_frames(w->report);
    g_autofree cv_id *ranked = g_new(cv_id, frames->len + 1);
    g_autofree cv_id *rows = cv_ids_create(frames->len);
    uint32_t count = w->report->newest->tree ? rank_frames(frames, ranked) : 0;
    cv_table table = {0};
    for (uint32_t i = 0; i < count && table.row_count < MOST_FRAMES; i++) {
        const cv_joined_frame *frame = &g_array_index(frames, cv_joined_frame, ranked[i]);
        cv_id parent = frame->parent == CV_NONE ? CV_NONE : rows[frame->parent];
        if (frame->parent != CV_NONE && parent == CV_NONE)
            continue;
        rows[ranked[i]] = table.row_count;
        cv_table_start_row(&table);
        cv_table_put_id(&table, "parent", parent);
        cv_table_put_id(&table, "function", w->numbers[frame->function]);
        cv_table_put_number(&table, "self", frame->self[AFTER]);
        cv_table_put_number(&table, "total", frame->total[AFTER]);
        if (has_old_tree) {
            cv_table_put_number(&table, "selfBefore", frame->self[BEFORE]);
            cv_table_put_number(&table, "totalBefore", frame->total[BEFORE]);
        }
    }
    cv_json_put_count(w->out, ",\n\"framesLeftOut\":", count - table.row_count);
    return cv_table_write(&table, w->out, ",\n\"frames\":");
}

static void put_description(const writer *w)
{
    const cv_graph *graph = w->report->graph;
    const cv_comparison *comparison = w->report->comparison;
    bool shares = comparison && comparison->options.shares;
    g_autofree char *unit = cv_printable(graph->metric->unit, CV_LONGEST_UNIT);
    cv_put_printable(w->out, ",\"metric\":", graph->metric->name);
    cv_put_printable(w->out, ",\"unit\":", unit);
    cv_put_printable(w->out, ",\"noun\":", cv_cost_noun(graph->metric));
    cv_json_put_truth(w->out, ",\"inShares\":", shares);
    cv_json_put_number(w->out, ",\"whole\":", shares ? 1 : graph->total);
    if (comparison)
        cv_json_put_number(w->out, ",\"wholeBefore\":", shares ? 1 : comparison->whole.before);
    cv_json_put_truth(w->out, ",\"hasCost\":", cv_report_has_cost(w->report));
    cv_json_put_truth(w->out, ",\"isFlat\":", cv_report_is_flat(w->report));
    cv_json_put_truth(w->out, ",\"isFiltered\":", graph->trimmed);
    g_autoptr(GPtrArray) summary = cv_summary_lines(w->report);
    cv_put_printable(w->out, ",\"summary\":", summary->pdata[0]);
    g_string_append(w->out, ",\"warnings\":[");
    for (unsigned i = 0; i < graph->warnings->len; i++)
        cv_put_printable(w->out, i ? "," : "",
                         g_array_index(graph->warnings, cv_warning, i).message);
    g_string_append_c(w->out, ']');
}

size_t cv_write_slice(GString *out, const cv_report *report, cv_function_list *functions,
                      const cv_source_request *source)
{
    const cv_graph *graph = report->graph;
    g_autofree cv_id *numbers = cv_ids_create(graph->node_count);
    for (uint32_t i = 0; i < graph->function_count; i++)
        numbers[graph->order[i]] =
            cv_function_list_add(functions, cv_graph_function(graph, graph->order[i]));
    writer w = {out, report, numbers};
    put_description(&w);
    size_t rows = put_nodes(&w);
    rows += put_edges(&w);
    rows += put_frames(&w);
    return rows + (source->search ? cv_write_page_source(out, report, numbers, source) : 0);
}
