/* Whether two profiles can be compared by inlined function. */
#include "callviz/compare.h"
#include "callviz/names.h"

/* Profilers differ on whether they give an inlined function's scope and parameters. */
static const char *base_name(cv_string_pool *strings, const cv_function *function)
{
    cv_short_name name = cv_shorten_name(function->name);
    const char *base = cv_string_pool_intern(strings, cv_text_of(name.base));
    cv_short_name_finish(&name);
    return base;
}

/* By function: the self cost in and under its inlined copies, or 0 if it has code of its own. */
static double *weigh_inlined(const cv_profile *profile)
{
    const cv_metric *metric = profile->metrics[profile->default_metric];
    g_autofree double *costs = g_new0(double, profile->location_count + 1);
    for (cv_id i = 0; i < profile->flat_count; i++)
        costs[profile->flat[i].location] += cv_column_get(&metric->flat_self, i);
    for (cv_id i = 0; i < profile->frame_count; i++)
        costs[profile->frames[i].location] += cv_column_get(&metric->frame_self, i);
    double *weights = g_new0(double, profile->function_count + 1);
    for (cv_id l = profile->location_count; l-- > 0;) {
        const cv_location *location = &profile->locations[l];
        if (location->inlined_into == CV_NONE)
            continue;
        weights[location->function] += costs[l];
        costs[location->inlined_into] += costs[l];
    }
    for (cv_id l = 0; l < profile->location_count; l++)
        if (profile->locations[l].depth == 1 && costs[l] > 0)
            weights[profile->locations[l].function] = 0;
    return weights;
}

/* Folded stacks, and files saved by release 1.0, list inlined functions as if they were called. */
static bool lists_inlined_of(const cv_profile *profile, const cv_profile *other)
{
    if (profile->knows_inlining)
        return true;
    g_autoptr(cv_string_pool) strings = cv_string_pool_create();
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autofree double *weights = weigh_inlined(other);
    double listed = 0, all = 0;
    for (cv_id f = 0; f < other->function_count; f++)
        all += weights[f];
    for (cv_id f = 0; all > 0 && f < profile->function_count; f++)
        g_hash_table_add(names, (void *)base_name(strings, &profile->functions[f]));
    for (cv_id f = 0; f < other->function_count; f++)
        if (weights[f] > 0 &&
            g_hash_table_contains(names, base_name(strings, &other->functions[f])))
            listed += weights[f];
    return 2 * listed > all || !other->knows_inlining;
}

bool cv_both_know_inlining(const cv_profile *a, const cv_profile *b)
{
    return lists_inlined_of(a, b) && lists_inlined_of(b, a);
}
