/* Call counts. */
#include "callviz/model.h"

/* `flat` is by location, and spares a look-up for each edge where there are no threads. */
static void deduct(cv_profile *profile, const cv_id *flat, cv_id thread, cv_id location,
                   uint64_t calls)
{
    if (calls == CV_UNKNOWN)
        return;
    cv_id id = thread == CV_NONE ? flat[location]
                                 : cv_profile_add_flat(profile, thread, location, CV_UNKNOWN);
    if (id != CV_NONE && profile->flat[id].calls != CV_UNKNOWN)
        profile->flat[id].calls -= MIN(profile->flat[id].calls, calls);
}

void cv_profile_settle_calls(cv_profile *profile)
{
    g_autofree cv_id *flat = cv_ids_create(profile->location_count);
    bool any_given = false;
    for (cv_id i = 0; i < profile->flat_count; i++) {
        any_given |= profile->flat[i].calls != CV_UNKNOWN;
        if (profile->flat[i].thread == CV_NONE)
            flat[profile->flat[i].location] = i;
    }
    for (cv_id i = 0; any_given && i < profile->edge_count; i++) {
        const cv_profile_edge *edge = &profile->edges[i];
        deduct(profile, flat, edge->thread, edge->callee, edge->count);
    }
    for (cv_id i = 0; any_given && i < profile->frame_count; i++) {
        const cv_profile_frame *frame = &profile->frames[i];
        deduct(profile, flat, frame->thread, frame->location, frame->calls);
    }
}

bool cv_profile_counts_calls(const cv_profile *profile)
{
    for (cv_id e = 0; e < profile->edge_count; e++)
        if (profile->edges[e].count != CV_UNKNOWN)
            return true;
    for (cv_id n = 0; n < profile->frame_count; n++)
        if (profile->frames[n].calls != CV_UNKNOWN)
            return true;
    return false;
}
