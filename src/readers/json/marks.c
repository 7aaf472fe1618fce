/* Reading what filters left on a saved graph, and putting it back. Fields are as in cv_graph. */
#include "analysis/graph.h"
#include "callviz/saved.h"
#include "readers/json/document.h"

struct cv_marks {
    cv_node *nodes;
    cv_edge *edges;
    cv_frame *tree;
    cv_cycle *cycles;
    cv_source_costs *lines; /* or NULL */
    uint32_t node_count, edge_count, frame_count, cycle_count;
    double samples, unrooted, uncalled;
    bool trimmed;
};

static void read_cycles(const cv_json_document *document, cv_marks *marks)
{
    marks->cycle_count = cv_json_length(document->cycles);
    marks->cycles = g_new0(cv_cycle, marks->cycle_count + 1);
    for (uint32_t i = 0; i < marks->cycle_count; i++) {
        const cv_json_cycle *cycle = &g_array_index(document->cycles, cv_json_cycle, i);
        marks->cycles[MIN(cycle->id, marks->cycle_count)].total = cv_json_or_zero(cycle->total);
    }
}

static void read_nodes(const cv_json_document *document, cv_marks *marks)
{
    marks->node_count = cv_json_length(document->functions);
    marks->nodes = g_new(cv_node, marks->node_count + 1);
    for (cv_id f = 0; f < marks->node_count; f++) {
        const cv_json_function *function = &g_array_index(document->functions, cv_json_function, f);
        marks->nodes[f] = (cv_node){
            .self = function->self,
            .samples = function->samples,
            .calls = function->calls,
            .outermost = cv_json_or_zero(function->outermost),
            .cycle = function->cycle < marks->cycle_count ? (cv_id)function->cycle : CV_NONE,
            .estimated = function->estimated == CV_JSON_TRUE,
            .uncertain = function->uncertain == CV_JSON_TRUE,
            .entry = function->entry == CV_JSON_TRUE,
            .pinned = function->pinned == CV_JSON_TRUE};
        marks->cycles[MIN(marks->nodes[f].cycle, marks->cycle_count)].size++;
    }
}

static void read_edges(const cv_json_document *document, cv_marks *marks)
{
    marks->edge_count = cv_json_length(document->calls);
    marks->edges = g_new(cv_edge, marks->edge_count + 1);
    for (uint32_t i = 0; i < marks->edge_count; i++) {
        const cv_json_call *call = &g_array_index(document->calls, cv_json_call, i);
        marks->edges[i] = (cv_edge){(cv_id)call->caller,
                                    (cv_id)call->callee,
                                    call->count,
                                    call->total,
                                    call->indirect == CV_JSON_TRUE,
                                    call->inlined == CV_JSON_TRUE};
    }
}

static void read_tree(const cv_json_document *document, cv_marks *marks)
{
    marks->tree = g_new0(cv_frame, marks->frame_count);
    for (cv_id b = marks->frame_count; b-- > 0;) {
        const cv_json_frame *given = &g_array_index(document->tree, cv_json_frame, b);
        cv_frame *frame = &marks->tree[b];
        double self = cv_json_or_zero(given->self);
        *frame = (cv_frame){.parent = (cv_id)MIN(given->parent, CV_NONE),
                            .function = (cv_id)given->function,
                            .location = CV_NONE,
                            .self = self,
                            .total = isnan(given->total) ? self + frame->total : given->total,
                            .samples = cv_json_or_zero(given->samples),
                            .calls = given->calls,
                            .indirect = given->indirect == CV_JSON_TRUE};
        if (frame->parent != CV_NONE)
            marks->tree[frame->parent].total += frame->total;
    }
}

/* callviz writes the calls in the order of their lines. */
static cv_source_costs *read_lines(const cv_json_document *document)
{
    uint32_t call_count = cv_json_length(document->line_calls), next = 0;
    cv_source_costs *costs = g_new0(cv_source_costs, 1);
    costs->lines = g_new(cv_source_line, document->lines->len + 1);
    costs->calls = g_new(cv_line_call, call_count + 1);
    for (uint32_t i = 0; i < document->lines->len; i++) {
        const cv_json_line *given = &g_array_index(document->lines, cv_json_line, i);
        cv_source_line line = {(cv_id)given->function,
                               (uint32_t)given->line,
                               given->file,
                               cv_json_or_zero(given->self),
                               given->total,
                               costs->call_count,
                               0};
        for (; next < call_count &&
               g_array_index(document->line_calls, cv_json_line_call, next).from <= i;
             next++) {
            const cv_json_line_call *call =
                &g_array_index(document->line_calls, cv_json_line_call, next);
            if (call->callee != CV_NONE && call->from == i)
                costs->calls[costs->call_count++] = (cv_line_call){
                    costs->line_count, (cv_id)call->callee, call->count, call->total};
        }
        line.call_count = costs->call_count - line.first_call;
        if (line.function != CV_NONE)
            costs->lines[costs->line_count++] = line;
    }
    return costs;
}

