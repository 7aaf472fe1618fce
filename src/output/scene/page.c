/* How much of a page a scene takes. DOT is written without a layout, so this rests on estimates:
 * boxes are put in ranks as Graphviz will put them, and the ranks are measured. */
#include "output/scene/builder.h"

/* In points. */
#define BOX_GAP 11.0
#define PASSING_ARROW 22.0
/* A lesser arrow with this share of the whole comes before the least important boxes. */
#define HEAVY_EDGE 0.05
/* A box is worth a wide fan, or arrows that skip a row, at either of these shares of the whole. */
#define MAJOR_IMPORTANCE 0.045
#define MAJOR_TOTAL 0.07
/* Ranks are never packed tight. */
#define RANK_FILL 0.92
enum { MOST_LOWERED = 4, WIDE_FAN = 6, WIDEST_FAN = 10, WIDEST_FAN_TO_FILL = 15 };

/* An arrow, from the earlier rank to the later. */
typedef struct {
    cv_id from, to, edge;
    unsigned span;
    cv_size label;
} arrow;

typedef struct {
    const cv_scene *scene;
    bool across;
    cv_size room;
    /* By box. */
    cv_size *sizes;
    cv_id *way_in; /* its primary arrow, or CV_NONE */
    bool *keep;
    uint32_t *ranks;

    arrow *arrows;
    uint32_t arrow_count;
    unsigned lowered; /* how many boxes were handed down a row */
} outline;

static outline outline_of(const cv_scene *scene, cv_direction direction)
{
    uint32_t count = scene->node_count;
    outline o = {.scene = scene,
                 .across = direction == CV_DIRECTION_ACROSS,
                 .room = cv_scene_room(scene),
                 .sizes = g_new(cv_size, count + 1),
                 .way_in = cv_ids_create(count),
                 .keep = memset(g_new(bool, count + 1), true, count),
                 .ranks = g_new(uint32_t, count + 1),
                 .arrows = g_new(arrow, scene->edge_count + 1)};
    if (scene->header->len)
        o.room.height -= cv_lines_size(scene->header).height + cv_lines_size(scene->legend).height +
                         4.5 * scene->smallest_text;
    o.room.height = MAX(o.room.height, 1);
    for (cv_id b = 0; b < count; b++)
        o.sizes[b] = cv_scene_node_size(&scene->nodes[b]);
    for (cv_id a = 0; a < scene->edge_count; a++)
        if (scene->edges[a].primary)
            o.way_in[scene->edges[a].to] = a;
    return o;
}

