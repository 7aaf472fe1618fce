/* Which way the picture runs. DOT is written without a layout, so this rests on estimates. */
#include "output/scene/builder.h"

#include <stdlib.h>

/* Without a page, a picture is meant for a screen. */
#define USUAL_ASPECT 1.25
/* In points. */
#define ROOMY_ROW_GAP 26.0
#define WIDEST_COLUMN 140.0
enum { GRID_COLUMNS = 5, WIDE_FAN = 5, MOST_PASSES = 12 };

/* The tree of primary arrows. */
typedef struct {
    cv_id *way_in;    /* by box: an arrow, or CV_NONE for a root */
    uint32_t *ranks;  /* by box: its row or column */
    bool *is_forward; /* by arrow: it is primary, or in no cycle */
} skeleton;

static void measure_tree(const cv_scene *scene, const skeleton *tree)
{
    g_autofree cv_id *path = g_new(cv_id, scene->node_count + 1);
    memset(tree->ranks, 0, scene->node_count * sizeof(uint32_t));
    for (cv_id b = 0; b < scene->node_count; b++) {
        uint32_t length = 0;
        for (cv_id at = b; tree->way_in[at] != CV_NONE && !tree->ranks[at];
             at = scene->edges[tree->way_in[at]].from)
            path[length++] = at;
        while (length--) {
            const cv_scene_edge *drawn = &scene->edges[tree->way_in[path[length]]];
            tree->ranks[path[length]] = tree->ranks[drawn->from] + drawn->span;
        }
    }
}

/* A lesser caller also pushes its callee onwards. */
static void measure_ranks(const cv_scene *scene, const skeleton *tree)
{
    measure_tree(scene, tree);
    bool changed = true;
    for (unsigned pass = 0; changed && pass < MOST_PASSES; pass++) {
        changed = false;
        for (cv_id a = 0; a < scene->edge_count; a++) {
            const cv_scene_edge *drawn = &scene->edges[a];
            uint32_t rank = tree->ranks[drawn->from] + drawn->span;
            if (tree->is_forward[a] && tree->ranks[drawn->to] < rank && rank < scene->node_count) {
                tree->ranks[drawn->to] = rank;
                changed = true;
            }
        }
    }
}

static cv_size estimate(const cv_scene *scene, const skeleton *tree, bool across)
{
    g_autofree cv_size *ranks =
        g_new0(cv_size, scene->node_count + 1); /* along the flow, and across it */
    for (cv_id b = 0; b < scene->node_count; b++) {
        cv_size drawn = cv_scene_node_size(&scene->nodes[b]), *rank = &ranks[tree->ranks[b]];
        rank->width = MAX(rank->width, across ? drawn.width + 65 : drawn.height + 40);
        rank->height += across ? drawn.height + 12 : drawn.width + 15;
    }
    double along = 0, widest = 0;
    for (cv_id rank = 0; rank < scene->node_count; rank++) {
        along += ranks[rank].width;
        widest = MAX(widest, ranks[rank].height);
    }
    /* Ranks are never packed tight. */
    return across ? (cv_size){along, 1.25 * widest} : (cv_size){1.25 * widest, along};
}

/* A column is as wide as its widest box anyway, and arrows run straighter to boxes that line up. */
static void even_out_columns(cv_scene *scene, const skeleton *tree)
{
    g_autofree double *widths = g_new0(double, scene->node_count + 1);
    for (cv_id b = 0; b < scene->node_count; b++)
        widths[tree->ranks[b]] =
            MAX(widths[tree->ranks[b]], cv_scene_node_size(&scene->nodes[b]).width);
    for (cv_id b = 0; b < scene->node_count; b++)
        scene->nodes[b].least_width = MIN(widths[tree->ranks[b]], WIDEST_COLUMN);
}

/* Many arrows from one box need a wider gap between columns to fan out in. */
static double column_gap(const cv_scene *scene, const skeleton *tree, double width)
{
    g_autofree uint32_t *fans = g_new0(uint32_t, scene->node_count + 1);
    uint32_t widest_fan = 0, gaps = 1;
    for (cv_id a = 0; a < scene->edge_count; a++) {
        fans[scene->edges[a].from]++;
        widest_fan = MAX(widest_fan, fans[scene->edges[a].from]);
        gaps = MAX(gaps, tree->ranks[scene->edges[a].to]);
    }
    if (scene->page_width == 0)
        return MIN(CLAMP(4.0 * widest_fan, 24, 100), MAX(24, 300.0 / gaps));
    double spare = 0.8 * (cv_scene_room(scene).width - width);
    return CV_ROW_GAP + CLAMP(spare / gaps, 0, 9.0 * widest_fan);
}

static int compare_seats(const void *left, const void *right, void *data)
{
    const int *seats = data;
    cv_id a = *(const cv_id *)left, b = *(const cv_id *)right;
    return seats[a] != seats[b] ? seats[a] - seats[b] : (a > b) - (a < b);
}

