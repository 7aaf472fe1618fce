/* Costs as the whole numbers that other tools expect. */
#ifndef CALLVIZ_OUTPUT_STACKS_AMOUNTS_H
#define CALLVIZ_OUTPUT_STACKS_AMOUNTS_H

#include "callviz/model.h"

#define CV_NANOSECONDS 1e9

/* Whether these are weights of no known scale, whose fractions may be all that they hold. */
bool cv_has_fine_weights(const cv_metric *metric);

/* `scale` times each frame's cost, for g_free. Fractions carry over to the function's next frame,
 * so that its self cost holds. Fails if the sum needs more than 63 bits. */
uint64_t *cv_round_costs(const cv_profile *stacks, const cv_column *costs, double scale,
                         GError **error);

#endif