static void outline_finish(outline *o)
{
    g_free(o->sizes);
    g_free(o->way_in);
    g_free(o->keep);
    g_free(o->ranks);
    g_free(o->arrows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outline, outline_finish)

/* The box itself, or the nearest one above it that is kept, or CV_NONE. */
static cv_id nearest_kept(const outline *o, cv_id box)
{
    while (box != CV_NONE && !o->keep[box])
        box = o->way_in[box] == CV_NONE ? CV_NONE : o->scene->edges[o->way_in[box]].from;
    return box;
}

static cv_size label_size(const cv_scene_edge *edge)
{
    cv_size size = {0, 0};
    for (const char *line = edge->label; *line; line += *line == '\n') {
        cv_text text = {line, strcspn(line, "\n")};
        size.width = MAX(size.width, cv_text_width(text, &(cv_line){.size = edge->label_size}));
        size.height += 1.15 * edge->label_size;
        line += text.length;
    }
    return size;
}

static bool leads_to(const outline *o, cv_id from, cv_id to)
{
    g_autofree bool *reached = g_new0(bool, o->scene->node_count);
    reached[from] = true;
    for (bool grew = true; grew && !reached[to];) {
        grew = false;
        for (const arrow *it = o->arrows; it < o->arrows + o->arrow_count; it++)
            if (reached[it->from] && !reached[it->to])
                grew = reached[it->to] = true;
    }
    return reached[to];
}

static void add_arrow(outline *o, cv_id a)
{
    const cv_scene_edge *edge = &o->scene->edges[a];
    cv_id from = nearest_kept(o, edge->from), to = edge->to;
    if (!o->keep[to] || from == CV_NONE || from == to)
        return;
    for (const arrow *it = o->arrows; !edge->primary && it < o->arrows + o->arrow_count; it++)
        if (it->from == from && it->to == to)
            return;
    bool is_back = !edge->primary && leads_to(o, to, from);
    o->arrows[o->arrow_count++] =
        (arrow){is_back ? to : from, is_back ? from : to, a, 1, label_size(edge)};
}

/* With a tidy view, light arrows are passed over, as they will give way. */
static void join_boxes(outline *o, const cv_view *view)
{
    const cv_scene *scene = o->scene;
    o->arrow_count = 0;
    for (cv_id a = 0; a < scene->edge_count; a++)
        if (scene->edges[a].primary)
            add_arrow(o, a);
    for (cv_id a = 0; a < scene->edge_count; a++) {
        const cv_view_edge *shown =
            view && view->pruning.tidy ? &view->edges[scene->edges[a].in_view] : NULL;
        if (!scene->edges[a].primary && (!shown || !shown->lesser || shown->share >= HEAVY_EDGE))
            add_arrow(o, a);
    }
}

/* Returns the number of ranks. */
static uint32_t assign_ranks(const outline *o)
{
    uint32_t last = 0;
    memset(o->ranks, 0, o->scene->node_count * sizeof(uint32_t));
    for (bool changed = true; changed;) {
        changed = false;
        for (const arrow *it = o->arrows; it < o->arrows + o->arrow_count; it++)
            if (o->ranks[it->to] < o->ranks[it->from] + it->span) {
                o->ranks[it->to] = o->ranks[it->from] + it->span;
                last = MAX(last, o->ranks[it->to]);
                changed = true;
            }
    }
    /* A root stands just before its first callee. */
    for (cv_id b = 0; b < o->scene->node_count; b++) {
        uint32_t latest = UINT32_MAX;
        for (const arrow *it = o->arrows; !o->ranks[b] && it < o->arrows + o->arrow_count; it++)
            latest = it->from == b ? MIN(latest, o->ranks[it->to] - it->span) : latest;
        o->ranks[b] = latest == UINT32_MAX ? o->ranks[b] : latest;
    }
    return last + 1;
}

/* A rank's extent along the arrows, with the gap before it, and across them. */
typedef struct {
    double depth, breadth;
} rank_size;

static rank_size measure_rank(const outline *o, uint32_t rank)
{
    double depth = 0, breadth = -BOX_GAP, labels = 0;
    for (cv_id b = 0; b < o->scene->node_count; b++)
        if (o->keep[b] && o->ranks[b] == rank) {
            depth = MAX(depth, o->across ? o->sizes[b].width : o->sizes[b].height);
            breadth += BOX_GAP + (o->across ? o->sizes[b].height : o->sizes[b].width);
        }
    for (const arrow *it = o->arrows; it < o->arrows + o->arrow_count; it++) {
        uint32_t from = o->ranks[it->from], to = o->ranks[it->to];
        double label_depth = o->across ? it->label.width : it->label.height;
        double label_breadth = o->across ? it->label.height : it->label.width;
        /* A label stands half way along its arrow. */
        if (from < rank && rank < to)
            breadth += PASSING_ARROW + (from + to == 2 * rank ? label_breadth : 0);
        if (from + to + 1 == 2 * rank)
            labels = MAX(labels, label_depth);
    }
    return (rank_size){depth + (rank ? CV_ROW_GAP + 2 + labels : 0), breadth};
}

/* The arrow to the least important box of the row that has not moved yet, among those that call
 * nothing if there are any. */
static arrow *choose_to_lower(const outline *o, uint32_t row)
{
    arrow *best = NULL;
    uint64_t best_rank = 0;
    for (arrow *it = o->arrows; it < o->arrows + o->arrow_count; it++) {
        if (o->ranks[it->to] != row || o->ranks[it->from] + 1 != row ||
            it->edge != o->way_in[it->to] || o->scene->edges[it->edge].on_heaviest_path)
            continue;
        bool is_leaf = true;
        for (const arrow *other = o->arrows; other < o->arrows + o->arrow_count; other++)
            is_leaf &= other->from != it->to;
        uint64_t rank = (uint64_t)is_leaf << 32 | it->to;
        if (rank >= best_rank) {
            best_rank = rank;
            best = it;
        }
    }
    return best;
}

/* A page is taller than it is wide, so a row that is too wide hands boxes down to the next. */
static cv_size measure_ranks(outline *o)
{
    rank_size whole = {0, 0};
    o->lowered = 0;
    for (uint32_t rank = 0, count = assign_ranks(o); rank < count; rank++) {
        rank_size size = measure_rank(o, rank);
        arrow *lowered = NULL;
        for (unsigned moved = 0; !o->across && size.breadth > RANK_FILL * o->room.width &&
                                 moved < MOST_LOWERED && (lowered = choose_to_lower(o, rank));
             moved++) {
            lowered->span++;
            o->lowered++;
            count = assign_ranks(o);
            size = measure_rank(o, rank);
        }
        whole.depth += size.depth;
        whole.breadth = MAX(whole.breadth, size.breadth / RANK_FILL);
    }
    return o->across ? (cv_size){whole.depth, whole.breadth}
                     : (cv_size){whole.breadth, whole.depth};
}

static cv_size cell_size(const outline *o)
{
    cv_size cell = {1, 1};
    for (cv_id b = 0; b < o->scene->node_count; b++)
        cell = (cv_size){MAX(cell.width, o->sizes[b].width + 2 * BOX_GAP),
                         MAX(cell.height, o->sizes[b].height + 2 * BOX_GAP)};
    return cell;
}

static unsigned grid_columns(const outline *o)
{
    return (unsigned)MAX(1, o->room.width / cell_size(o).width);
}

static cv_size measure(outline *o, const cv_view *view)
{
    if (!o->scene->grid_columns) {
        join_boxes(o, view);
        return measure_ranks(o);
    }
    double count = 0, columns = grid_columns(o);
    for (cv_id b = 0; b < o->scene->node_count; b++)
        count += o->keep[b];
    cv_size cell = cell_size(o);
    return (cv_size){MIN(count, columns) * cell.width, ceil(count / columns) * cell.height};
}

static double fullness(outline *o, const cv_view *view)
{
    cv_size size = measure(o, view);
    return MAX(size.width / o->room.width, size.height / o->room.height);
}

static bool is_major(const cv_view *view, cv_id box)
{
    const cv_view_node *node = &view->nodes[box];
    return !view->pruning.selective || node->importance >= MAJOR_IMPORTANCE ||
           cv_graph_share(view->graph, view->graph->nodes[node->function].total) >= MAJOR_TOTAL;
}

/* More arrows than a few from one box run in a bundle. */
static bool is_crowded(const outline *o, const cv_view *view, cv_id box)
{
    if (!view->pruning.tidy || o->way_in[box] == CV_NONE)
        return false;
    cv_id caller = nearest_kept(o, o->scene->edges[o->way_in[box]].from);
    unsigned fan = 0;
    for (const arrow *it = o->arrows; it < o->arrows + o->arrow_count; it++)
        fan += it->from == caller && it->edge == o->way_in[it->to] && it->to <= box;
    bool has_room = caller == CV_NONE || o->way_in[caller] == CV_NONE || is_major(view, box);
    return fan > (!view->pruning.selective ? WIDEST_FAN_TO_FILL : has_room ? WIDEST_FAN : WIDE_FAN);
}

static bool is_any_crowded(const outline *o, const cv_view *view)
{
    for (cv_id b = 0; b < o->scene->node_count; b++)
        if (!view->nodes[b].essential && is_crowded(o, view, b))
            return true;
    return false;
}

double cv_scene_plan(const cv_scene *scene, const cv_view *view, cv_direction direction, bool *keep)
{
    g_auto(outline) o = outline_of(scene, direction);
    double full = fullness(&o, view);
    if (full > 1 || o.lowered || is_any_crowded(&o, view)) {
        for (cv_id b = 0; b < scene->node_count; b++)
            o.keep[b] = view->nodes[b].essential || b == 0;
        full = fullness(&o, view);
    }
    unsigned lowered = o.lowered;
    for (cv_id b = 0; b < scene->node_count; b++) {
        if (o.keep[b] || (o.way_in[b] != CV_NONE && nearest_kept(&o, b) == CV_NONE))
            continue;
        o.keep[b] = true;
        double fuller = fullness(&o, view);
        o.keep[b] = fuller <= MAX(full, 1) && !is_crowded(&o, view, b) &&
                    (o.lowered <= lowered || is_major(view, b));
        lowered = o.keep[b] ? o.lowered : lowered;
        full = o.keep[b] ? fuller : full;
    }
    memcpy(keep, o.keep, scene->node_count);
    return full;
}

double cv_scene_fullness(const cv_scene *scene)
{
    g_auto(outline) o = outline_of(scene, scene->direction);
    return fullness(&o, NULL);
}

cv_size cv_scene_stagger(cv_scene *scene, double part)
{
    g_auto(outline) o = outline_of(scene, scene->direction);
    o.room.width *= part;
    if (scene->grid_columns)
        scene->grid_columns = grid_columns(&o);
    cv_size size = measure(&o, NULL);
    for (const arrow *it = o.arrows; it < o.arrows + o.arrow_count; it++)
        scene->edges[it->edge].span = o.ranks[it->to] - o.ranks[it->from];
    return size;
}