cv_marks *cv_json_read_marks(const cv_json_document *document, uint32_t frame_count)
{
    cv_marks *marks = g_new(cv_marks, 1);
    *marks = (cv_marks){.lines = document->lines ? read_lines(document) : NULL,
                        .frame_count = frame_count,
                        .samples = document->samples,
                        .unrooted = cv_json_or_zero(document->unrooted),
                        .uncalled = cv_json_or_zero(document->uncalled),
                        .trimmed = document->trimmed == CV_JSON_TRUE};
    read_cycles(document, marks);
    read_nodes(document, marks);
    read_edges(document, marks);
    read_tree(document, marks);
    return marks;
}

void cv_marks_destroy(cv_marks *marks)
{
    if (!marks)
        return;
    g_free(marks->nodes);
    g_free(marks->edges);
    g_free(marks->tree);
    g_free(marks->cycles);
    cv_source_costs_destroy(marks->lines);
    g_free(marks);
}

static void restore_nodes(const cv_marks *marks, cv_graph *graph)
{
    for (cv_id f = 0; f < marks->node_count; f++) {
        cv_node *node = &graph->nodes[f];
        const cv_node *mark = &marks->nodes[f];
        node->calls = mark->calls; /* unknown where folding kept a part, whatever its edges count */
        node->estimated = mark->estimated;
        node->uncertain = mark->uncertain;
        node->entry = mark->entry;
        node->pinned = mark->pinned;
        /* Adding the lines up again may have changed the last digit. */
        node->self = cv_json_costs_agree(node->self, mark->self) ? mark->self : node->self;
        node->samples =
            cv_json_costs_agree(node->samples, mark->samples) ? mark->samples : node->samples;
        if (marks->trimmed) {
            node->outermost = MIN(node->total, mark->outermost);
            node->cycle = mark->cycle;
        }
    }
}

static void restore_edges(const cv_marks *marks, cv_graph *graph)
{
    g_auto(cv_edge_set) set = cv_edge_set_copy_of(graph);
    for (const cv_edge *mark = marks->edges; mark < marks->edges + marks->edge_count; mark++) {
        cv_id a = cv_edge_set_find(&set, mark->caller, mark->callee);
        if (a == CV_NONE)
            continue;
        graph->edges[a].indirect = mark->indirect;
        graph->edges[a].inlined = mark->inlined;
        if (isnan(mark->total) || marks->trimmed)
            graph->edges[a].total = mark->total;
    }
}

void cv_marks_restore(const cv_marks *marks, cv_graph *graph)
{
    if (graph->metric->sampled)
        graph->samples = marks->samples;
    graph->unrooted = MIN(graph->total, marks->unrooted);
    graph->uncalled = MIN(graph->total, marks->uncalled);
    graph->filtered = true;
    /* The rest is about the nodes that were saved, and --lines makes others. */
    if (graph->node_count > marks->node_count + CV_SPARE_NODES)
        return;
    restore_nodes(marks, graph);
    restore_edges(marks, graph);
    if (marks->trimmed) {
        /* They are those of the whole graph, so the edges that are left may not show them. */
        g_free(graph->cycles);
        graph->cycles = g_memdup2(marks->cycles, (marks->cycle_count + 1) * sizeof(cv_cycle));
        graph->cycle_count = marks->cycle_count;
    }
    if (marks->trimmed || marks->frame_count == graph->frame_count) {
        g_free(graph->tree);
        graph->tree = g_memdup2(marks->tree, marks->frame_count * sizeof(cv_frame));
        graph->frame_count = marks->frame_count;
    }
    if (marks->lines && !graph->tree_by_line.frames)
        cv_graph_set_lines(graph, marks->lines, NULL, 1);
    graph->trimmed = marks->trimmed;
    cv_graph_cap_totals(graph);
}
