#include "output/fit.h"

#include <math.h>

/* An arrow with this share of the whole is worth a detour or a crossing. */
#define WEIGHTY_EDGE 0.1
#define NARROW_ROWS 0.8 /* of the page */
/* In points. */
#define TIGHT_GAP 12.0
#define EXTRA_GAP 14.0
enum { MOST_ROUNDS = 6, MOST_CROSSINGS = 2, MANY_LAYOUTS = 24 };

void cv_drawing_update(cv_drawing *drawing)
{
    cv_scene_destroy(drawing->scene);
    drawing->scene =
        cv_scene_create(drawing->report, drawing->view, drawing->lines, &drawing->appearance);
}

static void narrow(cv_drawing *drawing, const bool *keep)
{
    g_autoptr(cv_view) old = drawing->view;
    drawing->view = cv_view_narrow(old, keep);
    cv_drawing_update(drawing);
}

typedef struct {
    cv_direction direction;
    double fullness, loss; /* the latter is the importance of the boxes left out */
    bool is_whole;
} plan;

static plan make_plan(const cv_drawing *drawing, cv_direction direction, bool *keep)
{
    const cv_view *view = drawing->view;
    plan made = {direction, cv_scene_plan(drawing->scene, view, direction, keep), 0, true};
    for (cv_id n = 0; n < view->node_count; n++) {
        made.loss += keep[n] ? 0 : view->nodes[n].importance;
        made.is_whole &= keep[n];
    }
    return made;
}

static bool is_better_plan(plan a, plan b)
{
    if (MAX(a.fullness, b.fullness) > 1 || (float)a.loss == (float)b.loss)
        return a.fullness < b.fullness;
    return a.loss < b.loss;
}

/* Returns false if no lesser edge is lighter than `limit`, or the user chose the edges. */
static bool omit_lightest_edge(cv_drawing *drawing, double limit)
{
    cv_view *view = drawing->view;
    for (cv_id e = view->edge_count; view->pruning.tidy && e-- > 0;)
        if (view->edges[e].lesser && view->edges[e].share < limit) {
            cv_view_omit_edge(view, e);
            cv_drawing_update(drawing);
            return true;
        }
    return false;
}

void cv_fit_by_estimate(cv_drawing *drawing)
{
    cv_direction asked = drawing->appearance.direction;
    drawing->may_turn = !asked;
    g_autofree bool *keep = g_new(bool, drawing->view->node_count + 1);
    g_autofree bool *keep_across = g_new(bool, drawing->view->node_count + 1);
    /* Leaving boxes out changes the arrows and labels of the rest, so the plan is made again. */
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        plan best = make_plan(drawing, asked ? asked : CV_DIRECTION_DOWN, keep);
        if (!asked && drawing->scene->edge_count) {
            plan across = make_plan(drawing, CV_DIRECTION_ACROSS, keep_across);
            if (is_better_plan(across, best)) {
                best = across;
                memcpy(keep, keep_across, drawing->view->node_count);
            }
        }
        drawing->appearance.direction = best.direction;
        if (best.is_whole)
            break;
        narrow(drawing, keep);
    }
    if (drawing->scene->direction != drawing->appearance.direction)
        cv_drawing_update(drawing);
    while (cv_scene_fullness(drawing->scene) > 1 && omit_lightest_edge(drawing, WEIGHTY_EDGE))
        continue;
}

/* Ways to lay the same boxes and arrows out differently. */
enum { SQUEEZED = 1, TIGHT = 2, ROOMY = 4, TURNED = 8, REVERSED = 16, STAGGERED = 32 };

typedef struct {
    unsigned manner;
    cv_layout_result result;
    double wide, tall; /* as parts of the page, with the smallest text just legible */
} layout;

typedef struct {
    cv_drawing *drawing;
    cv_renderer *renderer;
    cv_direction direction; /* unless it is turned */
    layout best;
    bool is_laid_out; /* the scene and the renderer are as `best` has them */
    unsigned tried;   /* manners */
    unsigned layouts;
    GError *error;
} fitting;

/* Graphviz untangles arrows from the order in which it is given the boxes. Roots must stay first.
 */
static void reverse_callees(cv_scene *scene)
{
    uint32_t roots = scene->node_count;
    for (cv_id a = 0; a < scene->edge_count; a++)
        roots -= scene->edges[a].primary;
    for (uint32_t first = roots, end = scene->node_count; first + 1 < end; first++, end--) {
        cv_id box = scene->node_order[first];
        scene->node_order[first] = scene->node_order[end - 1];
        scene->node_order[end - 1] = box;
    }
}

