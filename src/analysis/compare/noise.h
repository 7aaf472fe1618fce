/* How far two measurements of the same cost may differ by chance. docs/comparing.md derives it. */
#ifndef CALLVIZ_COMPARE_NOISE_H
#define CALLVIZ_COMPARE_NOISE_H

#include "callviz/compare.h"

typedef struct {
    double mean;
    double variance; /* between runs */
    double grain;    /* what one sample adds to the mean; 0 if unknown */
    size_t runs;
} cv_measurement;

/* The difference that chance stays under 19 times in 20; NAN when unknown. */
double cv_noise_between(const cv_measurement *before, const cv_measurement *after, bool shares);

/* Says which method `cv_noise_between` uses; for g_free. */
char *cv_noise_describe(const cv_measurement *before, const cv_measurement *after);

/* Whether `after - before` is over `limit` by more than the rounding of sums could make it. */
bool cv_grew_by_over(double before, double after, double limit);

#endif
