/* The saved profile, which docs/json.md describes. */
#include "callviz/output.h"
#include "output/json/facts.h"
#include "output/json/values.h"

#include <math.h>

typedef struct {
    GString *out;
    const cv_graph *graph;
    const cv_comparison *comparison; /* or NULL */
    bool is_whole;                   /* totals can be worked out again from what is written */
    const cv_id *order, *ids;        /* the graph's functions as written, and the reverse */
    cv_id *cycle_order, *cycle_ids;
    uint32_t cycle_count;
} writer;

static void put_change(GString *out, const char *before, const cv_change *change)
{
    static const char *const verdicts[] = {
        [CV_UNCHANGED] = "unchanged", [CV_SLOWER] = "slower", [CV_FASTER] = "faster"};
    g_string_append(out, before);
    cv_json_put_number(out, "{\"before\": ", change->before);
    cv_json_put_number(out, ", \"after\": ", change->after);
    cv_json_put_number(out, ", \"noise\": ", change->noise);
    cv_json_put_string(out, ", \"verdict\": ", verdicts[change->verdict]);
    g_string_append_c(out, '}');
}

static void put_comparison(GString *out, const cv_comparison *comparison)
{
    put_change(out, ",\n\"comparison\": {\"whole\": ", &comparison->whole);
    cv_json_put_truth(out, ", \"shares\": ", comparison->options.shares);
    cv_json_put_count(out, ", \"runs_before\": ", comparison->runs_before);
    cv_json_put_count(out, ", \"runs_after\": ", comparison->runs_after);
    cv_json_put_string(out, ",\n\"noise_note\": ", comparison->noise_note);
    g_string_append(out, ",\n\"regressions\": [");
    for (unsigned i = 0; i < comparison->regressions->len; i++)
        cv_json_put_string(out, i ? ",\n" : "\n", comparison->regressions->pdata[i]);
    g_string_append(out, "]}");
}

static const char *source_of_totals(const writer *w)
{
    if (cv_graph_has_stacks(w->graph))
        return "stacks";
    return cv_json_totals_source(w->is_whole && !w->graph->refined ? w->graph->metric->totals
                                                                   : CV_TOTALS_GIVEN);
}

static void put_head(const writer *w)
{
    const cv_graph *graph = w->graph;
    const cv_metric *metric = graph->metric;
    GString *out = w->out;
    cv_json_put_string(out, "{\"callviz\": 1, \"format\": ", graph->profile->format.name);
    cv_json_put_string(out, ", \"title\": ", graph->profile->title);
    cv_json_put_string(out, ", \"metric\": ", metric->name);
    cv_json_put_string(out, ", \"unit\": ", metric->unit);
    cv_json_put_number(out, ",\n\"total\": ", graph->total);
    cv_json_put_number(out, ", \"omitted\": ", graph->omitted);
    cv_json_put_number(out, ", \"overhead\": ", metric->overhead);
    cv_json_put_number(out, ", \"samples\": ", graph->samples);
    cv_json_put_number(out, ", \"period\": ", metric->period > 0 ? metric->period : NAN);
    cv_json_put_string(out, ",\n\"totals\": ", graph->estimated ? "estimated" : "measured");
    cv_json_put_string(out, ", \"totals_from\": ", source_of_totals(w));
    cv_json_put_truth(out, ", \"unwound\": ", graph->profile->unwound);
    if (w->is_whole)
        return;
    cv_json_put_truth(out, ", \"filtered\": true, \"trimmed\": ", graph->trimmed);
    cv_json_put_number(out, ", \"unrooted\": ", graph->unrooted);
    if (graph->uncalled > 0)
        cv_json_put_number(out, ", \"uncalled\": ", graph->uncalled);
}

static void put_function_change(GString *out, const cv_function_change *change)
{
    put_change(out, ", \"change\": {\"self\": ", &change->self);
    put_change(out, ", \"total\": ", &change->total);
    cv_json_put_count(out, ", \"calls_before\": ", change->calls_before);
    cv_json_put_string(out, ", \"name_before\": ", change->name_before);
    cv_json_put_truth(out, ", \"added\": ", change->added);
    cv_json_put_truth(out, ", \"removed\": ", change->removed);
    g_string_append_c(out, '}');
}

static void put_marks(GString *out, const cv_node *node)
{
    if (node->outermost > 0)
        cv_json_put_number(out, ", \"outermost\": ", node->outermost);
    if (node->entry)
        g_string_append(out, ", \"entry\": true");
    if (node->pinned)
        g_string_append(out, ", \"pinned\": true");
}

