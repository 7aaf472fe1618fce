#include "arrows.h"

#include <math.h>

/* In points. */
#define BOX_CLEARANCE 5.0
#define ARROW_CLEARANCE 6.0
#define LONGEST_BUNDLE 30.0
#define LABEL_CLEARANCE 1.0
#define LABEL_OFFSET 2.5 /* from its arrow */
#define LABEL_REACH 7.0
#define CORNER 9.0
#define LONG_ARROW 200.0
#define TANGLE 400.0 /* the detour that is as bad as a crossing */
/* In radians. */
#define SLIGHT_TURN 0.25
#define WIDE_TURN 1.3

static bool are_opposite(const cv_arrow *a, const cv_arrow *b)
{
    return a->from == b->to && a->to == b->from;
}

static bool run_together(const cv_arrow *a, const cv_arrow *b)
{
    double most = are_opposite(a, b) ? 0.2 * MIN(a->curve.length, b->curve.length) : LONGEST_BUNDLE;
    return cv_curve_beside(&a->curve, &b->curve, ARROW_CLEARANCE) > most;
}

/* An arrow that starts at another's head seems to go on from it, or to have two heads. */
static bool touches_head(const cv_arrow *a, const cv_arrow *b)
{
    cv_rectangle head = {cv_curve_at(&b->curve, b->curve.length - b->head_length / 2), 0, 0};
    double near = ARROW_CLEARANCE + (a->width + b->width) / 2;
    return cv_curve_gap(&a->curve, head, near) < near;
}

/* How far it strays outside the rectangle that holds both of its boxes. */
static double overshoot(const cv_diagram *diagram, const cv_arrow *arrow)
{
    cv_rectangle a = diagram->boxes[arrow->from], b = diagram->boxes[arrow->to];
    cv_rectangle both = {cv_between(a.middle, b.middle, 0.5),
                         fabs(a.middle.x - b.middle.x) + (a.width + b.width) / 2,
                         fabs(a.middle.y - b.middle.y) + (a.height + b.height) / 2 - CORNER};
    double most = 0;
    for (unsigned i = 0; i < arrow->curve.count; i++)
        most = MAX(most, cv_rectangle_gap(both, (cv_rectangle){arrow->curve.points[i], 0, 0}));
    return most;
}

/* How hard it is to follow, if it were to take the place of `old`. Counting stops at `most`. */
static double cost_of(const cv_diagram *diagram, const cv_arrow *arrow, const cv_arrow *old,
                      double most)
{
    double cost = arrow->curve.length + 10 * overshoot(diagram, arrow);
    for (cv_id a = 0; a < diagram->arrow_count && cost < most; a++) {
        const cv_arrow *other = &diagram->arrows[a];
        if (other == old ||
            !cv_rectangles_near(arrow->curve.bounds, other->curve.bounds, 2 * ARROW_CLEARANCE))
            continue;
        cost +=
            TANGLE * (cv_curves_cross(&arrow->curve, &other->curve) + run_together(arrow, other));
        cost += TANGLE / 5 * (touches_head(arrow, other) || touches_head(other, arrow));
    }
    if (cost >= most)
        return cost;
    cv_turning turning = cv_curve_turning(&arrow->curve);
    return cost + 15 * turning.more + 150 * turning.less;
}

/* Where the line from a point in a box towards `aim` leaves its rounded outline. */
static cv_point leave_box(cv_rectangle box, cv_point inside, cv_point aim, double margin)
{
    double radius = MIN(CORNER, MIN(box.width, box.height) / 3);
    cv_rectangle core = {box.middle, box.width - 2 * radius, box.height - 2 * radius};
    for (int i = 0; i < 11; i++) {
        cv_point middle = cv_between(inside, aim, 0.5);
        bool is_in = cv_rectangle_gap(core, (cv_rectangle){middle, 0, 0}) < radius + margin;
        *(is_in ? &inside : &aim) = middle;
    }
    return aim;
}

