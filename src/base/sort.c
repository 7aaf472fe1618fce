#include "callviz/containers.h"

#include <stdlib.h>

static int compare_items(const void *left, const void *right)
{
    const cv_sort_item *a = left, *b = right;
    for (size_t k = 0; k < G_N_ELEMENTS(a->keys); k++)
        if (a->keys[k] != b->keys[k])
            return a->keys[k] < b->keys[k] ? -1 : 1;
    return 0;
}

void cv_sort_items(cv_sort_item *items, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++)
        if (compare_items(&items[i - 1], &items[i]) > 0) {
            qsort(items, count, sizeof *items, compare_items);
            return;
        }
}

cv_id *cv_sort_tree(cv_sort_item *items, uint32_t count)
{
    /* By frame, with the roots' parent last. */
    g_autofree uint32_t *sizes = g_new0(uint32_t, count + 1);
    g_autofree uint32_t *next_place = g_new0(uint32_t, count + 1);
    for (cv_id n = count; n-- > 0;)
        sizes[MIN(items[n].keys[0], count)] += ++sizes[n];
    /* CV_NONE wraps round, so that roots come first and every parent before its children. */
    for (cv_id n = 0; n < count; n++)
        items[n].keys[0]++;
    cv_sort_items(items, count);
    cv_id *order = g_new0(cv_id, count + 1);
    for (const cv_sort_item *item = items; item < items + count; item++) {
        uint32_t *place = &next_place[MIN(item->keys[0] - 1, count)];
        order[*place] = item->id;
        next_place[item->id] = *place + 1;
        *place += sizes[item->id];
    }
    return order;
}

cv_id *cv_places_in(const cv_id *order, uint32_t count, uint32_t id_count)
{
    cv_id *places = cv_ids_create(id_count);
    for (uint32_t i = 0; i < count; i++)
        places[order[i]] = i;
    return places;
}
