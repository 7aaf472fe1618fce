/* Small profiles, built by hand. */
#ifndef CALLVIZ_TESTS_PROFILES_H
#define CALLVIZ_TESTS_PROFILES_H

#include "callviz/model.h"

static inline cv_id function(cv_profile *profile, const char *name)
{
    return cv_profile_add_function(profile, &(cv_function_text){.name = cv_text_of(name)});
}

static inline cv_id inlined_at(cv_profile *profile, const char *name, uint32_t line, cv_id into)
{
    const char *file = cv_profile_intern(profile, cv_text_of("a.c"));
    return cv_profile_add_location(profile, function(profile, name), file, line, into);
}

static inline cv_id at(cv_profile *profile, const char *name, uint32_t line)
{
    return inlined_at(profile, name, line, CV_NONE);
}

static inline cv_profile *create_profile(void)
{
    cv_profile *profile = cv_profile_create();
    profile->format.name = "test";
    cv_profile_add_metric(profile, cv_text_of("cost"), cv_text_of("units"));
    return profile;
}

static inline void add_self(cv_profile *profile, cv_id location, double cost)
{
    cv_id entry = cv_profile_add_flat(profile, CV_NONE, location, CV_UNKNOWN);
    cv_profile_add_cost(profile, &profile->metrics[0]->flat_self, entry, cost);
}

#define ADD_STACK(profile, cost, ...)                                                              \
    cv_profile_add_cost(profile, &(profile)->metrics[0]->frame_self,                               \
                        cv_profile_add_stack(profile, CV_NONE, (cv_id[]){__VA_ARGS__},             \
                                             sizeof((cv_id[]){__VA_ARGS__}) / sizeof(cv_id)),      \
                        cost)

#endif
