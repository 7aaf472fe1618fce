#include "readers/chrome/nesting.h"

/* Writers round starts and durations to microseconds, each by itself. */
enum { ROUNDING = 1000 };

typedef struct {
    int64_t end;
    uint32_t end_step;
    cv_id location, frame;
    uint32_t first_to_end; /* among this one and those around it */
} open_span;

typedef struct {
    cv_profile *profile;
    cv_column *nanoseconds;
    GArray *open; /* outermost first */
    cv_id thread;
    int64_t now;
    uint64_t overlaps;
} nester;

static open_span *open_at(const nester *n, uint32_t index)
{
    return &g_array_index(n->open, open_span, index);
}

static open_span *first_to_end(const nester *n)
{
    return n->open->len && !n->profile->error
               ? open_at(n, open_at(n, n->open->len - 1)->first_to_end)
               : NULL;
}

static void advance(nester *n, int64_t time)
{
    if (n->open->len)
        cv_profile_add_cost(n->profile, n->nanoseconds, open_at(n, n->open->len - 1)->frame,
                            (double)(time - n->now));
    n->now = time;
}

static void attach(nester *n, uint32_t index, uint64_t calls)
{
    open_span *span = open_at(n, index);
    cv_id parent = index ? span[-1].frame : CV_NONE;
    span->frame = cv_profile_add_frame(n->profile, n->thread, parent, span->location, calls);
    bool outlasts = index && span->end > open_at(n, span[-1].first_to_end)->end;
    span->first_to_end = outlasts ? span[-1].first_to_end : index;
}

static void close_span(nester *n, const open_span *span, int64_t time)
{
    uint32_t index = (uint32_t)(span - open_at(n, 0));
    advance(n, time);
    g_array_remove_index(n->open, index);
    if (n->open->len - index > CV_MAX_NESTING)
        cv_fail(&n->profile->error,
                "over the limit of %d events that overlap without nesting; give concurrent work a "
                "\"tid\" of its own",
                CV_MAX_NESTING);
    for (; index < n->open->len && !n->profile->error; index++)
        attach(n, index, 0);
}

static void close_all(nester *n)
{
    for (const open_span *span; (span = first_to_end(n));)
        close_span(n, span, span->end);
}

static bool ends_before(const open_span *open, const cv_span *span)
{
    if (open->end != span->end)
        return open->end <= span->start;
    return span->start == span->end && open->end_step <= span->start_step;
}

static void place(nester *n, cv_span span)
{
    for (const open_span *open; (open = first_to_end(n));) {
        if (ends_before(open, &span)) {
            close_span(n, open, open->end);
            continue;
        }
        if (span.end <= open->end)
            break;
        int64_t inside = open->end - span.start, outside = span.end - open->end;
        if (inside <= ROUNDING && inside < outside) {
            close_span(n, open, span.start);
            continue;
        }
        if (outside <= ROUNDING)
            span.end = open->end;
        else
            n->overlaps++;
        break;
    }
    if (n->profile->error)
        return;
    advance(n, span.start);
    open_span added = {span.end, span.end_step, .location = span.location};
    g_array_append_val(n->open, added);
    attach(n, n->open->len - 1, 1);
}

uint64_t cv_nest_spans(cv_profile *profile, cv_spans *spans, const cv_id *threads,
                       bool children_first)
{
    cv_metric *metric =
        cv_profile_add_metric(profile, cv_text_of("wall time"), cv_text_of("seconds"));
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(open_span));
    g_autoptr(GArray) equals = g_array_new(false, false, sizeof(cv_id));
    nester n = {profile, &metric->frame_self, .open = open};
    cv_span next;
    for (bool has_next = cv_spans_next(spans, &next); has_next && !profile->error;) {
        cv_span span = next;
        g_array_set_size(equals, 0);
        for (; has_next && cv_span_compare(&span, &next) == 0;
             has_next = cv_spans_next(spans, &next))
            g_array_append_val(equals, next.location);
        n.thread = threads[span.track];
        for (unsigned i = 0; i < equals->len; i++) {
            span.location = g_array_index(equals, cv_id, children_first ? equals->len - 1 - i : i);
            place(&n, span);
        }
        if (!has_next || next.track != span.track)
            close_all(&n);
    }
    for (uint32_t i = 0; i < metric->frame_self.length; i++)
        metric->frame_self.values[i] /= 1e9;
    return n.overlaps;
}
