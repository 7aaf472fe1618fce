#include "output/json/canonical.h"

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
    cv_id *places = g_new(cv_id, id_count + 1);
    memset(places, 0xFF, (id_count + 1) * sizeof *places);
    for (uint32_t i = 0; i < count; i++)
        places[order[i]] = i;
    return places;
}

static int compare_functions(const void *left, const void *right, void *data)
{
    const cv_function *functions = data;
    cv_id a = *(const cv_id *)left, b = *(const cv_id *)right;
    int order = cv_function_compare(&functions[a], &functions[b]);
    return order ? order : (a > b) - (a < b);
}

static void sort_by_name(cv_profile *profile, cv_id *functions, uint32_t count)
{
    bool in_order = true;
    for (uint32_t i = 0; i < count; i++) {
        cv_profile_locate(profile, functions[i]);
        in_order = in_order && (i == 0 || compare_functions(&functions[i - 1], &functions[i],
                                                            profile->functions) < 0);
    }
    if (!in_order)
        qsort_r(functions, count, sizeof *functions, compare_functions, profile->functions);
}

cv_id *cv_sort_functions(const cv_graph *graph)
{
    cv_id *functions = g_new0(cv_id, graph->node_count + 1);
    uint32_t count = 0;
    for (cv_id f = 0; f < graph->node_count; f++)
        if (graph->nodes[f].present)
            functions[count++] = f;
    sort_by_name(graph->profile, functions, count);
    return functions;
}

typedef struct {
    cv_profile *from, *to;
    cv_metric *const *metrics; /* those of `from` that are kept */
    bool *kept_frames;
    cv_id *function_places, *thread_places;
} copying;

/* As in a graph, a stack that only a metric left out saw is left out too. */
static void choose_frames(copying *c)
{
    c->kept_frames = g_new0(bool, c->from->frame_count + 1);
    for (cv_id n = c->from->frame_count; n-- > 0;) {
        c->kept_frames[n] |= c->to->metric_count == c->from->metric_count ||
                             cv_column_get(&c->metrics[0]->frame_self, n) > 0 ||
                             cv_column_get(&c->metrics[0]->frame_samples, n) > 0;
        c->kept_frames[MIN(c->from->frames[n].parent, c->from->frame_count)] |= c->kept_frames[n];
    }
}

static void copy_functions(copying *c, const cv_graph *graph)
{
    g_autofree cv_id *order = cv_sort_functions(graph);
    g_autofree bool *listed = g_new0(bool, graph->node_count + 1);
    uint32_t count = graph->function_count;
    for (cv_id n = 0; n < c->from->frame_count; n++) {
        cv_id f = c->from->frames[n].function;
        if (c->kept_frames[n] && !graph->nodes[f].present && !listed[f]) {
            listed[f] = true;
            order[count++] = f;
        }
    }
    sort_by_name(c->from, order + graph->function_count, count - graph->function_count);
    c->to->functions = g_new(cv_function, count + 1);
    c->to->function_count = count;
    for (uint32_t i = 0; i < count; i++)
        c->to->functions[i] = c->from->functions[order[i]];
    c->function_places = cv_places_in(order, count, graph->node_count);
}

static int compare_threads(const void *left, const void *right, void *data)
{
    const cv_thread *threads = data;
    const cv_thread *a = &threads[*(const cv_id *)left], *b = &threads[*(const cv_id *)right];
    return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : g_strcmp0(a->name, b->name);
}

static void copy_threads(copying *c)
{
    uint32_t count = c->from->thread_count;
    g_autofree cv_id *order = g_new(cv_id, count + 1);
    for (cv_id t = 0; t < count; t++)
        order[t] = t;
    qsort_r(order, count, sizeof *order, compare_threads, c->from->threads);
    c->to->threads = g_new(cv_thread, count + 1);
    for (cv_id t = 0; t < count; t++)
        c->to->threads[t] = c->from->threads[order[t]];
    c->thread_places = cv_places_in(order, count, count);
}

