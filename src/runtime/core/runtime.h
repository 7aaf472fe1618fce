/* The core of every library that is loaded into a profiled program. It follows the process through
 * its threads, forks, signals and endings, unseen by the program, and calls the collectors' hooks.
 * Until a collector starts, its stand-ins only pass calls on. */
#ifndef CALLVIZ_RUNTIME_CORE_RUNTIME_H
#define CALLVIZ_RUNTIME_CORE_RUNTIME_H

#include "runtime/core/next.h"
#include "runtime/core/system.h"

#include <ucontext.h>

typedef enum {
    /* Write all that was recorded so far, and carry on. Often in a signal handler, with every
     * signal blocked, and never in two threads at once. */
    CV_ON_SAVE,
    CV_ON_FORK, /* in the child, with every signal blocked */
    CV_ON_EXEC, /* before the save */
    CV_ON_FAILED_EXEC,
    CV_ON_THREAD_START, /* in that thread; these two only in a library that has threads.c */
    CV_ON_THREAD_END,
    CV_EVENT_COUNT,
} cv_runtime_event;

/* Any of these may be NULL. */
typedef struct {
    void (*on[CV_EVENT_COUNT])(void);
    /* Sees each watched signal before the program does. True if that is the end of it. */
    bool (*intercept)(int number, siginfo_t *info, ucontext_t *interrupted);
} cv_runtime_hooks;

#pragma GCC visibility push(hidden)

/* start.c */

/* From now on the collector is told to save when the image ends by its own will, and on the signal
 * that CALLVIZ_SAVE_SIGNAL names. Once for each collector. */
void cv_runtime_start(const cv_runtime_hooks *hooks);

/* hooks.c */

/* True for the first collector. */
bool cv_runtime_add_hooks(const cv_runtime_hooks *hooks);
/* False before any collector starts, and in a child of vfork, which must leave memory alone. */
bool cv_runtime_owns_process(void);
/* These do nothing unless it does. They keep errno. */
void cv_runtime_notify(cv_runtime_event event);
void cv_runtime_save(void);
/* Runs `work` where no save can overlap it. */
void cv_runtime_between_saves(void (*work)(void *data), void *data);
bool cv_runtime_intercept(int number, siginfo_t *info, ucontext_t *interrupted);

/* endings.c */

void cv_runtime_watch_endings(void);

/* signals.c */

void cv_runtime_watch_save_signal(void);
/* From now on, also save before a signal kills the process. */
void cv_runtime_watch_signals(void);
/* Takes over an action that the C library has installed for itself. */
void cv_runtime_watch_signal(int number);
bool cv_runtime_is_watched(int number);
/* The C library's own sigaction. */
int cv_runtime_kernel_action(int number, const struct sigaction *action, struct sigaction *old);
/* For `intercept`: makes the signal pending again, and blocked in the code that it interrupted. */
bool cv_runtime_postpone(int number, siginfo_t *info, ucontext_t *interrupted);

/* signal_stack.c: a stack for each thread, on which to save when its own has overflowed */

enum { CV_SIGNAL_STACK_SIZE = 256 << 10 };

/* The lowest address of an unused stack, or NULL. */
char *cv_runtime_allocate_signal_stack(void);
void cv_runtime_free_signal_stack(char *stack);
/* Makes it this thread's. An alternate stack of the program's own still comes first. */
void cv_runtime_adopt_signal_stack(char *stack);
/* Frees this thread's. */
void cv_runtime_drop_signal_stack(void);
/* This thread's, or NULL. */
char *cv_runtime_signal_stack(void);
/* sigaltstack as the kernel sees it. */
int cv_runtime_kernel_stack(const stack_t *stack, stack_t *old);

/* threads.c */

/* Gives this thread, and each that starts from now on, a signal stack. */
void cv_runtime_watch_threads(void);
/* A collector may define this, to start before a thread that a library's constructor creates. */
__attribute__((weak)) void cv_runtime_start_early(void);
/* A stack address just outside all of the program's frames in this thread, or 0. */
uintptr_t cv_runtime_stack_base(void);

#pragma GCC visibility pop

#endif
