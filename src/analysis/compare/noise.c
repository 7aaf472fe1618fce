#include "analysis/compare/noise.h"

#include <math.h>

#define NORMAL_QUANTILE 1.959964
#define ROUNDING 1e-9

/* Student's two-sided 95% point: a table, between whose rows 1/freedom is nearly linear, and
 * past it the first terms of the Cornish-Fisher series. */
static double student_quantile(double freedom)
{
    static const double table[] = {12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646, 2.3060};
    size_t rows = G_N_ELEMENTS(table);
    if (freedom >= (double)rows)
        return NORMAL_QUANTILE + (2.3723 + (2.8225 + 2.5558 / freedom) / freedom) / freedom;
    freedom = freedom > 1 ? freedom : 1;
    double low = floor(freedom), part = (1 / low - 1 / freedom) * low * (low + 1);
    return table[(size_t)low - 1] * (1 - part) + table[(size_t)low] * part;
}

/* If nothing changed, both sides estimate one cost, so their samples are pooled. */
static double sampling_noise(const cv_measurement *a, const cv_measurement *b, bool shares)
{
    if (a->grain == 0 && b->grain == 0)
        return NAN;
    double pooled = (a->mean * b->grain + b->mean * a->grain) / (a->grain + b->grain);
    double variance = pooled * (shares ? MAX(0, 1 - pooled) : 1) * (a->grain + b->grain);
    return NORMAL_QUANTILE * sqrt(variance);
}

/* Welch's test. A side with one run is taken to vary as the other does. */
static double spread_noise(const cv_measurement *a, const cv_measurement *b)
{
    if (a->runs == 1 || b->runs == 1) {
        const cv_measurement *repeated = a->runs > 1 ? a : b;
        double runs = (double)repeated->runs;
        return runs > 1 ? student_quantile(runs - 1) * sqrt(repeated->variance * (1 + 1 / runs))
                        : NAN;
    }
    double first = a->variance / (double)a->runs, second = b->variance / (double)b->runs;
    if (first + second == 0)
        return 0;
    double part = first / (first + second);
    double freedom =
        1 / (part * part / (double)(a->runs - 1) + (1 - part) * (1 - part) / (double)(b->runs - 1));
    return student_quantile(freedom) * sqrt(first + second);
}

double cv_noise_between(const cv_measurement *before, const cv_measurement *after, bool shares)
{
    if (isnan(before->mean) || isnan(after->mean))
        return NAN;
    /* A few runs may agree by luck, but are never better than their samples. fmax skips a NAN. */
    return fmax(spread_noise(before, after), sampling_noise(before, after, shares));
}

char *cv_noise_describe(const cv_measurement *before, const cv_measurement *after)
{
    if (before->runs > 1 || after->runs > 1)
        return g_strdup_printf("Means of %zu and %zu runs; changes within their spread (95%%) are "
                               "not marked.",
                               before->runs, after->runs);
    if (before->grain > 0 || after->grain > 0)
        return g_strdup("Changes within sampling error (95%) are not marked; that is only a lower "
                        "bound on noise (see --runs, --repeats).");
    return g_strdup("Noise is unknown with one run on each side (see --runs, --repeats).");
}

bool cv_grew_by_over(double before, double after, double limit)
{
    return after - before > limit + ROUNDING * MAX(before, after);
}
