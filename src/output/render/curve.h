/* Plane geometry for arrows. All lengths are in points. */
#ifndef CALLVIZ_CURVE_H
#define CALLVIZ_CURVE_H

#include "callviz/base.h"

#include <math.h>

typedef struct {
    double x, y;
} cv_point;

typedef struct {
    cv_point middle;
    double width, height;
} cv_rectangle;

enum { CV_MOST_CURVE_POINTS = 80 };

/* A curve as short straight pieces. */
typedef struct {
    cv_point points[CV_MOST_CURVE_POINTS];
    unsigned count;
    cv_rectangle bounds;
    double length;
} cv_curve;

static inline double cv_distance(cv_point a, cv_point b)
{
    return sqrt((b.x - a.x) * (b.x - a.x) + (b.y - a.y) * (b.y - a.y));
}

/* `part` of the way from `a` to `b`. */
static inline cv_point cv_between(cv_point a, cv_point b, double part)
{
    return (cv_point){a.x + part * (b.x - a.x), a.y + part * (b.y - a.y)};
}

/* Whether they are within `gap` of each other both across and up. */
static inline bool cv_rectangles_near(cv_rectangle a, cv_rectangle b, double gap)
{
    return fabs(a.middle.x - b.middle.x) <= (a.width + b.width) / 2 + gap &&
           fabs(a.middle.y - b.middle.y) <= (a.height + b.height) / 2 + gap;
}

/* 0 if they touch. */
static inline double cv_rectangle_gap(cv_rectangle a, cv_rectangle b)
{
    double x = fabs(a.middle.x - b.middle.x) - (a.width + b.width) / 2;
    double y = fabs(a.middle.y - b.middle.y) - (a.height + b.height) / 2;
    return cv_distance((cv_point){0, 0}, (cv_point){MAX(x, 0), MAX(y, 0)});
}

/* From the 3n + 1 points of cubic Bézier curves, and on in a straight line to `tip`. */
cv_curve cv_curve_from(const cv_point *controls, size_t count, cv_point tip);
/* The point at this length along it. */
cv_point cv_curve_at(const cv_curve *curve, double length);
/* Its least distance from a rectangle; or `most`, if that is less. */
double cv_curve_gap(const cv_curve *curve, cv_rectangle rectangle, double most);
bool cv_curves_cross(const cv_curve *a, const cv_curve *b);
/* The length of `a` that runs within `gap` of `b`. */
double cv_curve_beside(const cv_curve *a, const cv_curve *b, double gap);

/* How far it turns in all, in radians: the way that it turns more, and the other way. */
typedef struct {
    double more, less;
} cv_turning;

cv_turning cv_curve_turning(const cv_curve *curve);

#endif