static void draw_in_manner(const fitting *fit, unsigned manner)
{
    bool is_across = (fit->direction == CV_DIRECTION_ACROSS) != ((manner & TURNED) != 0);
    fit->drawing->appearance.direction = is_across ? CV_DIRECTION_ACROSS : CV_DIRECTION_DOWN;
    cv_drawing_update(fit->drawing);
    cv_scene *scene = fit->drawing->scene;
    scene->squeezed = manner & SQUEEZED;
    if (manner & REVERSED)
        reverse_callees(scene);
    if (manner & STAGGERED)
        cv_scene_stagger(scene, NARROW_ROWS);
    if (manner & TIGHT)
        scene->rank_gap = TIGHT_GAP;
    if (manner & ROOMY) {
        scene->rank_gap += EXTRA_GAP;
        scene->node_gap += EXTRA_GAP;
    }
}

static layout lay_out(fitting *fit, unsigned manner)
{
    draw_in_manner(fit, manner);
    const cv_scene *scene = fit->drawing->scene;
    g_autoptr(GString) dot = g_string_new(NULL);
    cv_write_dot(dot, scene);
    layout made = {.manner = manner};
    fit->layouts++;
    if (!fit->error)
        cv_renderer_lay_out(fit->renderer, (cv_text){dot->str, dot->len}, !scene->theme->classic,
                            &made.result, &fit->error);
    /* DOT rounds the page down to hundredths of an inch, and SVG the scale to hundredths. */
    double scale = CV_LEGIBLE_SIZE / scene->smallest_text + 0.005;
    made.wide = scale * made.result.extent.width / (scene->page_width - 1);
    made.tall = scale * made.result.extent.height / (scene->page_height - 1);
    return made;
}

static double overflow(const layout *made)
{
    return MAX(MAX(made->wide, made->tall) - 1, 0);
}

static unsigned count_faults(const layout *made)
{
    unsigned count = MAX(made->result.crossings, MOST_CROSSINGS) - MOST_CROSSINGS;
    for (size_t a = 0; a < CV_MOST_TIDIED_ARROWS; a++)
        count += made->result.flaws[a].is_unclear;
    return count;
}

static unsigned count_blemishes(const layout *made)
{
    unsigned count = made->result.crossings;
    for (size_t a = 0; a < CV_MOST_TIDIED_ARROWS; a++)
        count += made->result.flaws[a].is_awkward;
    return count;
}

static bool is_better_layout(const layout *a, const layout *b)
{
    if (overflow(a) != overflow(b))
        return overflow(a) < overflow(b);
    if (count_faults(a) != count_faults(b))
        return count_faults(a) < count_faults(b);
    return count_blemishes(a) < count_blemishes(b);
}

/* Returns whether it helped. It is not tried again until the picture changes. */
static bool try_manner(fitting *fit, unsigned manner)
{
    if (fit->tried & manner)
        return false;
    fit->tried |= manner;
    unsigned whole = manner == TURNED ? manner : fit->best.manner ^ manner;
    fit->is_laid_out = false;
    if (manner == TURNED) {
        draw_in_manner(fit, whole);
        if (cv_scene_fullness(fit->drawing->scene) > 1)
            return false;
    }
    layout made = lay_out(fit, whole);
    fit->is_laid_out = is_better_layout(&made, &fit->best);
    if (fit->is_laid_out)
        fit->best = made;
    if (manner == SQUEEZED)
        fit->tried &= ~(unsigned)REVERSED;
    return fit->is_laid_out;
}

static bool try_manners(fitting *fit)
{
    const layout *best = &fit->best;
    bool is_across = (fit->direction == CV_DIRECTION_ACROSS) != ((best->manner & TURNED) != 0);
    double breadth = is_across ? best->tall : best->wide,
           depth = is_across ? best->wide : best->tall;
    if (!fit->drawing->scene->edge_count)
        return false;
    if (breadth > 1 && (try_manner(fit, SQUEEZED) || (!is_across && try_manner(fit, STAGGERED))))
        return true;
    return (depth > 1 && try_manner(fit, TIGHT)) ||
           (overflow(best) == 0 && try_manner(fit, ROOMY)) || try_manner(fit, REVERSED) ||
           (fit->drawing->may_turn && try_manner(fit, TURNED));
}

