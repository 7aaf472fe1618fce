/* Encodes the records as a trace file. Other threads go on recording meanwhile, so each list is
 * cut at a length taken before that of the list to which it refers. */
#include "callviz/trace_format.h"
#include "runtime/trace/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_RECORD = PATH_MAX + 512, FLUSH_AT = 32 << 10 };

/* Static, as a signal stack is small. Only one thread saves at a time. */
static struct {
    unsigned char bytes[FLUSH_AT + MAX_RECORD];
    size_t length, record_start;
    int descriptor, error;
} out;

/* System calls, since the C library's wrappers can cancel the thread, or be the program's own. */
static void flush(void)
{
    for (size_t done = 0; done < out.length && !out.error;) {
        long count = syscall(SYS_write, out.descriptor, out.bytes + done, out.length - done);
        if (count > 0)
            done += (size_t)count;
        else
            out.error = count < 0 ? errno : EIO;
    }
    out.length = 0;
}

static void put_number(uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        out.bytes[out.length++] = (unsigned char)(number | 0x80);
    out.bytes[out.length++] = (unsigned char)number;
}

static void put_time(int64_t ticks)
{
    put_number(ticks < 0 ? ~((uint64_t)ticks << 1) : (uint64_t)ticks << 1);
}

static void put_bytes(const char *bytes, size_t length)
{
    memcpy(out.bytes + out.length, bytes, length);
    out.length += length;
}

static void put_text(const char *text, size_t size)
{
    size_t length = strnlen(text, size);
    put_number(length);
    put_bytes(text, length);
}

static void begin_record(cv_trace_kind kind)
{
    put_number(kind);
    out.length += 2; /* for the length, always in two bytes */
    out.record_start = out.length;
}

static void end_record(void)
{
    size_t length = out.length - out.record_start;
    out.bytes[out.record_start - 2] = (unsigned char)(length | 0x80);
    out.bytes[out.record_start - 1] = (unsigned char)(length >> 7);
    if (out.length >= FLUSH_AT)
        flush();
}

static void put_process(void)
{
    int64_t ticks, nanoseconds;
    cv_tracer_elapsed(&ticks, &nanoseconds);
    begin_record(CV_TRACE_PROCESS);
    put_number((uint64_t)getpid());
    put_number((uint64_t)ticks);
    put_number((uint64_t)nanoseconds);
    end_record();
}

/* Those after `last`, or all if it is NULL. Returns the new last. */
static const cv_traced_module *put_modules(const cv_traced_module *last)
{
    for (const cv_traced_module *module = last ? last->next : cv_tracer_modules(); module;
         module = module->next) {
        begin_record(CV_TRACE_MODULE);
        put_text(module->path, PATH_MAX);
        put_text(module->build_id, sizeof module->build_id);
        put_number(module->bias);
        put_number(module->modified);
        put_number(module->is_executable);
        end_record();
        last = module;
    }
    return last;
}

/* A thread is often given its name after its first call. */
static void put_thread_name(const cv_recorder *recorder)
{
    char path[48] = "/proc/self/task/", name[sizeof recorder->name];
    cv_tracer_append_number(path, sizeof path, (uint64_t)recorder->thread_id);
    cv_tracer_append(path, sizeof path, "/comm");
    long descriptor =
        recorder->running ? syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC) : -1;
    long length = descriptor < 0 ? 0 : syscall(SYS_read, descriptor, name, sizeof name);
    if (descriptor >= 0)
        syscall(SYS_close, descriptor);
    if (length > 0)
        put_text(name, (size_t)length - 1);
    else
        put_text(recorder->name, sizeof recorder->name);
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
    begin_record(CV_TRACE_FUNCTION);
    put_number(function->record.module->id);
    put_number(function->record.address);
    put_number(function->site_module->id);
    put_number(function->site);
    put_span(&function->span, seen);
    end_record();
}

static void put_call(const cv_traced_call *call, const snapshot *seen)
{
    begin_record(seen->flat ? CV_TRACE_EDGE : CV_TRACE_PATH);
    put_number(call->record.from->id);
    put_number(call->function->record.id);
    put_number(call->calls);
    put_time(call->self + (call == seen->current ? seen->uncharged : 0));
    if (seen->flat)
        put_span(&((const cv_traced_edge *)call)->span, seen);
    else
        put_number(call->place == &call->record ? 0 : call->place->id);
    end_record();
}

static void put_thread(const cv_recorder *recorder, const snapshot *seen)
{
    begin_record(CV_TRACE_THREAD);
    put_number((uint64_t)recorder->thread_id);
    put_thread_name(recorder);
    put_time(recorder->overhead);
    put_number(recorder->mismatches);
    put_number(recorder->lost_calls);
    end_record();

    const cv_record *record = recorder->functions.first;
    for (uint32_t i = 0; i < seen->function_count; i++, record = record->next)
        put_function((const cv_traced_function *)record, seen);
    record = seen->flat ? recorder->edges.first : recorder->paths.first;
    for (uint32_t i = 0; i < seen->call_count; i++, record = record->next)
        put_call((const cv_traced_call *)record, seen);
}

int cv_tracer_write(int descriptor)
{
    out.descriptor = descriptor;
    out.error = 0;
    out.length = 0;
    put_bytes(CV_TRACE_MAGIC, sizeof CV_TRACE_MAGIC - 1);
    put_number(CV_TRACE_VERSION);
    put_process();
    const cv_traced_module *last_module = NULL;
    for (const cv_recorder *recorder = cv_tracer_recorders(); recorder; recorder = recorder->next) {
        snapshot seen = take_snapshot(recorder);
        last_module = put_modules(last_module);
        put_thread(recorder, &seen);
    }
    begin_record(CV_TRACE_END);
    end_record();
    flush();
    return out.error;
}