static cv_id thread_place(const copying *c, cv_id thread)
{
    return thread == CV_NONE ? CV_NONE : c->thread_places[thread];
}

/* Copies, for every metric, the column that stands `offset` bytes into it. */
static void copy_columns(copying *c, size_t offset, const cv_id *order, uint32_t count)
{
    for (cv_id m = 0; m < c->to->metric_count; m++) {
        const cv_column *from = G_STRUCT_MEMBER_P(c->metrics[m], offset);
        cv_column *to = G_STRUCT_MEMBER_P(c->to->metrics[m], offset);
        *to = (cv_column){from->length ? g_new(double, count + 1) : NULL, 0};
        for (uint32_t i = 0; from->length && i < count; i++) {
            to->values[i] = cv_column_get(from, order[i]);
            to->length = to->values[i] != 0 ? i + 1 : to->length;
        }
    }
}

static cv_id *ids_in_order(cv_sort_item *items, uint32_t count)
{
    cv_sort_items(items, count);
    cv_id *order = g_new(cv_id, count + 1);
    for (uint32_t i = 0; i < count; i++)
        order[i] = items[i].id;
    return order;
}

static void copy_edges(copying *c)
{
    uint32_t count = c->from->edge_count;
    g_autofree cv_sort_item *items = g_new(cv_sort_item, count + 1);
    for (cv_id e = 0; e < count; e++) {
        const cv_profile_edge *edge = &c->from->edges[e];
        items[e] = (cv_sort_item){{thread_place(c, edge->thread), c->function_places[edge->caller],
                                   c->function_places[edge->callee]},
                                  e};
    }
    g_autofree cv_id *order = ids_in_order(items, count);
    c->to->edges = g_new0(cv_profile_edge, count + 1);
    for (cv_id e = 0; e < count; e++)
        c->to->edges[e] = (cv_profile_edge){items[e].keys[0], items[e].keys[1], items[e].keys[2],
                                            c->from->edges[order[e]].count};
    copy_columns(c, offsetof(cv_metric, edge_total), order, count);
}

static void copy_frames(copying *c)
{
    uint32_t all = c->from->frame_count, count = 0;
    g_autofree cv_sort_item *items = g_new(cv_sort_item, all + 1);
    for (cv_id n = 0; n < all; n++) {
        const cv_profile_frame *frame = &c->from->frames[n];
        items[n] = (cv_sort_item){
            {frame->parent, thread_place(c, frame->thread), c->function_places[frame->function]},
            n};
    }
    g_autofree cv_id *order = cv_sort_tree(items, all);
    for (uint32_t i = 0; i < all; i++)
        if (c->kept_frames[order[i]])
            order[count++] = order[i];
    g_autofree cv_id *places = cv_places_in(order, count, all);
    c->to->frames = g_new0(cv_profile_frame, count + 1);
    c->to->frame_count = count;
    for (cv_id n = 0; n < count; n++) {
        const cv_profile_frame *frame = &c->from->frames[order[n]];
        c->to->frames[n] =
            (cv_profile_frame){thread_place(c, frame->thread), places[MIN(frame->parent, all)],
                               c->function_places[frame->function], frame->depth, frame->calls};
    }
    copy_columns(c, offsetof(cv_metric, frame_self), order, count);
    copy_columns(c, offsetof(cv_metric, frame_samples), order, count);
}

static void mark_row(const cv_sort_item *rows, uint32_t count, cv_sort_item wanted, bool *marks)
{
    const cv_sort_item *row = bsearch(&wanted, rows, count, sizeof *rows, compare_items);
    if (row)
        marks[row - rows] = true;
}

