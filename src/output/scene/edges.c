/* The report look's arrows. */
#include "output/scene/builder.h"

#define THINNEST 0.8
#define THICKEST 3.6

static char *label_for(const cv_scene_builder *builder, const cv_view_edge *edge)
{
    const cv_graph *graph = builder->graph;
    const cv_node *callee = &graph->nodes[builder->view->nodes[edge->to].function];
    GString *label = g_string_new(NULL);
    cv_words share = cv_format_share(cv_graph_share(graph, edge->total));
    if (!builder->comparison && graph->total > 0 && !isnan(edge->total) &&
        strcmp(share.text, cv_format_share(cv_graph_share(graph, callee->total)).text) != 0)
        g_string_append(
            label,
            cv_format_total_share(cv_graph_share(graph, edge->total),
                                  graph->nodes[builder->view->nodes[edge->from].function].uncertain)
                .text);
    if (edge->count != CV_UNKNOWN && !edge->indirect && (edge->count || !builder->comparison))
        cv_append_item(label, "\n", "%s×", cv_format_count(edge->count).text);
    return g_string_free(label, FALSE);
}

static double strength_of(const cv_scene_builder *builder, const cv_view_edge *edge)
{
    if (builder->graph->total > 0)
        return isnan(edge->total) ? 0 : cv_graph_share(builder->graph, edge->total);
    if (edge->count == CV_UNKNOWN || builder->most_calls == 0)
        return 0;
    return MIN(1, (double)edge->count / builder->most_calls) / 2;
}

void cv_scene_add_edges(cv_scene_builder *builder)
{
    cv_scene *scene = builder->scene;
    const cv_theme *theme = builder->theme;
    for (cv_id e = 0; e < builder->view->edge_count; e++) {
        const cv_view_edge *edge = &builder->view->edges[e];
        if (edge->from == edge->to && builder->view->pruning.tidy)
            continue; /* the box carries the mark for recursion */
        double strength = strength_of(builder, edge);
        unsigned pull = edge->on_heaviest_path ? 100 : 4 + (unsigned)(26 * strength);
        scene->edges[scene->edge_count++] = (cv_scene_edge){
            .from = edge->from,
            .to = edge->to,
            .label = label_for(builder, edge),
            .tooltip = cv_scene_edge_tooltip(builder, edge),
            .color = edge->on_heaviest_path ? theme->heaviest_arrow : theme->arrow,
            .label_color = theme->muted_text,
            .width = THINNEST + (THICKEST - THINNEST) * pow(strength, 0.75),
            .label_size = theme->small_size,
            .weight = edge->primary || edge->on_heaviest_path ? pull : 1,
            .dashed = edge->indirect,
            .primary = edge->primary,
            .in_view = e,
            .on_heaviest_path = edge->on_heaviest_path,
        };
    }
}
