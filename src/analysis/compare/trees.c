/* Both sides' call trees, laid over one another. */
#include "analysis/compare/matching.h"
#include "analysis/graph.h"
#include "callviz/compare.h"

static void add_side(const cv_comparison *comparison, int side, cv_frame_set *set, GArray *joined)
{
    const cv_graph *graph = comparison->sides[side].graph;
    const cv_id *map = comparison->joined_ids[side];
    double runs = (double)(side == CV_BEFORE ? comparison->runs_before : comparison->runs_after);
    double divisor = comparison->options.shares && graph->total > 0 ? graph->total : runs;
    g_autofree cv_id *moved = g_new(cv_id, graph->frame_count + 1);
    for (cv_id b = 0; b < graph->frame_count; b++) {
        const cv_frame *frame = &graph->tree[b];
        bool is_root = frame->parent == CV_NONE;
        cv_id parent = is_root ? CV_NONE : moved[frame->parent];
        cv_id caller = is_root ? frame->function : graph->tree[frame->parent].function;
        cv_frame like = {.function = map[frame->function], .location = CV_NONE};
        /* A call from one copy of a function to another is no recursion. */
        bool is_copy = caller != frame->function && map[caller] == like.function;
        moved[b] = is_copy ? parent : cv_frame_set_add(set, parent, &like);
        if (moved[b] == joined->len)
            g_array_append_vals(joined, &(cv_joined_frame){parent, like.function, {0}, {0}}, 1);
        cv_joined_frame *sum = &g_array_index(joined, cv_joined_frame, moved[b]);
        sum->self[side] += frame->self / divisor;
        sum->total[side] += is_copy ? 0 : frame->total / divisor;
    }
}

GArray *cv_comparison_join_trees(const cv_comparison *comparison)
{
    GArray *joined = g_array_new(FALSE, FALSE, sizeof(cv_joined_frame));
    cv_frame_set set = {0};
    add_side(comparison, CV_AFTER, &set, joined);
    add_side(comparison, CV_BEFORE, &set, joined);
    g_free(set.frames);
    cv_index_finish(&set.index);
    return joined;
}
