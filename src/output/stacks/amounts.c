#include "output/stacks/amounts.h"

#include <math.h>

bool cv_has_fine_weights(const cv_metric *metric)
{
    for (cv_id i = 0; strcmp(metric->unit, "units") == 0 && i < metric->frame_self.length; i++)
        if (metric->frame_self.values[i] != floor(metric->frame_self.values[i]))
            return true;
    return false;
}

uint64_t *cv_round_costs(const cv_profile *stacks, const cv_column *costs, double scale,
                         GError **error)
{
    g_autofree uint64_t *amounts = g_new0(uint64_t, stacks->frame_count + 1);
    g_autofree double *carried = g_new0(double, stacks->function_count + 1);
    double sum = 0;
    for (cv_id i = 0; i < stacks->frame_count; i++) {
        double *carry = &carried[stacks->locations[stacks->frames[i].location].function];
        double cost = scale * cv_column_get(costs, i), whole = floor(cost + *carry + 0.5);
        if ((sum += whole) >= 0x1p63) {
            cv_fail(error, "the costs are too large for a 64-bit integer; write JSON instead");
            return NULL;
        }
        *carry += cost - whole;
        amounts[i] = whole > 0 ? (uint64_t)whole : 0;
    }
    return g_steal_pointer(&amounts);
}
