#include "curve.h"

/* Curves are searched in steps of this length. */
#define STEP 2.0

static cv_rectangle spanned_by(cv_point a, cv_point b)
{
    return (cv_rectangle){cv_between(a, b, 0.5), fabs(b.x - a.x), fabs(b.y - a.y)};
}

static cv_point on_bezier(const cv_point *c, double t)
{
    cv_point middle = cv_between(c[1], c[2], t);
    return cv_between(cv_between(cv_between(c[0], c[1], t), middle, t),
                      cv_between(middle, cv_between(c[2], c[3], t), t), t);
}

cv_curve cv_curve_from(const cv_point *controls, size_t count, cv_point tip)
{
    size_t parts = count / 3;
    cv_curve curve = {.count = (unsigned)MIN(8 * parts + 10, CV_MOST_CURVE_POINTS)};
    for (unsigned i = 0; i + 1 < curve.count; i++) {
        double along = (double)(i * parts) / (curve.count - 2);
        size_t part = MIN((size_t)along, parts - 1);
        curve.points[i] = on_bezier(controls + 3 * part, along - (double)part);
    }
    curve.points[curve.count - 1] = tip;
    cv_point low = tip, high = tip;
    for (const cv_point *at = curve.points; at + 1 < curve.points + curve.count; at++) {
        low = (cv_point){MIN(low.x, at->x), MIN(low.y, at->y)};
        high = (cv_point){MAX(high.x, at->x), MAX(high.y, at->y)};
        curve.length += cv_distance(at[0], at[1]);
    }
    curve.bounds = spanned_by(low, high);
    return curve;
}

cv_point cv_curve_at(const cv_curve *curve, double length)
{
    for (const cv_point *at = curve->points; at + 1 < curve->points + curve->count; at++) {
        double piece = cv_distance(at[0], at[1]);
        if (length < piece)
            return cv_between(at[0], at[1], MAX(length, 0) / MAX(piece, 1e-9));
        length -= piece;
    }
    return curve->points[curve->count - 1];
}

double cv_curve_gap(const cv_curve *curve, cv_rectangle rectangle, double most)
{
    if (!cv_rectangles_near(curve->bounds, rectangle, most))
        return most;
    for (const cv_point *at = curve->points; at + 1 < curve->points + curve->count; at++) {
        if (!cv_rectangles_near(spanned_by(at[0], at[1]), rectangle, most))
            continue;
        unsigned steps = 1 + (unsigned)(cv_distance(at[0], at[1]) / STEP);
        for (unsigned i = 0; i <= steps; i++) {
            cv_rectangle spot = {cv_between(at[0], at[1], (double)i / steps), 0, 0};
            double gap = cv_rectangle_gap(spot, rectangle);
            most = MIN(most, gap);
        }
    }
    return most;
}

static bool is_left_of(const cv_point *piece, cv_point point)
{
    return (piece[1].x - piece[0].x) * (point.y - piece[0].y) >
           (piece[1].y - piece[0].y) * (point.x - piece[0].x);
}

bool cv_curves_cross(const cv_curve *a, const cv_curve *b)
{
    if (!cv_rectangles_near(a->bounds, b->bounds, 0))
        return false;
    for (const cv_point *p = a->points; p + 1 < a->points + a->count; p++)
        for (const cv_point *q = b->points; q + 1 < b->points + b->count; q++)
            if (is_left_of(p, q[0]) != is_left_of(p, q[1]) &&
                is_left_of(q, p[0]) != is_left_of(q, p[1]) &&
                cv_rectangles_near(spanned_by(p[0], p[1]), spanned_by(q[0], q[1]), 0))
                return true;
    return false;
}

double cv_curve_beside(const cv_curve *a, const cv_curve *b, double gap)
{
    double length = 0;
    if (!cv_rectangles_near(a->bounds, b->bounds, gap))
        return 0;
    for (const cv_point *at = a->points; at + 1 < a->points + a->count; at++)
        if (cv_curve_gap(b, (cv_rectangle){cv_between(at[0], at[1], 0.5), 0, 0}, gap) < gap)
            length += cv_distance(at[0], at[1]);
    return length;
}

cv_turning cv_curve_turning(const cv_curve *curve)
{
    double left = 0, right = 0, heading = NAN;
    for (const cv_point *at = curve->points; at + 1 < curve->points + curve->count; at++) {
        if (cv_distance(at[0], at[1]) < 0.5)
            continue;
        double next = atan2(at[1].y - at[0].y, at[1].x - at[0].x);
        double turn = isnan(heading) ? 0 : remainder(next - heading, 2 * G_PI);
        *(turn > 0 ? &left : &right) += fabs(turn);
        heading = next;
    }
    return (cv_turning){MAX(left, right), MIN(left, right)};
}
