/* Comparing a -pg program's sampled stacks with gmon.out, which sees less of the same run. */
#include "callviz/compare.h"

static bool has_counts_and_samples(const cv_profile *profile)
{
    return profile->frame_count && profile->metric_count == 1 && profile->metrics[0]->sampled &&
           !profile->metrics[0]->flat_self.length && cv_profile_counts_calls(profile);
}

static const char *module_at(const cv_profile *profile, cv_id location)
{
    return profile->functions[profile->locations[location].host].module;
}

cv_profile *cv_profile_narrow_to(const cv_profile *profile, const cv_profile *other)
{
    if (!other->format.run_measures_totals || !has_counts_and_samples(profile))
        return NULL;
    cv_profile *narrow = cv_profile_create();
    cv_profile_set_format(narrow, other->format);
    narrow->title = cv_profile_intern(narrow, cv_text_of(profile->title));
    narrow->run = profile->run;
    g_autofree cv_id *locations = cv_profile_add_calls(narrow, profile);

    /* Only the executable's calls are counted. */
    g_autoptr(GHashTable) executables = g_hash_table_new(NULL, NULL);
    for (cv_id e = 0; e < profile->edge_count; e++)
        g_hash_table_add(executables, (void *)module_at(profile, profile->edges[e].caller));
    const cv_metric *sampled = profile->metrics[0];
    cv_metric *metric = cv_profile_add_metric_like(narrow, sampled);
    metric->totals = CV_TOTALS_FROM_COUNTS;
    for (cv_id n = 0; n < profile->frame_count; n++) {
        cv_id location = profile->frames[n].location;
        double self = cv_column_get(&sampled->frame_self, n);
        if (self == 0 || !g_hash_table_contains(executables, module_at(profile, location)))
            continue;
        cv_id entry = cv_profile_add_flat(narrow, CV_NONE, locations[location], CV_UNKNOWN);
        cv_profile_add_cost(narrow, &metric->flat_self, entry, self);
        cv_profile_add_cost(narrow, &metric->flat_samples, entry,
                            cv_column_get(&sampled->frame_samples, n));
    }
    cv_warnings_add_all(narrow->warnings, profile->warnings);
    cv_profile_warn(
        narrow, "mixed-coverage",
        "its library time and measured totals are set aside, as the other profile is "
        "from gmon.out and lacks them; record both with `callviz run` to compare those");
    return narrow;
}
