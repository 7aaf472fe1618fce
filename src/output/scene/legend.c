/* Notes on the marks in a call graph that are not obvious. */
#include "output/scene/builder.h"

enum { CYCLES_LISTED = 3 };

static void explain_cycles(const cv_scene_builder *builder, GPtrArray *notes)
{
    const cv_graph *graph = builder->graph;
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(builder->cycles->len, CYCLES_LISTED); i++) {
        const cv_cycle *cycle = &graph->cycles[g_array_index(builder->cycles, cv_id, i)];
        cv_append_item(text, "; ", "↻%u = %s%s", i + 1, i ? "" : "cycle of ",
                       cv_format_exact(cycle->size).text);
        if (graph->total > 0 && !builder->comparison)
            g_string_append_printf(text, " (%s)",
                                   cv_format_share(cv_graph_share(graph, cycle->total)).text);
    }
    if (text->len)
        cv_notes_add(notes, "%s.", text->str);
}

static void explain_nodes(const cv_scene_builder *builder, GPtrArray *notes)
{
    const cv_graph *graph = builder->graph;
    bool has_calls = false, has_recursion = false, has_guesses = false;
    for (cv_id n = 0; n < builder->view->node_count; n++) {
        cv_id f = builder->view->nodes[n].function;
        has_calls |= graph->nodes[f].calls != CV_UNKNOWN && graph->nodes[f].calls;
        has_recursion |= graph->nodes[f].calls_itself && !cv_scene_cycle_number(builder, f);
        has_guesses |= graph->nodes[f].uncertain;
    }
    const char *total = graph->estimated && graph->edge_count ? "estimated total" : "total";
    if (builder->comparison)
        cv_notes_add(notes, "Box: %s before → after.", total);
    else if (graph->total > 0 && !cv_report_is_flat(builder->report))
        cv_notes_add(notes, "Box: %s · self.", total);
    if (has_guesses)
        cv_notes_add(notes, "~ = uncertain.");
    if (has_calls)
        cv_notes_add(notes, "× = calls.");
    if (has_recursion)
        cv_notes_add(notes, "↻ = recursive.");
    explain_cycles(builder, notes);
}

static void explain_edges(const cv_scene_builder *builder, GPtrArray *notes)
{
    const cv_scene *scene = builder->scene;
    bool has_dashed = false;
    for (cv_id a = 0; a < scene->edge_count; a++)
        has_dashed |= scene->edges[a].dashed;
    if (has_dashed)
        cv_notes_add(notes, "Dashed = via hidden functions.");
    uint32_t omitted = builder->view->omitted_edges;
    double largest = cv_graph_share(builder->graph, builder->view->largest_omitted_edge);
    if (omitted && largest >= 0.0005)
        cv_notes_add(notes, "%u arrow%s omitted (%s%s).", omitted, omitted > 1 ? "s" : "",
                     omitted > 1 ? "≤" : "", cv_format_share(largest).text);
    else if (omitted)
        cv_notes_add(notes, "%u arrow%s omitted.", omitted, omitted > 1 ? "s" : "");
}

GPtrArray *cv_scene_explain(const cv_scene_builder *builder)
{
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    explain_nodes(builder, notes);
    explain_edges(builder, notes);
    return notes;
}