/* A lesser arrow may have pushed its box so far along that the box's own way in has to wind. */
static bool has_awkward_way_in(const fitting *fit, cv_id box)
{
    const cv_scene *scene = fit->drawing->scene;
    for (cv_id a = 0; a < MIN(scene->edge_count, CV_MOST_TIDIED_ARROWS); a++)
        if (scene->edges[a].primary && scene->edges[a].to == box)
            return fit->best.result.flaws[a].is_awkward && scene->edges[a].span > 1;
    return false;
}

/* Leaves out the light arrows that make any trouble; or else one weighty one that makes much. */
static bool omit_flawed_edges(const fitting *fit, bool weighty)
{
    const cv_scene *scene = fit->drawing->scene;
    const cv_layout_result *result = &fit->best.result;
    cv_view *view = fit->drawing->view;
    uint32_t before = view->edge_count;
    for (cv_id a = MIN(scene->edge_count, CV_MOST_TIDIED_ARROWS); view->pruning.tidy && a-- > 0;) {
        cv_arrow_flaws flaws = result->flaws[a];
        const cv_view_edge *edge = &view->edges[scene->edges[a].in_view];
        bool is_bad = flaws.is_unclear || (flaws.crosses && result->crossings > MOST_CROSSINGS);
        bool is_in_the_way = flaws.crosses || has_awkward_way_in(fit, edge->to);
        bool is_dispensable = ((is_bad || flaws.is_awkward) && edge->share < WEIGHTY_EDGE) ||
                              (is_in_the_way && edge->share < WEIGHTY_EDGE / 2);
        if (edge->lesser && (weighty ? is_bad && view->edge_count == before : is_dispensable))
            cv_view_omit_edge(view, scene->edges[a].in_view);
    }
    return view->edge_count < before;
}

static bool drop_least_nodes(const fitting *fit)
{
    const cv_view *view = fit->drawing->view;
    g_autofree bool *keep = memset(g_new(bool, view->node_count + 1), true, view->node_count);
    uint32_t count = view->node_count;
    double wanted =
        view->pruning.selective ? count - 1 : ceil(count / (1 + overflow(&fit->best) / 2)) - 1;
    while (count > MAX(wanted, 1) && !view->nodes[count - 1].essential)
        keep[--count] = false;
    if (count == view->node_count)
        return false;
    narrow(fit->drawing, keep);
    while (cv_scene_fullness(fit->drawing->scene) > 1 &&
           omit_lightest_edge(fit->drawing, WEIGHTY_EDGE))
        continue;
    return true;
}

/* Gives up the least that may help. Returns false if nothing is left that would. */
static bool show_less(const fitting *fit)
{
    if (overflow(&fit->best) == 0)
        return omit_flawed_edges(fit, true) ||
               (fit->drawing->view->pruning.selective &&
                (omit_lightest_edge(fit->drawing, WEIGHTY_EDGE) || drop_least_nodes(fit)));
    return omit_lightest_edge(fit->drawing, WEIGHTY_EDGE) || drop_least_nodes(fit) ||
           omit_lightest_edge(fit->drawing, INFINITY);
}

bool cv_fit_by_layout(cv_drawing *drawing, cv_renderer *renderer, double *text_size, GError **error)
{
    fitting fit = {drawing, renderer, drawing->scene->direction, .is_laid_out = true};
    fit.best = lay_out(&fit, 0);
    if (count_faults(&fit.best) || count_blemishes(&fit.best))
        try_manner(&fit, REVERSED);
    while (!fit.error) {
        if (!omit_flawed_edges(&fit, false)) {
            if (overflow(&fit.best) == 0 && !count_faults(&fit.best))
                break;
            if (try_manners(&fit))
                continue;
            if (!show_less(&fit))
                break;
            fit.tried = fit.layouts < MANY_LAYOUTS ? 0 : fit.tried;
        }
        fit.best = lay_out(&fit, fit.best.manner);
        fit.is_laid_out = true;
    }
    if (!fit.is_laid_out)
        fit.best = lay_out(&fit, fit.best.manner);
    *text_size = CV_LEGIBLE_SIZE / (1 + overflow(&fit.best));
    if (fit.error)
        g_propagate_error(error, fit.error);
    return !fit.error;
}