/* Cycles are numbered as they are met. */
static cv_id cycle_id(writer *w, cv_id cycle)
{
    if (cycle != CV_NONE && w->cycle_ids[cycle] == CV_NONE) {
        w->cycle_order[w->cycle_count] = cycle;
        w->cycle_ids[cycle] = w->cycle_count++;
    }
    return cycle == CV_NONE ? CV_NONE : w->cycle_ids[cycle];
}

static void put_functions(writer *w)
{
    const cv_graph *graph = w->graph;
    GString *out = w->out;
    g_string_append(out, ",\n\"functions\": [");
    for (uint32_t i = 0; i < graph->function_count; i++) {
        const cv_node *node = &graph->nodes[w->order[i]];
        cv_json_put_identity(out, i, cv_graph_function(graph, w->order[i]));
        cv_json_put_number(out, ", \"self\": ", node->self);
        cv_json_put_number(out, ", \"total\": ", node->total);
        cv_json_put_truth(out, ", \"estimated\": ", node->estimated);
        cv_json_put_number(out, ", \"samples\": ", graph->metric->sampled ? node->samples : NAN);
        cv_json_put_count(out, ", \"calls\": ", node->calls);
        cv_json_put_id(out, ", \"cycle\": ", cycle_id(w, node->cycle));
        if (node->uncertain)
            g_string_append(out, ", \"uncertain\": true");
        if (!w->is_whole)
            put_marks(out, node);
        if (w->comparison)
            put_function_change(out, &w->comparison->functions[w->order[i]]);
        g_string_append(out, i + 1 < graph->function_count ? "}," : "}");
    }
    g_string_append_c(out, ']');
}

static void end_item(GString *out, bool indirect)
{
    g_string_append(out, indirect ? ", \"indirect\": true}" : "}");
}

static void put_calls(const writer *w)
{
    const cv_graph *graph = w->graph;
    GString *out = w->out;
    g_autofree cv_sort_item *items = g_new(cv_sort_item, graph->edge_count + 1);
    for (cv_id a = 0; a < graph->edge_count; a++)
        items[a] =
            (cv_sort_item){{w->ids[graph->edges[a].caller], w->ids[graph->edges[a].callee], 0}, a};
    cv_sort_items(items, graph->edge_count);
    g_string_append(out, ",\n\"calls\": [");
    for (uint32_t i = 0; i < graph->edge_count; i++) {
        const cv_edge *edge = &graph->edges[items[i].id];
        cv_json_put_id(out, i ? ",\n{\"caller\": " : "\n{\"caller\": ", items[i].keys[0]);
        cv_json_put_id(out, ", \"callee\": ", items[i].keys[1]);
        cv_json_put_count(out, ", \"count\": ", edge->count);
        cv_json_put_number(out, ", \"total\": ", edge->total);
        if (w->comparison)
            put_change(out, ", \"change\": ", &w->comparison->edges[items[i].id]);
        if (edge->inlined)
            g_string_append(out, ", \"inlined\": true");
        end_item(out, edge->indirect);
    }
    g_string_append_c(out, ']');
}

static void put_cycles(const writer *w)
{
    g_string_append(w->out, ",\n\"cycles\": [");
    for (cv_id c = 0; c < w->cycle_count; c++) {
        cv_json_put_id(w->out, c ? ",\n{\"id\": " : "\n{\"id\": ", c);
        cv_json_put_number(w->out, ", \"total\": ", w->graph->cycles[w->cycle_order[c]].total);
        g_string_append_c(w->out, '}');
    }
    g_string_append_c(w->out, ']');
}

static void put_tree(const writer *w)
{
    const cv_graph *graph = w->graph;
    GString *out = w->out;
    if (!graph->tree) {
        g_string_append(out, ",\n\"tree\": null");
        return;
    }
    uint32_t count = graph->frame_count;
    g_autofree cv_sort_item *items = g_new(cv_sort_item, count + 1);
    for (cv_id b = 0; b < count; b++)
        items[b] = (cv_sort_item){{graph->tree[b].parent, w->ids[graph->tree[b].function], 0}, b};
    g_autofree cv_id *order = cv_sort_tree(items, count);
    g_autofree cv_id *places = cv_places_in(order, count, count);
    g_string_append(out, ",\n\"tree\": [");
    for (uint32_t i = 0; i < count; i++) {
        const cv_frame *frame = &graph->tree[order[i]];
        cv_json_put_id(
            out, i ? ",\n{\"parent\": " : "\n{\"parent\": ", places[MIN(frame->parent, count)]);
        cv_json_put_id(out, ", \"function\": ", w->ids[frame->function]);
        cv_json_put_number(out, ", \"self\": ", frame->self);
        if (graph->trimmed)
            cv_json_put_number(out, ", \"total\": ", frame->total);
        cv_json_put_number(out, ", \"samples\": ", graph->metric->sampled ? frame->samples : NAN);
        cv_json_put_count(out, ", \"calls\": ", frame->calls);
        end_item(out, frame->indirect);
    }
    g_string_append_c(out, ']');
}

