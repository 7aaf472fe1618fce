/* From a row's cells to a frame of the call tree. */
#ifndef CALLVIZ_READERS_XPERF_STACKS_H
#define CALLVIZ_READERS_XPERF_STACKS_H

#include "readers/reader.h"
#include "readers/xperf/table.h"

/* Each process has functions of its own, told apart by their ordinals. */
typedef struct {
    cv_profile *profile;
    GHashTable *locations; /* by process, module and name */
    GString *key;
} cv_xperf_stacks;

void cv_xperf_stacks_init(cv_xperf_stacks *stacks, cv_profile *profile);
void cv_xperf_stacks_finish(cv_xperf_stacks *stacks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cv_xperf_stacks, cv_xperf_stacks_finish)

/* Returns the frame of the sampled function. */
cv_id cv_xperf_add_stack(cv_xperf_stacks *stacks, cv_text process, cv_id thread,
                         const cv_text *cells);

#endif