/* Which of the sorted rows are of a function that an edge or a frame counts calls to. */
static bool *find_counted_rows(const cv_profile *to, const cv_sort_item *rows, uint32_t count)
{
    bool *counted = g_new0(bool, count + 1);
    for (const cv_profile_edge *edge = to->edges; edge < to->edges + to->edge_count; edge++)
        if (edge->count != CV_UNKNOWN)
            mark_row(rows, count, (cv_sort_item){{edge->thread, edge->callee, 0}, 0}, counted);
    for (const cv_profile_frame *frame = to->frames; frame < to->frames + to->frame_count; frame++)
        if (frame->calls != CV_UNKNOWN)
            mark_row(rows, count, (cv_sort_item){{frame->thread, frame->function, 0}, 0}, counted);
    return counted;
}

static bool row_has_cost(const copying *c, cv_id row)
{
    for (cv_id m = 0; m < c->to->metric_count; m++)
        if (cv_column_get(&c->metrics[m]->flat_self, row) > 0 ||
            cv_column_get(&c->metrics[m]->flat_samples, row) > 0 ||
            cv_column_get(&c->metrics[m]->flat_total, row) > 0)
            return true;
    return false;
}

/* Rows that add nothing come and go with the reader, so they are dropped. */
static void copy_rows(copying *c)
{
    uint32_t all = c->from->flat_count, count = 0;
    g_autofree cv_sort_item *items = g_new(cv_sort_item, all + 1);
    for (cv_id r = 0; r < all; r++) {
        const cv_flat_entry *row = &c->from->flat[r];
        items[r] =
            (cv_sort_item){{thread_place(c, row->thread), c->function_places[row->function], 0}, r};
    }
    g_autofree cv_id *order = ids_in_order(items, all);
    g_autofree bool *counted = find_counted_rows(c->to, items, all);
    c->to->flat = g_new(cv_flat_entry, all + 1);
    for (uint32_t i = 0; i < all; i++) {
        uint64_t calls = cv_count_add(c->from->flat[order[i]].calls, counted[i] ? 0 : CV_UNKNOWN);
        if (counted[i] && calls == 0 && !row_has_cost(c, order[i]))
            continue;
        c->to->flat[count] = (cv_flat_entry){items[i].keys[0], items[i].keys[1], calls};
        order[count++] = order[i];
    }
    c->to->flat_count = count;
    copy_columns(c, offsetof(cv_metric, flat_self), order, count);
    copy_columns(c, offsetof(cv_metric, flat_samples), order, count);
    copy_columns(c, offsetof(cv_metric, flat_total), order, count);
}

cv_sorted_profile *cv_sorted_profile_create(const cv_graph *graph, bool all_metrics)
{
    cv_sorted_profile *sorted = g_new(cv_sorted_profile, 1);
    cv_profile *from = graph->profile, *to = &sorted->profile;
    *to = *from;
    to->lookup = NULL;
    to->locator = NULL;
    to->marks = (cv_marks){0};
    cv_id shown = 0;
    while (from->metrics[shown] != graph->metric)
        shown++;
    copying c = {.from = from, .to = to, .metrics = from->metrics + (all_metrics ? 0 : shown)};
    to->metric_count = all_metrics ? from->metric_count : 1;
    to->default_metric = all_metrics ? shown : 0;
    to->metrics = g_new(cv_metric *, to->metric_count);
    for (cv_id m = 0; m < to->metric_count; m++)
        to->metrics[m] = g_memdup2(c.metrics[m], sizeof(cv_metric));

    choose_frames(&c);
    copy_functions(&c, graph);
    copy_threads(&c);
    copy_edges(&c);
    copy_frames(&c);
    copy_rows(&c);
    g_free(c.kept_frames);
    g_free(c.function_places);
    g_free(c.thread_places);
    return sorted;
}

void cv_sorted_profile_destroy(cv_sorted_profile *sorted)
{
    cv_profile *profile = &sorted->profile;
    for (cv_id m = 0; m < profile->metric_count; m++)
        cv_metric_destroy(profile->metrics[m]);
    g_free((void *)profile->metrics);
    g_free(profile->functions);
    g_free(profile->threads);
    g_free(profile->flat);
    g_free(profile->edges);
    g_free(profile->frames);
    g_free(sorted);
}
