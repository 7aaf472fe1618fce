/* Takes a trace's spans in any order, and gives them back by track and time. A parent may come
 * after all its children, so none can be added up early; they are kept in sorted, packed runs, at
 * about ten bytes each. */
#ifndef CALLVIZ_READERS_CHROME_SPANS_H
#define CALLVIZ_READERS_CHROME_SPANS_H

#include "callviz/base.h"

typedef struct {
    int64_t start, end;            /* in nanoseconds */
    uint32_t start_step, end_step; /* these order the beginnings and ends that share a time */
    cv_id track, location;
} cv_span;

/* Of two that start together, the longer comes first. The location plays no part. */
int cv_span_compare(const void *left, const void *right);

typedef struct cv_spans cv_spans;

cv_spans *cv_spans_create(void);
void cv_spans_destroy(cv_spans *spans);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_spans, cv_spans_destroy)

void cv_spans_add(cv_spans *spans, cv_span span);
/* Once all are added. Equal spans keep their order. Returns false at the end. */
bool cv_spans_next(cv_spans *spans, cv_span *span);

#endif
