/* Watching over the program: passing signals on, stopping it in time, and adding up what it used.
 *
 * Stopping goes save, SIGTERM, SIGKILL, each with a deadline, so it cannot hang. */
#include "collector.h"
#include "process.h"

#include <math.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* In seconds. SIGTERM from outside allows a server's orderly shutdown more time. */
static const double save_limit = 1, short_grace = 2, long_grace = 10, kill_limit = 2;
static const double poll_interval = 0.02, linger_interval = 0.25, linger_note_delay = 1;

/* A program may ignore Ctrl-C, or have its own use for it. Pressing on stops it all the same. */
static const double press_interval = 2;
static const unsigned presses_to_stop = 3;

static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

typedef struct {
    cv_run *run;
    cv_child group_watcher;
    GArray *bystanders; /* children of callviz that are not the program's */
    sigset_t signals;
    double started, deadline;
    bool ended;       /* the first process has */
    bool interrupted; /* by Ctrl-C or the like, which the program may well survive */
    bool terminated;  /* callviz was told to stop the program */
    bool group_terminated;
    unsigned presses; /* of Ctrl-C, in quick succession */
    double last_press;
} watch;

static double now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

static void account_for(watch *w, pid_t process, int status, const struct rusage *usage)
{
    cv_run_figures *figures = &w->run->figures;
    figures->wall_seconds = now() - w->started;
    figures->user_seconds += seconds_of(usage->ru_utime);
    figures->system_seconds += seconds_of(usage->ru_stime);
    figures->peak_rss_bytes = MAX(figures->peak_rss_bytes, (uint64_t)usage->ru_maxrss * 1024);
    w->run->sleeps += (uint64_t)usage->ru_nvcsw;
    if (w->ended || process != w->run->process)
        return;
    w->ended = true;
    w->run->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    figures->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void reap(watch *w)
{
    /* A child is left in place at first, so that /proc still describes it. */
    siginfo_t child;
    while (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && child.si_pid) {
        if (!w->ended && child.si_pid == w->run->process)
            w->run->first_thread = cv_process_schedule(child.si_pid);
        int status;
        struct rusage usage;
        if (wait4(child.si_pid, &status, WNOHANG | __WALL, &usage) <= 0)
            return;
        if (!cv_process_list_remove(w->bystanders, child.si_pid))
            account_for(w, child.si_pid, status, &usage);
    }
}

/* `group_has_it` says that those in callviz's own process group were sent it already. */
static void signal_descendants(const watch *w, int number, bool group_has_it)
{
    g_autoptr(GArray) descendants = cv_process_descendants(w->bystanders);
    for (guint i = 0; i < descendants->len; i++) {
        pid_t process = g_array_index(descendants, pid_t, i);
        if (!group_has_it || getpgid(process) != getpgrp())
            kill(process, number);
    }
}

static void drop_pending(const sigset_t *signals)
{
    while (sigtimedwait(signals, NULL, &(struct timespec){0}) > 0)
        continue;
}

static void count_press(watch *w)
{
    w->presses = now() - w->last_press < press_interval ? w->presses + 1 : 1;
    w->last_press = now();
    if (w->presses == presses_to_stop - 1 && !w->ended && !w->terminated)
        cv_run_note(w->run, "press Ctrl-C once more to stop %s and draw its profile", w->run->name);
    w->terminated |= w->presses >= presses_to_stop;
}

static void take_signal(watch *w, int number)
{
    bool group_has_it = cv_group_watcher_saw(&w->group_watcher, number);
    sigset_t repeats;
    sigemptyset(&repeats);
    sigaddset(&repeats, number);
    drop_pending(&repeats);

    if (number == SIGTERM) {
        w->terminated = true;
        w->group_terminated = group_has_it;
        return;
    }
    if (number == SIGINT)
        count_press(w);
    w->interrupted |= number != SIGUSR1 && number != SIGUSR2;
    if (w->ended)
        signal_descendants(w, number, group_has_it);
    else if (!group_has_it || getpgid(w->run->process) != getpgrp())
        kill(w->run->process, number);
}

/* Sleeps until a child ends, a signal comes or the time is up. */
static void await_event(watch *w, double seconds)
{
    double longest = w->run->steps->tend ? poll_interval : 3600;
    double whole, fraction = modf(CLAMP(seconds, 0, longest), &whole);
    struct timespec timeout = {(time_t)whole, (long)(fraction * 1e9)};
    int number = sigtimedwait(&w->signals, NULL, &timeout);
    reap(w);
    if (w->run->steps->tend)
        w->run->steps->tend(w->run);
    if (number > 0 && number != SIGCHLD)
        take_signal(w, number);
}

static bool is_anyone_left(watch *w)
{
    g_autoptr(GArray) descendants = cv_process_descendants(w->bystanders);
    reap(w);
    return descendants->len > 0 || !w->ended;
}

/* Counts the files not seen before. A save may replace a file, so they go by inode. */
static guint count_saves(const cv_run *run, GHashTable *seen)
{
    g_autoptr(GPtrArray) files = cv_folder_list(run->folder, run->steps->saved_prefix);
    guint count = 0;
    for (guint i = 0; i < files->len; i++) {
        struct stat status;
        if (stat(files->pdata[i], &status) == 0)
            count += g_hash_table_add(seen, GSIZE_TO_POINTER(status.st_ino)) != 0;
    }
    return count;
}

static void save(watch *w)
{
    if (!w->run->steps->save)
        return;
    g_autoptr(GArray) descendants = cv_process_descendants(w->bystanders);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    count_saves(w->run, seen);
    if (!w->run->steps->save(w->run, descendants))
        return;
    /* The signal reached all of them at once, so by the first file the rest are under way. */
    double limit = now() + save_limit;
    while (count_saves(w->run, seen) == 0 && now() < limit && is_anyone_left(w))
        await_event(w, poll_interval);
}

static void stop(watch *w)
{
    double grace = w->terminated && w->presses < presses_to_stop ? long_grace : short_grace;
    /* A stopped process can neither save nor act on SIGTERM. */
    signal_descendants(w, SIGCONT, false);
    save(w);
    signal_descendants(w, SIGTERM, w->group_terminated);
    for (double limit = now() + grace; now() < limit && is_anyone_left(w);)
        await_event(w, poll_interval);
    for (double limit = now() + kill_limit; now() < limit && is_anyone_left(w);) {
        signal_descendants(w, SIGKILL, false);
        await_event(w, poll_interval);
    }
}

/* Whether a process that will add to the profile is still running. With a time limit, any is. */
static bool is_anyone_awaited(const watch *w)
{
    g_autoptr(GArray) descendants = cv_process_descendants(w->bystanders);
    for (guint i = 0; i < descendants->len; i++)
        if (isfinite(w->deadline) ||
            w->run->steps->awaits(w->run, g_array_index(descendants, pid_t, i)))
            return true;
    return false;
}

/* Waits for the workers or the daemon that the program left. Returns whether they all ended. */
static bool linger(watch *w)
{
    double note_time = isfinite(w->deadline) ? INFINITY : now() + linger_note_delay;
    /* A child that was just forked may not have started its own program yet. */
    if (is_anyone_left(w))
        await_event(w, poll_interval);
    while (!w->interrupted && !w->terminated && now() < w->deadline) {
        if (!is_anyone_awaited(w))
            return true;
        if (now() > note_time) {
            cv_run_note(w->run,
                        "%s has left processes running; waiting for them (Ctrl-C stops them)",
                        w->run->name);
            note_time = INFINITY;
        }
        await_event(w, MIN(linger_interval, w->deadline - now()));
    }
    return false;
}

static void follow(watch *w)
{
    while (!w->ended && !w->terminated && now() < w->deadline)
        await_event(w, w->deadline - now());
    bool timed_out = !w->ended && !w->terminated;
    bool all_done = w->ended && !w->run->fatal_signal && linger(w);
    if (!all_done && is_anyone_left(w))
        stop(w);
    reap(w);
    w->run->figures.known = true;
    w->run->was_stopped = w->interrupted || w->terminated;
    if (timed_out)
        w->run->figures.status = 0;
    else if (!w->ended)
        w->run->figures.status = 128 + SIGKILL;
}

/* A signal that callviz was told to ignore, as by nohup, stays ignored for the program too. */
static void choose_signals(sigset_t *signals)
{
    sigemptyset(signals);
    sigaddset(signals, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++) {
        struct sigaction action;
        if (sigaction(passed_on[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(signals, passed_on[i]);
    }
}

static bool release_and_follow(watch *w, cv_child *program, int *status, GError **error)
{
    sigset_t earlier_mask;
    choose_signals(&w->signals);
    sigprocmask(SIG_BLOCK, &w->signals, &earlier_mask);
    w->bystanders = cv_process_descendants(NULL);
    cv_process_list_remove(w->bystanders, program->id);
    /* Orphans then come to callviz, which can count them and stop them. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    w->started = now();
    double duration = w->run->request->duration;
    w->deadline = duration > 0 ? w->started + duration : INFINITY;
    bool started = cv_process_release(program, w->run->name, status, error);
    if (started) {
        follow(w);
        drop_pending(&w->signals);
    }

    prctl(PR_SET_CHILD_SUBREAPER, 0);
    g_array_unref(w->bystanders);
    sigprocmask(SIG_SETMASK, &earlier_mask, NULL);
    return started;
}

static bool start_and_follow(watch *w, int *status, GError **error)
{
    cv_run *run = w->run;
    cv_child program;
    if (!cv_process_hold(&program, run->file, run->argv, run->environment, error))
        return false;
    run->process = program.id;
    if (run->steps->attach && !run->steps->attach(run, error)) {
        cv_process_dismiss(&program);
        return false;
    }
    return release_and_follow(w, &program, status, error);
}

bool cv_run_supervise(cv_run *run, int *status, GError **error)
{
    watch w = {.run = run};
    /* If this was inherited as ignored, children would vanish with their statuses. */
    signal(SIGCHLD, SIG_DFL);
    if (!cv_group_watcher_start(&w.group_watcher, error))
        return false;
    bool ran = start_and_follow(&w, status, error);
    cv_process_dismiss(&w.group_watcher);
    return ran;
}
