/* What the runtimes use instead of malloc, printf and mutexes. All of it is safe in a signal
 * handler, and none of it lets the thread be cancelled. */
#ifndef CALLVIZ_RUNTIME_CORE_SYSTEM_H
#define CALLVIZ_RUNTIME_CORE_SYSTEM_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#define CV_EXPORT __attribute__((visibility("default")))
/* The other models may call malloc at a thread's first use. */
#define CV_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

enum { CV_THREAD_NAME_SIZE = 16 };

#pragma GCC visibility push(hidden)

/* Zeroed pages, or NULL. */
void *cv_runtime_map(size_t size);
/* 0 if the clock cannot be read. */
int64_t cv_runtime_nanoseconds(clockid_t clock);

/* These add to a string as much as fits in `size`. */
void cv_runtime_append(char *string, size_t size, const char *more);
void cv_runtime_append_number(char *string, size_t size, uint64_t number);

/* Like pthread_sigmask, but it also reaches the signals that the C library keeps for itself. */
void cv_runtime_change_mask(int how, const sigset_t *set, sigset_t *old);
/* Blocks every signal, giving the mask that `cv_runtime_unblock` puts back. */
sigset_t cv_runtime_block(void);
void cv_runtime_unblock(const sigset_t *mask);

/* Runs `work` with `lock` held, for a caller that no handler can interrupt. Rather than hang the
 * program behind a thread that is stuck, it leaves the work undone after ten seconds or more. */
void cv_runtime_with_lock(atomic_bool *lock, void (*work)(void *data), void *data);
/* The same for any caller: it blocks every signal meanwhile, and keeps errno. */
void cv_runtime_exclusively(atomic_bool *lock, void (*work)(void *data), void *data);

/* Runs `work`, which returns 0 or an errno. If the program has used up its file descriptors, runs
 * it again where a few are free. */
int cv_runtime_with_descriptors(int (*work)(void *data), void *data);

/* Leaves `name` as it is if the thread has ended. */
void cv_runtime_read_thread_name(pid_t thread, char name[CV_THREAD_NAME_SIZE]);

#pragma GCC visibility pop

#endif
