/* Whether the bare numbers after stacks are counts of samples. They may as well be nanoseconds,
 * cycles or bytes, to which no sampling error applies. */
#ifndef CALLVIZ_READERS_WEIGHTS_H
#define CALLVIZ_READERS_WEIGHTS_H

#include "callviz/model.h"

typedef struct {
    uint64_t count;
    uint64_t divisor; /* the greatest common one, for as long as that is large */
    double sum;
    bool has_fractions;
} cv_weights;

void cv_weights_note(cv_weights *weights, double weight);

/* Makes `metric`, which has the weights as its frames' costs, one of samples or of plain units. */
void cv_weights_settle(const cv_weights *weights, cv_profile *profile, cv_metric *metric);

#endif
