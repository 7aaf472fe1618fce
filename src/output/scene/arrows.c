/* The report look's arrows. */
#include "output/scene/stage.h"

#define THINNEST 0.8
#define THICKEST 3.6

static char *label_for(const cv_stage *stage, const cv_view_edge *edge)
{
    const cv_graph *graph = stage->graph;
    const cv_vertex *callee = &graph->vertices[stage->view->nodes[edge->to].function];
    GString *label = g_string_new(NULL);
    cv_words share = cv_format_share(cv_graph_share(graph, edge->total));
    if (!stage->view->comparison && graph->total > 0 && !isnan(edge->total) &&
        strcmp(share.text, cv_format_share(cv_graph_share(graph, callee->total)).text) != 0)
        g_string_append(label, share.text);
    if (edge->count != CV_UNKNOWN && !edge->indirect && (edge->count || !stage->view->comparison))
        cv_append_item(label, "\n", "%s×", cv_format_count(edge->count).text);
    return g_string_free(label, FALSE);
}

static double strength_of(const cv_stage *stage, const cv_view_edge *edge)
{
    if (stage->graph->total > 0)
        return isnan(edge->total) ? 0 : cv_graph_share(stage->graph, edge->total);
    if (edge->count == CV_UNKNOWN || stage->most_calls == 0)
        return 0;
    return MIN(1, (double)edge->count / stage->most_calls) / 2;
}

void cv_stage_add_arrows(cv_stage *stage)
{
    cv_scene *scene = stage->scene;
    const cv_theme *theme = stage->theme;
    for (cv_id e = 0; e < stage->view->edge_count; e++) {
        const cv_view_edge *edge = &stage->view->edges[e];
        if (edge->from == edge->to && stage->view->tidy)
            continue; /* the box carries the mark for recursion */
        double strength = strength_of(stage, edge);
        unsigned pull = edge->on_heaviest_path ? 100 : 4 + (unsigned)(26 * strength);
        scene->arrows[scene->arrow_count++] = (cv_arrow){
            .from = edge->from,
            .to = edge->to,
            .label = label_for(stage, edge),
            .tooltip = cv_stage_arrow_tooltip(stage, edge),
            .color = edge->on_heaviest_path ? theme->heaviest_arrow : theme->arrow,
            .label_color = theme->muted_text,
            .width = THINNEST + (THICKEST - THINNEST) * pow(strength, 0.75),
            .label_size = theme->small_size,
            .weight = edge->primary || edge->on_heaviest_path ? pull : 1,
            .dashed = edge->indirect,
            .primary = edge->primary,
            .on_heaviest_path = edge->on_heaviest_path,
        };
    }
}
