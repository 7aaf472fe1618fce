/* Getting glibc's tables into a file.
 *
 * Only `_mcleanup` writes them, and it frees them too. That would crash a thread that is counting
 * a call, and can deadlock in a signal handler. So a short-lived copy of the process calls it. */
#include "runtime/gmon/snapshot.h"
#include "runtime/core/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/gmon.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICK_MICROSECONDS = 20000,
    MAX_TICKS_BEFORE_WRITING = 50,
    MAX_ATTEMPTS = 3,
    COPY_WROTE = 0,
    COPY_FAILED = 1,
    COPY_STUCK = 2,
};

#define PREFIX_VARIABLE "GMON_OUT_PREFIX="

static char draft[PATH_MAX];
static const char *destination;
static volatile sig_atomic_t ticks;
static alignas(64) char copy_stack[128 << 10];

/* Sets `draft` to the file that glibc will write, and returns the variable that makes it do so. */
static char *name_draft(const char *folder)
{
    static char variable[PATH_MAX];
    stpcpy(stpcpy(stpcpy(variable, PREFIX_VARIABLE), folder), "/draft");
    stpcpy(stpcpy(draft, variable + strlen(PREFIX_VARIABLE)), ".");
    cv_runtime_append_number(draft, sizeof draft, (uint64_t)getpid());
    return variable;
}

/* glibc falls back on ./gmon.out if it cannot create its file, so that is tried first. */
static int write_draft(void *variable)
{
    int file = open(draft, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return errno;
    close(file);
    unlink(draft);

    char *only[] = {variable, NULL}, **own = environ;
    environ = only;
    CV_NEXT(_mcleanup)();
    environ = own;
    return 0;
}

/* glibc writes with functions that would let the thread be cancelled. */
static int forbid_cancelling(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

bool cv_tables_release(const char *folder, const char *path)
{
    int cancel_state = forbid_cancelling();
    bool wrote = cv_runtime_with_descriptors(write_draft, name_draft(folder)) == 0;
    if (wrote && (!path || rename(draft, path) != 0))
        unlink(draft);
    pthread_setcancelstate(cancel_state, NULL);
    return wrote;
}

static void end_copy(int status)
{
    syscall(SYS_exit_group, status);
}

/* The copy may hang or crash on a lock or a heap that another thread was using. If the file has
 * been closed by then, nothing is lost. */
static void check_copy(int number)
{
    bool writing = fcntl(STDIN_FILENO, F_GETFD) >= 0;
    if (!writing && rename(draft, destination) == 0)
        end_copy(COPY_WROTE);
    if (number != SIGALRM)
        end_copy(COPY_FAILED);
    bool past_header = writing && lseek(STDIN_FILENO, 0, SEEK_CUR) > 20;
    if (!past_header && ++ticks > MAX_TICKS_BEFORE_WRITING)
        end_copy(COPY_STUCK);
}

static void guard_copy(void)
{
    static const int guarded[] = {SIGALRM, SIGABRT, SIGSEGV, SIGBUS};
    struct sigaction action = {.sa_handler = check_copy, .sa_flags = SA_RESTART};
    sigset_t mask;
    sigfillset(&action.sa_mask);
    sigfillset(&mask);
    for (size_t i = 0; i < sizeof guarded / sizeof *guarded; i++) {
        cv_runtime_kernel_action(guarded[i], &action, NULL);
        sigdelset(&mask, guarded[i]);
    }
    struct itimerval tick = {{0, TICK_MICROSECONDS}, {0, TICK_MICROSECONDS}};
    setitimer(ITIMER_REAL, &tick, NULL);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}

static int run_copy(void *folder)
{
    char *variable = name_draft(folder);
    forbid_cancelling();
    /* The file now gets descriptor 0, and a damaged heap complains to no one. */
    close(STDIN_FILENO);
    close(STDERR_FILENO);
    prctl(PR_SET_DUMPABLE, 0);
    guard_copy();
    bool wrote = write_draft(variable) == 0;

    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    end_copy(wrote && rename(draft, destination) == 0 ? COPY_WROTE : COPY_FAILED);
    return 0;
}

bool cv_snapshot_write(const char *folder, const char *path)
{
    destination = path;
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        /* Unlike fork, this runs no handlers, sends no SIGCHLD and is hidden from plain waits. */
        pid_t copy = clone(run_copy, copy_stack + sizeof copy_stack, 0, (void *)folder);
        int status = 0;
        if (copy < 0)
            return false;
        /* The C library's wait would let the thread be cancelled here. */
        while (syscall(SYS_wait4, copy, &status, __WCLONE, NULL) < 0)
            if (errno != EINTR)
                return false;
        if (!WIFEXITED(status) || WEXITSTATUS(status) != COPY_STUCK)
            return status == 0;
    }
    return false;
}
