/* How the tracer's files use each other. Nearly all of this may run inside a signal handler. */
#ifndef CALLVIZ_RUNTIME_TRACE_TRACER_H
#define CALLVIZ_RUNTIME_TRACE_TRACER_H

#include "runtime/core/runtime.h"
#include "runtime/trace/records.h"

#pragma GCC visibility push(hidden)

/* hooks.c */

typedef struct {
    cv_recorder *recorder;
    volatile bool busy;        /* the recorder is being changed */
    _Atomic uint64_t deferred; /* a bit for each signal that waits for that to end */
} cv_tracer_locals;

extern CV_THREAD_LOCAL cv_tracer_locals cv_tracer_local;

/* Puts a call on the stack without counting it. */
bool cv_tracer_resume_call(cv_recorder *recorder, const cv_traced_frame *frame);
/* End the calls that longjmp or an exception abandons for the frame at `position`. */
void cv_tracer_jump_to(uintptr_t position);
void cv_tracer_unwind_to(uintptr_t position);
/* Ends the calls inlined in that frame, from the first that was entered inside the try block. */
void cv_tracer_catch(bool (*is_inside_try)(uintptr_t site));
/* The ticks that one hook takes. */
int64_t cv_tracer_measure_hooks(void);

/* clock.c */

extern bool cv_tracer_has_usual_clock;

void cv_tracer_start_clock(void);
/* The time since then, in both units. */
void cv_tracer_elapsed(int64_t *ticks, int64_t *nanoseconds);

static inline int64_t cv_tracer_usual_ticks(void)
{
#ifdef __x86_64__
    return (int64_t)__builtin_ia32_rdtsc();
#else
    return cv_runtime_nanoseconds(CLOCK_MONOTONIC);
#endif
}

static inline int64_t cv_tracer_ticks(void)
{
    return cv_tracer_has_usual_clock ? cv_tracer_usual_ticks()
                                     : cv_runtime_nanoseconds(CLOCK_MONOTONIC);
}

/* threads.c */

/* Gives this thread a recorder, first starting the tracer if need be. NULL without memory. */
cv_recorder *cv_tracer_attach(void);
cv_recorder *cv_tracer_recorders(void);
/* Whether an instrumented call has been made, here or before a fork. */
bool cv_tracer_started(void);

/* loader.c */

/* Never NULL. */
const cv_runtime_module *cv_tracer_find_module(uintptr_t address);
/* The C library's own dlclose. */
int cv_tracer_close_library(void *handle);

/* save.c and write.c */

void cv_tracer_prepare_output(void);
void cv_tracer_claim_output(void);
void cv_tracer_fork_output(void);
void cv_tracer_save(void);
/* Returns 0, or the errno. */
int cv_tracer_write(int descriptor);

/* deferral.c */

/* Leaves the signal pending and blocked until the interrupted hook ends, if there is one. */
bool cv_tracer_defer(int number, siginfo_t *info, ucontext_t *interrupted);
void cv_tracer_deliver_deferred(void);

/* jumps.c */

void cv_tracer_prepare_jumps(void);

#pragma GCC visibility pop

#endif
