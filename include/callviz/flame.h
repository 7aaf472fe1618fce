/* The part of a call tree that a flame graph draws, with each frame in its place. */
#ifndef CALLVIZ_FLAME_H
#define CALLVIZ_FLAME_H

#include "callviz/analysis.h"

typedef struct {
    double least_share; /* narrower frames are left out */
    uint32_t most_frames, most_rows;
} cv_flame_limits;

typedef struct {
    cv_id function;            /* the first of them, if it stands for several */
    uint32_t row;              /* 0 for a root */
    uint32_t length;           /* 1; or how many frames of a chain it stands for */
    uint32_t cut;              /* how many rows above it are cut off */
    double start, total, self; /* costs; the first is that of all to its left */
    bool inlined;
    bool recursive; /* its calls to itself are part of it */
} cv_flame_frame;

typedef struct {
    cv_flame_frame *frames; /* the widest first */
    uint32_t frame_count, row_count;
    double width;           /* the roots' cost */
    double largest_omitted; /* of the frames left out */
} cv_flame;

/* The graph must have a tree. Where that is too deep, direct recursion is merged; then chains that
 * only pass cost on become one frame, the longest first; then the top is cut off. */
cv_flame *cv_flame_create(const cv_graph *graph, const cv_flame_limits *limits);
void cv_flame_destroy(cv_flame *flame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_flame, cv_flame_destroy)

#endif
