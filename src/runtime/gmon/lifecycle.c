/* A process's profile from its start, or its fork, to its exit. */
#include "preload.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/gmon.h>
#include <time.h>
#include <unistd.h>

enum { MAX_FILE_NAME = 128 };

void moncontrol(int on);

static char folder[PATH_MAX - MAX_FILE_NAME]; /* empty unless this is a -pg program under `run` */
static char profile_path[PATH_MAX], executable[PATH_MAX];
static unsigned long text_low, text_high;
static _Atomic pid_t recorded_process; /* 0 once the profile has ended */
static bool has_tables, paused;
static atomic_flag busy = ATOMIC_FLAG_INIT;

typedef struct {
    sigset_t mask;
    int cancel_state, error;
} interruptions;

/* Nothing may interrupt the holder of the lock, as it would want the lock too. */
static interruptions lock(void)
{
    interruptions before = {.error = errno};
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before.mask);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before.cancel_state);
    while (atomic_flag_test_and_set(&busy))
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return before;
}

static void unlock(const interruptions *before)
{
    atomic_flag_clear(&busy);
    pthread_setcancelstate(before->cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &before->mask, NULL);
    errno = before->error;
}

bool cv_gmon_is_recording(void)
{
    return recorded_process == getpid();
}

void cv_gmon_save(void)
{
    if (!cv_gmon_is_recording())
        return;
    interruptions before = lock();
    if (cv_gmon_is_recording())
        cv_snapshot_write(folder, profile_path);
    unlock(&before);
}

/* The time is part of the name because a process id outlives exec, and is used again. */
static void announce(void)
{
    struct timespec now;
    char id[64], link[PATH_MAX];
    clock_gettime(CLOCK_MONOTONIC, &now);
    snprintf(id, sizeof id, "%012lld%09ld.%d", (long long)now.tv_sec, now.tv_nsec, getpid());
    snprintf(profile_path, sizeof profile_path, "%s/gmon.%s", folder, id);
    snprintf(link, sizeof link, "%s/program.%s", folder, id);
    recorded_process = symlink(executable, link) == 0 ? getpid() : 0;
}

static void start_afresh(void)
{
    interruptions before = lock();
    recorded_process = 0;
    if (!has_tables || cv_tables_release(folder, NULL)) {
        cv_next()->monstartup(text_low, text_high);
        has_tables = true;
        if (paused)
            cv_next()->moncontrol(0);
        announce();
    }
    unlock(&before);
}

/* A child inherits its parent's counts, and no timer. */
static void start_in_child(void)
{
    atomic_flag_clear(&busy);
    if (recorded_process)
        start_afresh();
}

static bool read_settings(void)
{
    const char *wanted = getenv("CALLVIZ_GMON_FOLDER");
    if (!wanted || !*wanted || strlen(wanted) >= sizeof folder ||
        readlink("/proc/self/exe", executable, sizeof executable - 1) < 0)
        return false;
    stpcpy(folder, wanted);
    return true;
}

/* The start-up code of every -pg program calls this, and has `_mcleanup` run at exit. */
CV_EXPORT void __monstartup(unsigned long lowpc, unsigned long highpc)
{
    bool first = !*folder;
    if (first && !read_settings()) {
        cv_next()->monstartup(lowpc, highpc);
        return;
    }
    if (cv_gmon_is_recording())
        return;
    text_low = lowpc;
    text_high = highpc;
    paused = false;
    start_afresh();
    if (!first)
        return;
    /* After the first allocation, so that an allocator's own fork handler runs before this one. */
    pthread_atfork(NULL, NULL, start_in_child);
    at_quick_exit(cv_gmon_save);
    const char *save_signal = getenv("CALLVIZ_SAVE_SIGNAL");
    cv_signals_watch(save_signal ? (int)strtol(save_signal, NULL, 10) : 0);
}

CV_EXPORT void monstartup(unsigned long lowpc, unsigned long highpc)
{
    __monstartup(lowpc, highpc);
}

CV_EXPORT void moncontrol(int on)
{
    paused = !on;
    cv_next()->moncontrol(on);
}

CV_EXPORT void _mcleanup(void)
{
    if (!*folder) {
        cv_next()->mcleanup();
        return;
    }
    if (!cv_gmon_is_recording())
        return;
    /* This gives SIGPROF its deadly default action back, so it is not done with one held up. */
    cv_next()->moncontrol(0);
    interruptions before = lock();
    /* A process at its limit of memory or of children gets no copy, but can still write. */
    if (cv_gmon_is_recording() && !cv_snapshot_write(folder, profile_path))
        has_tables = !cv_tables_release(folder, profile_path);
    recorded_process = 0;
    unlock(&before);
}

CV_EXPORT void _exit(int status)
{
    cv_gmon_save();
    cv_next()->exit(status);
    __builtin_unreachable();
}

CV_EXPORT void _Exit(int status)
{
    _exit(status);
}

/* Its parent leaves by an `_exit` inside the C library. */
CV_EXPORT int daemon(int nochdir, int noclose)
{
    cv_gmon_save();
    return cv_next()->daemon(nochdir, noclose);
}
