/* Encodes the records as a trace file. Other threads go on recording meanwhile, so each list is
 * cut at a length taken before that of the list to which it refers. */
#include "callviz/trace_format.h"
#include "runtime/core/encoder.h"
#include "runtime/trace/tracer.h"

#include <string.h>
#include <unistd.h>

static void put_time(int64_t ticks)
{
    cv_encoder_put_number(ticks < 0 ? ~((uint64_t)ticks << 1) : (uint64_t)ticks << 1);
}

static void put_process(void)
{
    int64_t ticks, nanoseconds;
    cv_tracer_elapsed(&ticks, &nanoseconds);
    cv_encoder_begin_record(CV_TRACE_PROCESS);
    cv_encoder_put_number((uint64_t)getpid());
    cv_encoder_put_number((uint64_t)ticks);
    cv_encoder_put_number((uint64_t)nanoseconds);
    cv_encoder_end_record();
}

/* A thread is often given its name after its first call. */
static void put_thread_name(const cv_recorder *recorder)
{
    char name[sizeof recorder->name];
    memcpy(name, recorder->name, sizeof name);
    if (recorder->running)
        cv_runtime_read_thread_name(recorder->thread_id, name);
    cv_encoder_put_text(name, sizeof name);
}

/* A recorder as it stood at one moment, with the time that its running call has not been given. */
typedef struct {
    bool flat;
    uint32_t call_count, function_count;
    const cv_traced_call *current;
    int64_t now, uncharged;
} snapshot;

static snapshot take_snapshot(const cv_recorder *recorder)
{
    snapshot seen = {.flat = recorder->flat};
    seen.call_count = seen.flat ? recorder->edges.count : recorder->paths.count;
    seen.function_count = recorder->functions.count;
    /* The clock first: being held up after it must not add time that the thread then charges. */
    int64_t ticks = cv_tracer_ticks();
    atomic_thread_fence(memory_order_seq_cst);
    seen.current = recorder->current;
    int64_t last = recorder->last;
    seen.now = ticks - recorder->overhead;
    seen.uncharged = seen.now > last ? seen.now - last : 0;
    return seen;
}

static void put_span(const cv_span *span, const snapshot *seen)
{
    int64_t total = span->total;
    atomic_thread_fence(memory_order_acquire);
    int64_t open = span->depth ? seen->now - span->since : 0;
    put_time(total + (open > 0 ? open : 0));
}

static void put_function(const cv_traced_function *function, const snapshot *seen)
{
    cv_encoder_begin_record(CV_TRACE_FUNCTION);
    cv_encoder_put_number(function->record.module->id);
    cv_encoder_put_number(function->record.address);
    cv_encoder_put_number(function->site_module->id);
    cv_encoder_put_number(function->site);
    put_span(&function->span, seen);
    cv_encoder_end_record();
}

static void put_call(const cv_traced_call *call, const snapshot *seen)
{
    cv_encoder_begin_record(seen->flat ? CV_TRACE_EDGE : CV_TRACE_PATH);
    cv_encoder_put_number(call->record.from->id);
    cv_encoder_put_number(call->function->record.id);
    cv_encoder_put_number(call->calls);
    put_time(call->self + (call == seen->current ? seen->uncharged : 0));
    if (seen->flat)
        put_span(&((const cv_traced_edge *)call)->span, seen);
    else
        cv_encoder_put_number(call->place == &call->record ? 0 : call->place->id);
    cv_encoder_end_record();
}

static void put_thread(const cv_recorder *recorder, const snapshot *seen)
{
    cv_encoder_begin_record(CV_TRACE_THREAD);
    cv_encoder_put_number((uint64_t)recorder->thread_id);
    put_thread_name(recorder);
    put_time(recorder->overhead);
    cv_encoder_put_number(recorder->mismatches);
    cv_encoder_put_number(recorder->lost_calls);
    cv_encoder_end_record();

    const cv_record *record = recorder->functions.first;
    for (uint32_t i = 0; i < seen->function_count; i++, record = record->next)
        put_function((const cv_traced_function *)record, seen);
    record = seen->flat ? recorder->edges.first : recorder->paths.first;
    for (uint32_t i = 0; i < seen->call_count; i++, record = record->next)
        put_call((const cv_traced_call *)record, seen);
}

int cv_tracer_write(int descriptor)
{
    cv_encoder_begin_file(descriptor, CV_TRACE_MAGIC, CV_TRACE_VERSION);
    put_process();
    for (const cv_recorder *recorder = cv_tracer_recorders(); recorder; recorder = recorder->next) {
        snapshot seen = take_snapshot(recorder);
        cv_encoder_put_modules();
        put_thread(recorder, &seen);
    }
    return cv_encoder_end_file();
}
