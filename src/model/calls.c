#include "callviz/model.h"

static void deduct(cv_profile *profile, cv_id thread, cv_id function, uint64_t calls)
{
    if (calls == CV_UNKNOWN)
        return;
    cv_id id = cv_profile_add_row(profile, thread, function, CV_UNKNOWN);
    cv_row *row = &profile->rows[id];
    if (row->calls != CV_UNKNOWN)
        row->calls -= MIN(row->calls, calls);
}

void cv_profile_settle_calls(cv_profile *profile)
{
    bool any_given = false;
    for (cv_id i = 0; i < profile->row_count && !any_given; i++)
        any_given = profile->rows[i].calls != CV_UNKNOWN;
    if (!any_given)
        return;
    for (cv_id i = 0; i < profile->edge_count; i++) {
        const cv_edge *edge = &profile->edges[i];
        deduct(profile, edge->thread, edge->callee, edge->count);
    }
    for (cv_id i = 0; i < profile->node_count; i++) {
        const cv_node *node = &profile->nodes[i];
        deduct(profile, node->thread, node->function, node->calls);
    }
}
