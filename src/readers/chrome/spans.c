#include "readers/chrome/spans.h"

enum { RUN_LENGTH = 1 << 17 };

typedef struct {
    cv_span first; /* the rest are packed, each against the one before it */
    uint8_t *bytes;
    size_t length, used;
    unsigned number;
} run;

struct cv_spans {
    GArray *pending;
    GSequence *runs; /* by their first spans */
    unsigned run_count;
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

int cv_span_compare(const void *left, const void *right)
{
    const cv_span *a = left, *b = right;
    return a->track != b->track             ? ORDER(a->track, b->track)
           : a->start != b->start           ? ORDER(a->start, b->start)
           : a->start_step != b->start_step ? ORDER(a->start_step, b->start_step)
           : a->end != b->end               ? ORDER(b->end, a->end)
                                            : ORDER(b->end_step, a->end_step);
}

static int compare_runs(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    const run *a = left, *b = right;
    int order = cv_span_compare(&a->first, &b->first);
    return order ? order : ORDER(a->number, b->number);
}

static void destroy_run(void *data)
{
    g_free(((run *)data)->bytes);
    g_free(data);
}

cv_spans *cv_spans_create(void)
{
    cv_spans *spans = g_new(cv_spans, 1);
    *spans = (cv_spans){g_array_new(false, false, sizeof(cv_span)), g_sequence_new(destroy_run), 0};
    return spans;
}

void cv_spans_destroy(cv_spans *spans)
{
    g_array_unref(spans->pending);
    g_sequence_free(spans->runs);
    g_free(spans);
}

/* LEB128. */
static void pack(GString *bytes, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        g_string_append_c(bytes, (char)(number | 0x80));
    g_string_append_c(bytes, (char)number);
}

static uint64_t unpack(run *from)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = from->bytes[from->used++];
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

static void pack_run(cv_spans *spans)
{
    g_array_sort(spans->pending, cv_span_compare);
    const cv_span *first = &g_array_index(spans->pending, cv_span, 0);
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (const cv_span *span = first + 1; span < first + spans->pending->len; span++) {
        pack(bytes, span->track - span[-1].track);
        pack(bytes, (uint64_t)span->start - (uint64_t)span[-1].start);
        pack(bytes, (uint64_t)(span->end - span->start));
        pack(bytes, span->start_step);
        pack(bytes, span->end_step);
        pack(bytes, span->location);
    }
    run packed = {*first, g_memdup2(bytes->str, bytes->len), bytes->len, 0, spans->run_count++};
    g_sequence_insert_sorted(spans->runs, g_memdup2(&packed, sizeof packed), compare_runs, NULL);
    g_array_set_size(spans->pending, 0);
}

static void unpack_next(run *from)
{
    cv_span *span = &from->first;
    span->track += (cv_id)unpack(from);
    span->start = (int64_t)((uint64_t)span->start + unpack(from));
    span->end = span->start + (int64_t)unpack(from);
    span->start_step = (uint32_t)unpack(from);
    span->end_step = (uint32_t)unpack(from);
    span->location = (cv_id)unpack(from);
}

void cv_spans_add(cv_spans *spans, cv_span span)
{
    g_array_append_val(spans->pending, span);
    if (spans->pending->len == RUN_LENGTH)
        pack_run(spans);
}

bool cv_spans_next(cv_spans *spans, cv_span *span)
{
    if (spans->pending->len)
        pack_run(spans);
    GSequenceIter *least = g_sequence_get_begin_iter(spans->runs);
    if (g_sequence_iter_is_end(least))
        return false;
    run *from = g_sequence_get(least);
    *span = from->first;
    if (from->used == from->length) {
        g_sequence_remove(least);
        return true;
    }
    unpack_next(from);
    GSequenceIter *second = g_sequence_iter_next(least);
    if (!g_sequence_iter_is_end(second) && compare_runs(from, g_sequence_get(second), NULL) > 0)
        g_sequence_sort_changed(least, compare_runs, NULL);
    return true;
}
