#include "process.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* `timeout` and its like signal the process first and its group a moment later. */
static const struct timespec patience = {.tv_nsec = 50000000};

G_GNUC_NORETURN static void report_signals(int socket)
{
    sigset_t signals;
    /* `killall callviz` must not look like a signal to the group. */
    prctl(PR_SET_NAME, "group-watcher");

    for (int number; read(socket, &number, sizeof number) == sizeof number;) {
        sigemptyset(&signals);
        sigaddset(&signals, number);
        bool saw = sigtimedwait(&signals, NULL, &patience) == number;
        send(socket, &saw, sizeof saw, MSG_NOSIGNAL);
    }
    _exit(0);
}

bool cv_group_watcher_start(cv_child *group_watcher, GError **error)
{
    /* Blocked before the fork, as a signal may come before the child first runs. */
    sigset_t all, earlier;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &earlier);
    bool started = cv_process_fork(group_watcher, error);
    if (started && group_watcher->id == 0)
        report_signals(group_watcher->socket);
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    return started;
}

bool cv_group_watcher_saw(const cv_child *group_watcher, int signal_number)
{
    bool saw = false;
    return send(group_watcher->socket, &signal_number, sizeof signal_number, MSG_NOSIGNAL) > 0 &&
           read(group_watcher->socket, &saw, sizeof saw) == sizeof saw && saw;
}