static void put_warnings(GString *out, const GArray *warnings)
{
    g_string_append(out, ",\n\"warnings\": [");
    for (unsigned i = 0; i < warnings->len; i++) {
        const cv_warning *warning = &g_array_index(warnings, cv_warning, i);
        cv_json_put_string(out, i ? ",\n{\"code\": " : "\n{\"code\": ", warning->code);
        cv_json_put_string(out, ", \"message\": ", warning->message);
        cv_json_put_truth(out, ", \"derived\": ", warning->derived);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

static void put_line_calls(const writer *w, const cv_source_costs *costs, const cv_id *places)
{
    g_autofree cv_sort_item *items = g_new(cv_sort_item, costs->call_count + 1);
    for (cv_id c = 0; c < costs->call_count; c++)
        items[c] =
            (cv_sort_item){{places[costs->calls[c].line], w->ids[costs->calls[c].callee]}, c};
    cv_sort_items(items, costs->call_count);
    g_string_append(w->out, ",\n\"line_calls\": [");
    for (uint32_t i = 0; i < costs->call_count; i++) {
        cv_json_put_id(w->out, i ? ",\n{\"from\": " : "\n{\"from\": ", items[i].keys[0]);
        cv_json_put_id(w->out, ", \"callee\": ", items[i].keys[1]);
        cv_json_put_count(w->out, ", \"count\": ", costs->calls[items[i].id].count);
        cv_json_put_number(w->out, ", \"total\": ", costs->calls[items[i].id].total);
        g_string_append_c(w->out, '}');
    }
    g_string_append_c(w->out, ']');
}

static void put_lines(const writer *w)
{
    g_autoptr(cv_source_costs) costs = cv_graph_lines(w->graph);
    g_string_append(w->out, costs ? ",\n\"lines\": [" : ",\n\"lines\": null");
    if (!costs)
        return;
    g_autofree cv_sort_item *items = g_new(cv_sort_item, costs->line_count + 1);
    for (cv_id l = 0; l < costs->line_count; l++)
        items[l] = (cv_sort_item){{w->ids[costs->lines[l].function], l}, l};
    cv_sort_items(items, costs->line_count);
    g_autofree cv_id *places = cv_ids_create(costs->line_count);
    for (uint32_t i = 0; i < costs->line_count; i++) {
        const cv_source_line *line = &costs->lines[items[i].id];
        places[items[i].id] = i;
        cv_json_put_id(w->out, i ? ",\n{\"function\": " : "\n{\"function\": ", items[i].keys[0]);
        cv_json_put_string(w->out, ", \"file\": ", line->file);
        cv_json_put_count(w->out, ", \"line\": ", line->line);
        cv_json_put_number(w->out, ", \"self\": ", line->self);
        cv_json_put_number(w->out, ", \"total\": ", line->total);
        g_string_append_c(w->out, '}');
    }
    g_string_append_c(w->out, ']');
    if (!w->is_whole)
        put_line_calls(w, costs, places);
}

void cv_write_json(GString *out, const cv_report *report)
{
    const cv_graph *graph = report->graph;
    g_auto(cv_listing) listing = cv_listing_of(graph);
    g_autofree cv_id *cycle_order = cv_ids_create(graph->cycle_count);
    g_autofree cv_id *cycle_ids = cv_ids_create(graph->cycle_count);
    writer w = {out,
                graph,
                report->comparison,
                !report->comparison && !cv_graph_is_rewritten(graph),
                listing.order,
                listing.ids,
                cycle_order,
                cycle_ids,
                0};
    put_head(&w);
    put_warnings(out, graph->warnings);
    g_string_append(out, ",\n");
    cv_json_put_run(out, &graph->profile->run);
    if (w.comparison)
        put_comparison(out, w.comparison);
    put_functions(&w);
    put_calls(&w);
    put_cycles(&w);
    put_tree(&w);
    put_lines(&w);
    if (!w.comparison) {
        cv_json_put_facts(out, &listing);
        cv_json_put_locations(out, &listing);
        cv_json_put_runs(out, &listing, report->runs);
    }
    g_string_append(out, "}\n");
}
