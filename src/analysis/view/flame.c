#include "callviz/flame.h"
#include "analysis/graph.h"

#include <stdlib.h>

/* A frame with one callee that takes this much only passes cost on. */
#define NEARLY_ALL 0.95

/* A frame that is wide enough to draw. */
typedef struct {
    cv_flame_frame drawn;
    cv_id in_tree, parent; /* the latter is an earlier entry, or CV_NONE */
    uint32_t callees;      /* among the entries */
    bool is_inner;         /* of a chain: it takes nearly all, and gives nearly all */
    uint32_t chain;        /* how many inner entries stand in a row with it */
} entry;

typedef struct {
    entry *entries;
    uint32_t count;
    double width, largest_omitted;
} entry_list;

/* A copy of the tree, without frames that filters removed. `recursive` is by new frame. */
static cv_call_tree copy_tree(const cv_graph *graph, bool merges_recursion, bool *recursive)
{
    cv_frame_set set = {0};
    g_autofree cv_id *places = cv_ids_create(graph->frame_count);
    for (cv_id b = 0; b < graph->frame_count; b++) {
        cv_frame frame = graph->tree[b];
        cv_id parent = frame.parent == CV_NONE ? CV_NONE : places[frame.parent];
        if (!graph->nodes[frame.function].present) {
            places[b] = parent;
        } else if (merges_recursion && parent < set.count &&
                   set.frames[parent].function == frame.function) {
            places[b] = parent;
            set.frames[parent].self += frame.self;
            recursive[parent] = true;
        } else {
            places[b] = cv_frame_set_add(&set, parent, &frame);
        }
    }
    cv_index_finish(&set.index);
    return (cv_call_tree){set.frames, set.count};
}

static int widest_first(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    if (a->drawn.total != b->drawn.total)
        return a->drawn.total > b->drawn.total ? -1 : 1;
    return (a->in_tree > b->in_tree) - (a->in_tree < b->in_tree);
}

static entry_list choose_frames(const cv_graph *graph, const cv_flame_limits *limits,
                                bool merges_recursion)
{
    g_autofree bool *recursive = g_new0(bool, graph->frame_count + 1);
    cv_call_tree tree = copy_tree(graph, merges_recursion, recursive);
    entry_list list = {0};
    for (cv_id b = 0; b < tree.count; b++) {
        cv_frame *frame = &tree.frames[b];
        /* Rounding must not sort a frame before its parent. */
        if (frame->parent == CV_NONE)
            list.width += frame->total;
        else
            frame->total = MIN(frame->total, tree.frames[frame->parent].total);
        if (frame->total <= 0 || frame->total < limits->least_share * graph->total * (1 - 1e-12)) {
            list.largest_omitted = MAX(list.largest_omitted, frame->total);
            continue;
        }
        list.entries = cv_array_grow(list.entries, list.count, sizeof(entry));
        list.entries[list.count++] = (entry){.drawn = {.function = frame->function,
                                                       .total = frame->total,
                                                       .self = frame->self,
                                                       .inlined = frame->inlined,
                                                       .recursive = recursive[b]},
                                             .in_tree = b};
    }
    if (list.count)
        qsort(list.entries, list.count, sizeof(entry), widest_first);
    g_autofree cv_id *places = cv_ids_create(tree.count);
    for (cv_id e = 0; e < list.count; e++) {
        cv_id parent = tree.frames[list.entries[e].in_tree].parent;
        places[list.entries[e].in_tree] = e;
        list.entries[e].parent = parent == CV_NONE ? CV_NONE : places[parent];
    }
    g_free(tree.frames);
    return list;
}

static void place_side_by_side(const entry_list *list)
{
    g_autofree double *filled = g_new0(double, list->count + 1); /* the last is for the roots */
    for (cv_id e = 0; e < list->count; e++) {
        entry *it = &list->entries[e];
        double *place = &filled[MIN(it->parent, list->count)];
        filled[e] = it->drawn.start = *place;
        *place += it->drawn.total;
    }
}

static void find_chains(const entry_list *list)
{
    entry *all = list->entries;
    g_autofree bool *passes = g_new0(bool, list->count + 1);
    for (cv_id e = 0; e < list->count; e++)
        if (all[e].parent != CV_NONE)
            passes[all[e].parent] =
                !all[all[e].parent].callees++ &&
                all[e].drawn.total >= NEARLY_ALL * all[all[e].parent].drawn.total;
    for (cv_id e = 0; e < list->count; e++) {
        all[e].is_inner = passes[e] && all[e].parent != CV_NONE && passes[all[e].parent];
        all[e].chain = all[e].is_inner ? all[all[e].parent].chain + 1 : 0;
    }
    for (cv_id e = list->count; e-- > 0;)
        if (all[e].is_inner && all[all[e].parent].is_inner)
            all[all[e].parent].chain = all[e].chain;
}

/* Chains of `shortest` frames or more take one row. Returns the number of rows. */
static uint32_t assign_rows(const entry_list *list, uint32_t shortest)
{
    uint32_t rows = 0;
    for (entry *it = list->entries; it < list->entries + list->count; it++) {
        const entry *parent = it->parent == CV_NONE ? NULL : &list->entries[it->parent];
        bool is_chained = it->chain >= shortest, goes_on = is_chained && parent && parent->is_inner;
        it->drawn.length = goes_on ? 0 : is_chained ? it->chain : 1;
        it->drawn.row = parent ? parent->drawn.row + !goes_on : 0;
        rows = MAX(rows, it->drawn.row + 1);
    }
    return rows;
}

static void mark_cuts(const entry_list *list, uint32_t rows)
{
    for (cv_id e = list->count; e-- > 0;) {
        const entry *it = &list->entries[e];
        bool is_cut = it->drawn.row >= rows;
        if (is_cut || !it->drawn.length) {
            cv_flame_frame *parent = &list->entries[it->parent].drawn;
            parent->cut = MAX(parent->cut, it->drawn.cut + is_cut);
        }
    }
}

cv_flame *cv_flame_create(const cv_graph *graph, const cv_flame_limits *limits)
{
    uint32_t most_rows = MAX(limits->most_rows, 1);
    entry_list list = choose_frames(graph, limits, false);
    if (assign_rows(&list, UINT32_MAX) > most_rows) {
        g_free(list.entries);
        list = choose_frames(graph, limits, true);
    }
    place_side_by_side(&list);
    find_chains(&list);
    uint32_t rows = assign_rows(&list, UINT32_MAX);
    for (uint32_t shortest = 32; rows > most_rows && shortest >= 2; shortest = shortest * 3 / 4)
        rows = assign_rows(&list, shortest);
    mark_cuts(&list, most_rows);

    cv_flame *flame = g_new(cv_flame, 1);
    *flame = (cv_flame){.frames = g_new(cv_flame_frame, list.count + 1),
                        .width = list.width,
                        .largest_omitted = list.largest_omitted};
    for (const entry *it = list.entries; it < list.entries + list.count; it++) {
        if (!it->drawn.length || it->drawn.row >= most_rows)
            continue;
        if (flame->frame_count == limits->most_frames) {
            flame->largest_omitted = it->drawn.total;
            break;
        }
        flame->frames[flame->frame_count++] = it->drawn;
        flame->row_count = MAX(flame->row_count, it->drawn.row + 1);
    }
    g_free(list.entries);
    return flame;
}

void cv_flame_destroy(cv_flame *flame)
{
    if (flame)
        g_free(flame->frames);
    g_free(flame);
}
