/* The collectors that are at work in this process. */
#include "runtime/core/runtime.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* Ends in NULL. Only gmon and the sampler share a library. */
static const cv_runtime_hooks *_Atomic collectors[3];
static pid_t process;
static atomic_bool saving;

bool cv_runtime_owns_process(void)
{
    return process && getpid() == process;
}

void cv_runtime_notify(cv_runtime_event event)
{
    if (!cv_runtime_owns_process())
        return;
    int saved_errno = errno;
    for (size_t i = 0; collectors[i]; i++)
        if (collectors[i]->on[event])
            collectors[i]->on[event]();
    errno = saved_errno;
}

void cv_runtime_between_saves(void (*work)(void *data), void *data)
{
    cv_runtime_exclusively(&saving, work, data);
}

static void save_all(void *unused)
{
    (void)unused;
    cv_runtime_notify(CV_ON_SAVE);
}

void cv_runtime_save(void)
{
    if (cv_runtime_owns_process())
        cv_runtime_between_saves(save_all, NULL);
}

bool cv_runtime_intercept(int number, siginfo_t *info, ucontext_t *interrupted)
{
    for (size_t i = 0; collectors[i]; i++)
        if (collectors[i]->intercept && collectors[i]->intercept(number, info, interrupted))
            return true;
    return false;
}

static void begin_child(void)
{
    sigset_t mask = cv_runtime_block();
    process = getpid();
    saving = false;
    cv_runtime_notify(CV_ON_FORK);
    cv_runtime_unblock(&mask);
}

bool cv_runtime_add_hooks(const cv_runtime_hooks *hooks)
{
    bool first = !collectors[0];
    collectors[first ? 0 : 1] = hooks;
    if (first) {
        process = getpid();
        pthread_atfork(NULL, NULL, begin_child);
    }
    return first;
}
