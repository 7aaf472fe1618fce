/* The collector that `callviz run` preloads into -pg programs. glibc still counts and samples; this
 * decides when its tables are written, and where. It does nothing in other programs.
 *
 * In the folder that CALLVIZ_GMON_FOLDER names, each process leaves `program.ID`, a link to its
 * executable, when it starts, and `gmon.ID` whenever it saves. */
#include "runtime/core/runtime.h"
#include "runtime/gmon/snapshot.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/gmon.h>
#include <sys/time.h>
#include <unistd.h>

enum { MAX_FILE_NAME = 128 };

void moncontrol(int on);

static char folder[PATH_MAX - MAX_FILE_NAME]; /* empty unless this is a -pg program under `run` */
static char profile_path[PATH_MAX], executable[PATH_MAX];
static unsigned long text_low, text_high;
static _Atomic pid_t recorded_process; /* 0 once the profile has ended */
static bool constructed, start_is_due, has_tables, paused;
static CV_THREAD_LOCAL struct itimerval timer_before_exec;

static bool is_recording(void)
{
    return recorded_process == getpid();
}

static void save(void)
{
    if (is_recording())
        cv_snapshot_write(folder, profile_path);
}

/* exec discards the profile, but keeps its timer, whose next signal would kill the new program. */
static void stop_timer(void)
{
    timer_before_exec = (struct itimerval){0};
    if (is_recording())
        setitimer(ITIMER_PROF, &(struct itimerval){0}, &timer_before_exec);
}

static void restart_timer(void)
{
    struct itimerval timer = timer_before_exec;
    if (!timerisset(&timer.it_interval))
        return;
    if (!timerisset(&timer.it_value))
        timer.it_value = timer.it_interval;
    setitimer(ITIMER_PROF, &timer, NULL);
}

static void ignore_signal(int number)
{
    (void)number;
}

/* When its histogram stops, glibc puts back the action that it found for SIGPROF. That must not be
 * the core's, nor kill the process if a last signal is still on its way. */
static void hand_sigprof_to_glibc(void)
{
    struct sigaction action;
    sigaction(SIGPROF, NULL, &action);
    if (action.sa_handler == SIG_DFL)
        action = (struct sigaction){.sa_handler = ignore_signal, .sa_flags = SA_RESTART};
    cv_runtime_kernel_action(SIGPROF, &action, NULL);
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

static void start_afresh(void *unused)
{
    (void)unused;
    recorded_process = 0;
    if (has_tables && !cv_tables_release(folder, NULL))
        return;
    hand_sigprof_to_glibc();
    CV_NEXT(__monstartup)(text_low, text_high);
    has_tables = true;
    if (paused)
        CV_NEXT(moncontrol)(0);
    else
        cv_runtime_watch_signal(SIGPROF);
    announce();
}

/* A child inherits its parent's counts, and no timer. */
static void start_in_child(void)
{
    if (recorded_process)
        cv_runtime_between_saves(start_afresh, NULL);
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

/* The executable comes first. Before glibc 2.35 its start-up code asks for a range from `_start`,
 * and the linker puts `main` and all cold or hot code before that. */
static int widen_to_executable(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        uintptr_t start = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
        if (info->dlpi_phdr[i].p_type == PT_LOAD && text_low - start < info->dlpi_phdr[i].p_memsz) {
            text_low = start;
            break;
        }
    }
    return 1;
}

static void start(void)
{
    static const cv_runtime_hooks hooks = {
        .on = {[CV_ON_SAVE] = save, [CV_ON_EXEC] = stop_timer, [CV_ON_FAILED_EXEC] = restart_timer},
    };
    bool first = !*folder;
    if (first && !read_settings()) {
        CV_NEXT(__monstartup)(text_low, text_high);
        return;
    }
    if (first) {
        cv_runtime_start(&hooks);
        cv_runtime_watch_threads();
        cv_runtime_watch_signals();
        dl_iterate_phdr(widen_to_executable, NULL);
    }
    paused = false;
    cv_runtime_between_saves(start_afresh, NULL);
    /* After the first allocation, so that an allocator's own fork handler runs before this one. */
    if (first)
        pthread_atfork(NULL, NULL, start_in_child);
}

/* The start-up code of every -pg program calls this, and has `_mcleanup` run at exit. On RISC-V and
 * LoongArch it does so before there is an environment to read, so the start has to wait. */
CV_EXPORT void __monstartup(unsigned long lowpc, unsigned long highpc)
{
    if (is_recording())
        return;
    text_low = lowpc;
    text_high = highpc;
    start_is_due = !constructed && !environ;
    if (!start_is_due)
        start();
}

__attribute__((constructor)) static void start_if_due(void)
{
    int saved_errno = errno;
    cv_runtime_find_next_symbols();
    constructed = true;
    if (start_is_due)
        start();
    errno = saved_errno;
}

CV_EXPORT void monstartup(unsigned long lowpc, unsigned long highpc)
{
    __monstartup(lowpc, highpc);
}

CV_EXPORT void moncontrol(int on)
{
    bool resumes = on && is_recording();
    paused = !on;
    if (resumes)
        hand_sigprof_to_glibc();
    CV_NEXT(moncontrol)(on);
    if (resumes)
        cv_runtime_watch_signal(SIGPROF);
}

static void finish(void *unused)
{
    (void)unused;
    /* A process at its limit of memory or of children gets no copy, but can still write. */
    if (is_recording() && !cv_snapshot_write(folder, profile_path))
        has_tables = !cv_tables_release(folder, profile_path);
    recorded_process = 0;
}

CV_EXPORT void _mcleanup(void)
{
    if (!*folder) {
        CV_NEXT(_mcleanup)();
    } else if (is_recording()) {
        CV_NEXT(moncontrol)(0);
        cv_runtime_between_saves(finish, NULL);
    }
}
