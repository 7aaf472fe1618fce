/* The two functions that instrumented code calls, and the stack of calls that they keep. */
#include "callviz/trace_format.h"
#include "runtime/trace/tracer.h"

#include <errno.h>

#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define HOT static inline __attribute__((always_inline))
#define APART static __attribute__((noinline))

CV_EXPORT void __cyg_profile_func_enter(void *function, void *caller);
CV_EXPORT void __cyg_profile_func_exit(void *function, void *caller);

CV_EXPORT const int callviz_trace_version = CV_TRACE_VERSION;

CV_THREAD_LOCAL cv_tracer_locals cv_tracer_local;

HOT void begin_change(void)
{
    cv_tracer_local.busy = true;
    atomic_signal_fence(memory_order_seq_cst);
}

HOT void end_change(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    cv_tracer_local.busy = false;
    atomic_signal_fence(memory_order_seq_cst);
    if (RARELY(atomic_load_explicit(&cv_tracer_local.deferred, memory_order_relaxed)))
        cv_tracer_deliver_deferred();
}

HOT bool is_flat(const cv_recorder *recorder)
{
    return atomic_load_explicit(&recorder->flat, memory_order_relaxed);
}

HOT bool is_usual(const cv_recorder *recorder)
{
    return recorder && !is_flat(recorder) && cv_tracer_has_usual_clock;
}

/* Gives the time since the last event to the running function. */
HOT void charge_time(cv_recorder *recorder, int64_t ticks)
{
    recorder->overhead += recorder->hook_cost;
    int64_t now = ticks - recorder->overhead;
    recorder->current->self += now - recorder->last;
    recorder->last = now;
}

/* Counts the time since the last event as the tracer's own. */
static void discard_time(cv_recorder *recorder)
{
    recorder->overhead = cv_tracer_ticks() - recorder->last;
}

HOT void push(cv_recorder *recorder, cv_traced_frame frame)
{
    *++recorder->top = frame;
    recorder->current = frame.call;
}

HOT void pop(cv_recorder *recorder)
{
    recorder->current = (--recorder->top)->call;
}

static void end_call(cv_recorder *recorder)
{
    if (is_flat(recorder))
        cv_edge_close(recorder->current, recorder->last);
    pop(recorder);
}

/* Ends the calls above `survivor`, which are found only now to have ended some time ago. */
static void drop_above(cv_recorder *recorder, const cv_traced_frame *survivor)
{
    for (; recorder->top > survivor; recorder->mismatches++)
        end_call(recorder);
}

/* Neither a signal stack nor a coroutine's, which say nothing about the calls on this one. */
static bool is_on_same_stack(const cv_recorder *recorder, uintptr_t position)
{
    stack_t stack;
    return position <= recorder->frames[1].position &&
           !(cv_runtime_kernel_stack(NULL, &stack) == 0 && (stack.ss_flags & SS_ONSTACK));
}

/* For jumps and exceptions that went unseen. Calls that lie deeper than a new one have ended, and
 * so has one that was entered in the same frame from the same site. */
APART void drop_dead_calls(cv_recorder *recorder, uintptr_t position, uintptr_t site)
{
    if (!is_on_same_stack(recorder, position))
        return;
    const cv_traced_frame *frame = recorder->top;
    while (frame->position < position)
        frame--;
    drop_above(recorder, frame);
    while (frame->position == position && frame->site != site)
        frame--;
    if (frame->position == position)
        drop_above(recorder, frame - 1);
}

APART cv_traced_call *make_room(cv_recorder *recorder, uintptr_t address, uintptr_t site)
{
    int saved_errno = errno;
    cv_traced_call *call = NULL;
    if (recorder->top < recorder->last_frame || cv_recorder_grow_stack(recorder))
        call = cv_recorder_add_call(recorder, address, site);
    recorder->lost_calls += !call;
    discard_time(recorder);
    errno = saved_errno;
    return call;
}

static bool start_call(cv_recorder *recorder, cv_traced_frame frame)
{
    frame.call =
        (cv_traced_call *)cv_recorder_find(recorder, recorder->current->place, frame.address);
    if (!frame.call || recorder->top == recorder->last_frame)
        frame.call = make_room(recorder, frame.address, frame.site);
    if (!frame.call)
        return false;
    push(recorder, frame);
    if (is_flat(recorder))
        cv_edge_open(frame.call, recorder->last);
    return true;
}

HOT bool may_have_dead_calls(const cv_recorder *recorder, uintptr_t position)
{
    return position > recorder->top->position;
}

APART void enter_in_general(uintptr_t address, uintptr_t position, uintptr_t site)
{
    cv_recorder *recorder = cv_tracer_local.recorder;
    if (recorder || (recorder = cv_tracer_attach())) {
        charge_time(recorder, cv_tracer_ticks());
        if (may_have_dead_calls(recorder, position))
            drop_dead_calls(recorder, position, site);
        if (start_call(recorder, (cv_traced_frame){NULL, address, position, site}))
            recorder->current->calls++;
    }
    end_change();
}

