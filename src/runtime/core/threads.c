/* Follows each thread from its start to its end. The tracer does without this, as a thread's first
 * instrumented call announces it. */
#include "runtime/core/runtime.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>
#if __GLIBC_PREREQ(2, 28)
#include <threads.h>
#endif

extern void *__libc_stack_end;

/* Handed to the new thread at the far end of its signal stack. */
typedef struct {
    cv_any_function routine;
    void *argument;
} thread_start;

static pthread_key_t thread_key;
static atomic_bool watching;
static CV_THREAD_LOCAL uintptr_t stack_base;

uintptr_t cv_runtime_stack_base(void)
{
    return stack_base;
}

/* Asks for a second round, so that the program's own destructors run first. */
static void end_thread(void *round)
{
    if (round != &thread_key && pthread_setspecific(thread_key, &thread_key) == 0)
        return;
    cv_runtime_notify(CV_ON_THREAD_END);
    cv_runtime_drop_signal_stack();
}

void cv_runtime_watch_threads(void)
{
    if (watching)
        return;
    if (getpid() == syscall(SYS_gettid))
        stack_base = (uintptr_t)__libc_stack_end;
    cv_runtime_adopt_signal_stack(cv_runtime_allocate_signal_stack());
    watching = pthread_key_create(&thread_key, end_thread) == 0;
    if (watching)
        pthread_setspecific(thread_key, &stack_base);
}

/* NULL if the thread is to start as it would alone. */
static thread_start *prepare_thread(cv_any_function routine, void *argument)
{
    if (cv_runtime_start_early)
        cv_runtime_start_early();
    thread_start *start = watching ? (void *)cv_runtime_allocate_signal_stack() : NULL;
    if (start)
        *start = (thread_start){routine, argument};
    return start;
}

static thread_start begin_thread(thread_start *handed, void *base)
{
    thread_start start = *handed;
    stack_base = (uintptr_t)base;
    cv_runtime_adopt_signal_stack((char *)handed);
    if (pthread_setspecific(thread_key, &stack_base) == 0)
        cv_runtime_notify(CV_ON_THREAD_START);
    return start;
}

static void *run_posix_thread(void *handed)
{
    thread_start start = begin_thread(handed, __builtin_dwarf_cfa());
    return ((void *(*)(void *))start.routine)(start.argument);
}

CV_INTERPOSE int pthread_create(pthread_t *restrict newthread, const pthread_attr_t *restrict attr,
                                void *(*start_routine)(void *), void *restrict arg)
{
    thread_start *start = prepare_thread((cv_any_function)start_routine, arg);
    int error = CV_NEXT(pthread_create)(newthread, attr, start ? run_posix_thread : start_routine,
                                        start ? start : arg);
    if (error)
        cv_runtime_free_signal_stack((char *)start);
    return error;
}

#if __GLIBC_PREREQ(2, 28)
static int run_c11_thread(void *handed)
{
    thread_start start = begin_thread(handed, __builtin_dwarf_cfa());
    return ((thrd_start_t)start.routine)(start.argument);
}

CV_INTERPOSE int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    thread_start *start = prepare_thread((cv_any_function)func, arg);
    int result = CV_NEXT(thrd_create)(thr, start ? run_c11_thread : func, start ? start : arg);
    if (result != thrd_success)
        cv_runtime_free_signal_stack((char *)start);
    return result;
}
#endif
