/* The runs behind a profile. */
#include "model/lookup.h"

#include <math.h>

static double sum_column(const cv_column *column)
{
    double sum = 0;
    for (uint32_t i = 0; i < column->length; i++)
        sum += column->values[i];
    return sum;
}

double cv_profile_unseen_seconds(const cv_profile *profile, const cv_run_figures *run)
{
    const cv_metric *metric = profile->metrics[profile->default_metric];
    if (!run->known || !cv_is_cpu_time(metric->name) || strcmp(metric->unit, "seconds") != 0)
        return NAN;
    double seen = sum_column(&metric->flat_self) + sum_column(&metric->frame_self) +
                  metric->omitted + metric->overhead;
    return run->user_seconds + run->system_seconds - seen;
}