static bool is_clear(const cv_diagram *diagram, const cv_arrow *arrow)
{
    cv_rectangle span = arrow->curve.bounds, all = diagram->bounds;
    if (fabs(span.middle.x - all.middle.x) > (all.width - span.width) / 2 ||
        fabs(span.middle.y - all.middle.y) > (all.height - span.height) / 2)
        return false;
    for (cv_id b = 0; b < diagram->box_count; b++)
        if (b != arrow->from && b != arrow->to &&
            cv_curve_gap(&arrow->curve, diagram->boxes[b], BOX_CLEARANCE) < BOX_CLEARANCE)
            return false;
    /* It must not graze its own boxes. */
    cv_rectangle early = {cv_curve_at(&arrow->curve, 12), 0, 0};
    cv_rectangle late = {cv_curve_at(&arrow->curve, arrow->curve.length - 12), 0, 0};
    return arrow->curve.length > 2 * arrow->head_length &&
           cv_rectangle_gap(early, diagram->boxes[arrow->from]) > 3 &&
           cv_rectangle_gap(late, diagram->boxes[arrow->to]) > 3;
}

/* A point in a box, `part` of the way from its middle to the spot nearest to `aim`. */
static cv_point anchor(cv_rectangle box, cv_point aim, double part)
{
    double x = MAX(box.width / 2 - CORNER, 0), y = MAX(box.height / 2 - CORNER, 0);
    cv_point nearest = {CLAMP(aim.x, box.middle.x - x, box.middle.x + x),
                        CLAMP(aim.y, box.middle.y - y, box.middle.y + y)};
    return cv_between(box.middle, nearest, part);
}

/* Point number `i`, from 0 to 8, of a grid that fills a box. */
static cv_point port(cv_rectangle box, int i)
{
    int column = i % 3 - 1, row = i / 3 - 1;
    cv_point aim = {box.middle.x + column * box.width, box.middle.y + row * box.height};
    return anchor(box, aim, 1);
}

/* One even curve, which is drawn to one side by `bow` times its length. */
static cv_arrow redraw(const cv_diagram *diagram, cv_arrow arrow, cv_point start, cv_point tip,
                       double bow)
{
    cv_rectangle from = diagram->boxes[arrow.from], to = diagram->boxes[arrow.to];
    cv_point pull = cv_between(start, tip, 0.5);
    pull = (cv_point){pull.x - bow * (tip.y - start.y), pull.y + bow * (tip.x - start.x)};
    cv_point first = leave_box(from, start, bow != 0 ? pull : tip, 0);
    tip = leave_box(to, tip, bow != 0 ? pull : start, 1.4 * arrow.width);
    if (bow == 0)
        pull = cv_between(first, tip, 0.5);
    cv_point last = cv_between(tip, pull, arrow.head_length / MAX(cv_distance(tip, pull), 1));
    cv_point controls[] = {first, cv_between(first, pull, 2.0 / 3), cv_between(last, pull, 2.0 / 3),
                           last};
    memcpy(arrow.controls, controls, sizeof controls);
    arrow.curve = cv_curve_from(controls, G_N_ELEMENTS(controls), tip);
    arrow.is_redrawn = true;
    return arrow;
}

/* Takes the best curve between two points in its boxes, if that costs less than `least`. */
static void try_curves(const cv_diagram *diagram, cv_arrow *arrow, cv_point start, cv_point tip,
                       double *least)
{
    static const double bows[] = {0, 0.12, -0.12, 0.25, -0.25, 0.4, -0.4};
    for (size_t b = 0; b < G_N_ELEMENTS(bows); b++) {
        cv_arrow tried = redraw(diagram, *arrow, start, tip, bows[b]);
        if (tried.curve.length >= *least || !is_clear(diagram, &tried))
            continue;
        double cost = cost_of(diagram, &tried, arrow, *least);
        if (cost < *least) {
            *least = cost - 10;
            *arrow = tried;
        }
    }
}

static void straighten(const cv_diagram *diagram, cv_arrow *arrow)
{
    /* Graphviz's own route stays unless another is clearly better. */
    double least = cost_of(diagram, arrow, arrow, INFINITY) - 25;
    if (arrow->from == arrow->to || least < arrow->curve.length - 10)
        return;
    cv_rectangle from = diagram->boxes[arrow->from], to = diagram->boxes[arrow->to];
    for (int i = 0; i <= 2; i++)
        try_curves(diagram, arrow, anchor(from, to.middle, i / 2.0),
                   anchor(to, from.middle, i / 2.0), &least);
    /* Only a tangle is worth a longer search, which takes the corners and the middles. */
    for (int i = 0; i < 25 && least > arrow->curve.length + TANGLE / 2; i++)
        try_curves(diagram, arrow, port(from, i / 5 * 2), port(to, i % 5 * 2), &least);
}

/* The gap between a label at this place and all but its own arrow, as far as that matters. It is
 * negative if the label cannot stand there. */
