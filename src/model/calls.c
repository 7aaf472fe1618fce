#include "callviz/model.h"

/* `rows` is by function, and spares a look-up for each edge where there are no threads. */
static void deduct(cv_profile *profile, const cv_id *rows, cv_id thread, cv_id function,
                   uint64_t calls)
{
    if (calls == CV_UNKNOWN)
        return;
    cv_id id = thread == CV_NONE ? rows[function]
                                 : cv_profile_add_row(profile, thread, function, CV_UNKNOWN);
    if (id != CV_NONE && profile->rows[id].calls != CV_UNKNOWN)
        profile->rows[id].calls -= MIN(profile->rows[id].calls, calls);
}

void cv_profile_settle_calls(cv_profile *profile)
{
    g_autofree cv_id *rows = g_new(cv_id, profile->function_count + 1);
    memset(rows, 0xFF, profile->function_count * sizeof *rows);
    bool any_given = false;
    for (cv_id i = 0; i < profile->row_count; i++) {
        any_given |= profile->rows[i].calls != CV_UNKNOWN;
        if (profile->rows[i].thread == CV_NONE)
            rows[profile->rows[i].function] = i;
    }
    for (cv_id i = 0; any_given && i < profile->edge_count; i++) {
        const cv_edge *edge = &profile->edges[i];
        deduct(profile, rows, edge->thread, edge->callee, edge->count);
    }
    for (cv_id i = 0; any_given && i < profile->node_count; i++) {
        const cv_node *node = &profile->nodes[i];
        deduct(profile, rows, node->thread, node->function, node->calls);
    }
}
