/* A graph's costs as plain stacks, for formats that hold nothing else. */
#ifndef CALLVIZ_STACKS_H
#define CALLVIZ_STACKS_H

#include "callviz/analysis.h"

/* A profile that has only frames, with a metric for each graph. The graphs are of one profile.
 * Unless it is `detailed`, it has no inlining, and no lines but those that are nodes.
 *
 * A graph that has edges but no tree gets synthetic stacks. They give every self cost, and outside
 * cycles every total of a function or an edge, but say nothing true of longer paths. */
cv_profile *cv_stacks_create(const cv_graph *const *graphs, size_t count, bool detailed,
                             GError **error);

#define CV_TOO_MANY_FRAMES                                                                         \
    "the stacks would hold more than the limit of 100 million frames; leave small functions out "  \
    "with -n"

static inline bool cv_stacks_are_synthetic(const cv_graph *graph)
{
    return !graph->tree && graph->edge_count;
}

#endif