static double room_for_label(const cv_diagram *diagram, const cv_arrow *arrow, cv_rectangle label)
{
    cv_rectangle all = diagram->bounds;
    double own = cv_curve_gap(&arrow->curve, label, LABEL_REACH), room = LABEL_REACH;
    if (own < 0.5 + arrow->width / 2 || own > LABEL_OFFSET + 2 + arrow->width / 2 ||
        fabs(label.middle.x - all.middle.x) > (all.width - label.width) / 2 ||
        fabs(label.middle.y - all.middle.y) > (all.height - label.height) / 2)
        return -1;
    for (cv_id b = 0; b < diagram->box_count; b++)
        room = fmin(room, 1.5 * cv_rectangle_gap(label, diagram->boxes[b]));
    for (const cv_arrow *other = diagram->arrows; other < diagram->arrows + diagram->arrow_count;
         other++) {
        cv_point head = cv_curve_at(&other->curve, other->curve.length - other->head_length);
        double head_size = 4 + other->width;
        room = fmin(room, 4 * cv_rectangle_gap(label, (cv_rectangle){head, head_size, head_size}));
        if (other == arrow)
            continue;
        room = fmin(room, cv_curve_gap(&other->curve, label, 2 * LABEL_REACH) - other->width / 2);
        if (other->label.width > 0)
            room = fmin(room, cv_rectangle_gap(label, other->label));
    }
    return room < LABEL_CLEARANCE ? -1 : room;
}

static cv_rectangle label_beside(const cv_arrow *arrow, double along, int side)
{
    cv_point before = cv_curve_at(&arrow->curve, along - 2);
    cv_point after = cv_curve_at(&arrow->curve, along + 2), at = cv_between(before, after, 0.5);
    double length = MAX(cv_distance(before, after), 0.1);
    cv_point out = {side * (before.y - after.y) / length, side * (after.x - before.x) / length};
    cv_rectangle label = arrow->label;
    double offset =
        (fabs(out.x) * label.width + fabs(out.y) * label.height + arrow->width) / 2 + LABEL_OFFSET;
    label.middle = (cv_point){at.x + offset * out.x, at.y + offset * out.y};
    return label;
}

/* Returns whether it can be read. Places are tried from the middle of the arrow outwards. */
static bool place_label(const cv_diagram *diagram, cv_arrow *arrow)
{
    if (arrow->label.width == 0)
        return true;
    double most = room_for_label(diagram, arrow, arrow->label);
    for (int i = 0; i < 30 && most < LABEL_REACH; i++) {
        int step = (i / 2 + 1) / 2;
        double part = 0.5 + 0.06 * (i / 2 % 2 ? step : -step);
        cv_rectangle label = label_beside(arrow, part * arrow->curve.length, i % 2 ? -1 : 1);
        double room = room_for_label(diagram, arrow, label);
        if (room > most) {
            most = room;
            arrow->label = label;
        }
    }
    return most >= 0;
}

static bool winds(const cv_arrow *arrow)
{
    cv_turning turning = cv_curve_turning(&arrow->curve);
    return arrow->from != arrow->to &&
           (turning.less > 2 * SLIGHT_TURN || arrow->curve.length > 2 * LONG_ARROW ||
            (turning.more > WIDE_TURN && arrow->curve.length > LONG_ARROW));
}

void cv_diagram_tidy(cv_diagram *diagram, cv_layout_result *layout)
{
    cv_arrow *arrows = diagram->arrows;
    for (cv_id a = diagram->arrow_count; a-- > 0;)
        straighten(diagram, &arrows[a]);
    /* A label may at first be in the way of one that moves later. */
    for (cv_id a = 0; a < diagram->arrow_count; a++)
        place_label(diagram, &arrows[a]);
    for (cv_id a = 0; a < diagram->arrow_count; a++) {
        layout->flaws[a].is_awkward = winds(&arrows[a]);
        layout->flaws[a].is_unclear = !place_label(diagram, &arrows[a]);
        for (cv_id b = 0; b < a; b++) {
            if (cv_curves_cross(&arrows[a].curve, &arrows[b].curve)) {
                layout->crossings++;
                layout->flaws[a].crosses = layout->flaws[b].crosses = true;
            }
            if (!run_together(&arrows[a], &arrows[b]))
                continue;
            layout->flaws[a].is_awkward = layout->flaws[b].is_awkward = true;
            layout->flaws[a].is_unclear |= are_opposite(&arrows[a], &arrows[b]);
        }
    }
}