/* The heaviest arrow runs straight, so a wide fan opens to both sides only if that one is in the
 * middle. Arrows come heaviest first, and are seated left and right in turn. */
static void order_nodes(cv_scene *scene, const skeleton *tree)
{
    g_autofree int *fans = g_new0(int, scene->node_count + 1);
    g_autofree int *seated = g_new0(int, scene->node_count + 1);
    g_autofree int *seats = g_new0(int, scene->node_count + 1);
    const cv_scene_edge *end = scene->edges + scene->edge_count;
    for (const cv_scene_edge *drawn = scene->edges; drawn < end; drawn++)
        fans[drawn->from] +=
            drawn->primary && scene->nodes[drawn->from].on_heaviest_path && !scene->theme->classic;
    for (const cv_scene_edge *drawn = scene->edges; drawn < end; drawn++)
        if (drawn->primary && fans[drawn->from] >= WIDE_FAN) {
            int turn = seated[drawn->from]++;
            seats[drawn->to] = turn % 2 ? -turn : turn;
        }
    scene->node_order = g_new(cv_id, scene->node_count + 1);
    for (cv_id b = 0; b < scene->node_count; b++) {
        scene->node_order[b] = b;
        /* Graphviz turns the arrows of a cycle round as it meets them, so it must start at a root.
         */
        if (tree->way_in[b] == CV_NONE)
            seats[b] = -(int)scene->node_count;
    }
    qsort_r(scene->node_order, scene->node_count, sizeof(cv_id), compare_seats, seats);
}

/* A box between two equal pulls may stop anywhere, even inside a neighbour's fan. */
static void pull_towards_callees(cv_scene *scene, const skeleton *tree)
{
    for (cv_scene_edge *drawn = scene->edges; drawn < scene->edges + scene->edge_count; drawn++)
        if (drawn->primary && !drawn->on_heaviest_path &&
            !scene->nodes[drawn->from].on_heaviest_path && tree->way_in[drawn->from] != CV_NONE)
            drawn->weight += 2;
}

double cv_scene_shape(cv_scene_builder *builder)
{
    cv_scene *scene = builder->scene;
    g_autofree cv_id *way_in = g_new(cv_id, scene->node_count + 1);
    g_autofree uint32_t *ranks = g_new(uint32_t, scene->node_count + 1);
    g_autofree bool *is_forward = g_new(bool, scene->edge_count + 1);
    skeleton tree = {way_in, ranks, is_forward};
    memset(way_in, 0xFF, scene->node_count * sizeof *way_in);
    for (cv_id a = 0; a < scene->edge_count; a++) {
        cv_scene_edge *drawn = &scene->edges[a];
        cv_id cycle = builder->graph->nodes[scene->nodes[drawn->from].function].cycle;
        is_forward[a] = drawn->from != drawn->to &&
                        (drawn->primary || cycle == CV_NONE ||
                         cycle != builder->graph->nodes[scene->nodes[drawn->to].function].cycle);
        drawn->span = 1;
        if (drawn->primary)
            way_in[drawn->to] = a;
    }
    measure_ranks(scene, &tree);
    order_nodes(scene, &tree);
    if (!builder->theme->classic)
        pull_towards_callees(scene, &tree);
    cv_size down = estimate(scene, &tree, false), across = estimate(scene, &tree, true);
    scene->direction = builder->appearance->direction;
    if (scene->direction == CV_DIRECTION_AUTO) {
        bool is_better_across = MAX(across.width / USUAL_ASPECT, across.height) <=
                                MAX(down.width / USUAL_ASPECT, down.height);
        scene->direction = is_better_across && !builder->theme->classic && scene->edge_count
                               ? CV_DIRECTION_ACROSS
                               : CV_DIRECTION_DOWN;
    }
    bool is_across = scene->direction == CV_DIRECTION_ACROSS;
    scene->node_gap = is_across ? 8 : 10;
    bool has_page = scene->page_width > 0;
    scene->rank_gap = has_page ? CV_ROW_GAP : ROOMY_ROW_GAP;
    if (!scene->edge_count && scene->node_count > 1 && !builder->theme->classic) {
        scene->grid_columns = MAX(GRID_COLUMNS, (unsigned)sqrt(scene->node_count / 2.0));
        if (has_page)
            return cv_scene_stagger(scene, 1).width;
        return down.width * MIN(1, (double)scene->grid_columns / scene->node_count);
    }
    double width = has_page    ? cv_scene_stagger(scene, 1).width
                   : is_across ? across.width
                               : down.width;
    if (is_across && !builder->theme->classic) {
        even_out_columns(scene, &tree);
        scene->rank_gap = column_gap(scene, &tree, width);
    }
    return width;
}
