/* What one thread has recorded.
 *
 * Only its own thread changes a recorder, but any thread may save it at any time, with no lock.
 * So records never move and are never freed, and each is complete before it joins its list. */
#ifndef CALLVIZ_RUNTIME_TRACE_RECORDS_H
#define CALLVIZ_RUNTIME_TRACE_RECORDS_H

#include "runtime/core/modules.h"
#include "runtime/core/system.h"

/* The head of every record. Its key is (`from`, `address`), for as long as the module is loaded. */
typedef struct cv_record cv_record;
struct cv_record {
    const cv_record *from;
    uintptr_t address;
    const cv_runtime_module *module;
    cv_record *_Atomic next;
    uint32_t id;
};

typedef struct {
    cv_record *first, *last;
    _Atomic uint32_t count;
} cv_record_list;

/* The time during which something is on the stack, however many times over. */
typedef struct {
    int64_t total, since;
    uint64_t depth;
} cv_span;

typedef struct {
    cv_record record; /* from nothing */
    const cv_runtime_module *site_module;
    uintptr_t site;
    cv_span span;
} cv_traced_function;

/* All the calls to one function from one place: from a path while the recorder keeps a tree, and
 * from a function once it is flat. */
typedef struct {
    cv_record record;
    /* The place from which the callee calls in turn. In a tree that is this very path, or the
     * earlier one into which it is folded. */
    const cv_record *place;
    cv_traced_function *function;
    uint64_t calls;
    int64_t self;
    bool new_edge, new_function; /* not found higher up this path */
    uint16_t depth;
} cv_traced_call;

typedef struct {
    cv_traced_call call;
    cv_span span;
} cv_traced_edge;

typedef struct {
    cv_traced_call *call;
    uintptr_t address;
    uintptr_t position; /* the stack pointer; an inlined function shares its host's */
    uintptr_t site;     /* where the entry hook was called */
} cv_traced_frame;

typedef struct cv_recorder cv_recorder;
struct cv_recorder {
    cv_traced_call *current;
    cv_traced_frame *top, *frames, *last_frame; /* the first frame stands for no function */
    cv_record **slots;
    uint32_t slot_mask, slots_used;
    /* The thread's clock is the ticks less `overhead`. `last` is its reading at the last event. */
    int64_t last, overhead, hook_cost;
    uintptr_t caught_at; /* the stack position at which an exception last landed */
    atomic_bool flat;

    uint64_t mismatches, lost_calls;
    cv_record_list functions, paths, edges;
    cv_traced_call outside; /* the first frame's */
    cv_record flat_root;    /* its place, once the recorder is flat */
    char *spare;
    size_t spare_size;

    cv_recorder *next;
    atomic_bool reusable;
    bool keeps_identity, running;
    int thread_id;
    char name[CV_THREAD_NAME_SIZE];
};

cv_recorder *cv_recorder_create(void);
/* Frees all that only recording needs. The records stay, to be saved. */
void cv_recorder_retire(cv_recorder *recorder);
bool cv_recorder_grow_stack(cv_recorder *recorder);
/* The record for a call from the current place, where `cv_recorder_find` has none. It may flatten
 * the recorder. NULL when memory runs out. */
cv_traced_call *cv_recorder_add_call(cv_recorder *recorder, uintptr_t address, uintptr_t site);

static inline uint32_t cv_record_hash(const cv_record *from, uintptr_t address)
{
    return (uint32_t)((((uint64_t)(uintptr_t)from << 16 ^ address) * 0x9E3779B97F4A7C15U) >> 40);
}

static inline cv_record *cv_recorder_find(const cv_recorder *recorder, const cv_record *from,
                                          uintptr_t address)
{
    for (uint32_t slot = cv_record_hash(from, address);; slot++) {
        cv_record *record = recorder->slots[slot & recorder->slot_mask];
        if (!record || (record->from == from && record->address == address &&
                        atomic_load_explicit(&record->module->loaded, memory_order_relaxed)))
            return record;
    }
}

static inline void cv_span_open(cv_span *span, int64_t now)
{
    if (span->depth == 0)
        span->since = now;
    atomic_signal_fence(memory_order_seq_cst);
    span->depth++;
}

static inline void cv_span_close(cv_span *span, int64_t now)
{
    bool outermost = --span->depth == 0;
    atomic_signal_fence(memory_order_seq_cst);
    if (outermost)
        span->total += now - span->since;
}

/* For the calls of a flat recorder, which are all edges. */
static inline void cv_edge_open(cv_traced_call *call, int64_t now)
{
    cv_span_open(&((cv_traced_edge *)call)->span, now);
    cv_span_open(&call->function->span, now);
}

static inline void cv_edge_close(cv_traced_call *call, int64_t now)
{
    cv_span_close(&((cv_traced_edge *)call)->span, now);
    cv_span_close(&call->function->span, now);
}

#endif