/* Each hook deals with the usual case itself, calling nothing, and so saves no registers. */
void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)caller;
    cv_traced_frame frame = {NULL, (uintptr_t)function, (uintptr_t)__builtin_dwarf_cfa(),
                             (uintptr_t)__builtin_return_address(0)};
    if (RARELY(cv_tracer_local.busy)) {
        /* A handler that was installed behind our back has interrupted a hook. */
        if (cv_tracer_local.recorder)
            cv_tracer_local.recorder->lost_calls++;
        return;
    }
    begin_change();
    cv_recorder *recorder = cv_tracer_local.recorder;
    if (is_usual(recorder) && !may_have_dead_calls(recorder, frame.position) &&
        recorder->top != recorder->last_frame)
        frame.call =
            (cv_traced_call *)cv_recorder_find(recorder, recorder->current->place, frame.address);
    if (RARELY(!frame.call)) {
        enter_in_general(frame.address, frame.position, frame.site);
        return;
    }
    frame.call->calls++;
    charge_time(recorder, cv_tracer_usual_ticks());
    push(recorder, frame);
    end_change();
}

APART void leave_in_general(uintptr_t address)
{
    cv_recorder *recorder = cv_tracer_local.recorder;
    if (recorder) {
        charge_time(recorder, cv_tracer_ticks());
        const cv_traced_frame *frame = recorder->top;
        while (frame > recorder->frames && frame->address != address)
            frame--;
        if (frame > recorder->frames) {
            drop_above(recorder, frame);
            end_call(recorder);
        } else {
            recorder->mismatches++;
        }
    }
    end_change();
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    if (RARELY(cv_tracer_local.busy))
        return;
    begin_change();
    cv_recorder *recorder = cv_tracer_local.recorder;
    if (RARELY(!is_usual(recorder) || recorder->top->address != (uintptr_t)function)) {
        leave_in_general((uintptr_t)function);
        return;
    }
    charge_time(recorder, cv_tracer_usual_ticks());
    pop(recorder);
    end_change();
}

bool cv_tracer_resume_call(cv_recorder *recorder, const cv_traced_frame *frame)
{
    return start_call(recorder, *frame);
}

static void abandon_calls(cv_recorder *recorder, uintptr_t position)
{
    charge_time(recorder, cv_tracer_ticks());
    /* Calls on a signal stack may lie above the target, and yet be the more recent. */
    stack_t stack;
    if (recorder->top->position > position && cv_runtime_kernel_stack(NULL, &stack) == 0 &&
        position - (uintptr_t)stack.ss_sp >= stack.ss_size)
        while (recorder->top->position - (uintptr_t)stack.ss_sp < stack.ss_size)
            end_call(recorder);
    while (recorder->top->position < position)
        end_call(recorder);
}

void cv_tracer_jump_to(uintptr_t position)
{
    cv_recorder *recorder = cv_tracer_local.recorder;
    if (!recorder)
        return;
    /* If a hook is under way then its handler is jumping out of it, so it will never go on. */
    begin_change();
    abandon_calls(recorder, position);
    /* A function that calls setjmp is never inlined, so whatever shares its frame has ended. */
    while (recorder->top > recorder->frames && recorder->top->position == position &&
           recorder->top[-1].position == position)
        end_call(recorder);
    end_change();
}

void cv_tracer_unwind_to(uintptr_t position)
{
    cv_recorder *recorder = cv_tracer_local.recorder;
    if (!recorder)
        return;
    begin_change();
    abandon_calls(recorder, position);
    recorder->caught_at = position;
    end_change();
}

void cv_tracer_catch(bool (*is_inside_try)(uintptr_t site))
{
    cv_recorder *recorder = cv_tracer_local.recorder;
    if (!recorder)
        return;
    begin_change();
    charge_time(recorder, cv_tracer_ticks());
    const cv_traced_frame *survivor = recorder->top;
    for (const cv_traced_frame *frame = recorder->top;
         frame > recorder->frames && frame->position == recorder->caught_at; frame--)
        if (is_inside_try(frame->site))
            survivor = frame - 1;
    while (recorder->top > survivor)
        end_call(recorder);
    end_change();
}

int64_t cv_tracer_measure_hooks(void)
{
    enum { ROUNDS = 12, CALLS = 128 };
    cv_recorder *scratch = cv_recorder_create();
    if (!scratch)
        return 0;
    void (*volatile hooks[])(void *, void *) = {__cyg_profile_func_enter, __cyg_profile_func_exit};
    cv_tracer_local.recorder = scratch;
    cv_tracer_local.busy = false;
    int64_t fastest = INT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t start = cv_tracer_ticks();
        for (int i = 0; i < CALLS; i++) {
            hooks[0](scratch, NULL);
            hooks[1](scratch, NULL);
        }
        int64_t taken = cv_tracer_ticks() - start;
        fastest = taken < fastest ? taken : fastest;
    }
    cv_tracer_local.busy = true;
    cv_tracer_local.recorder = NULL;
    cv_recorder_retire(scratch);
    return (fastest + CALLS) / (2 * CALLS);
}
