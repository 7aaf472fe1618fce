#include "process.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* `timeout` and its like signal the process first and its group a moment later. */
static const struct timespec patience = {.tv_nsec = 50000000};

G_GNUC_NORETURN static void report_signals(int socket)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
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
    if (!cv_process_fork(group_watcher, error))
        return false;
    if (group_watcher->id == 0)
        report_signals(group_watcher->socket);
    return true;
}

bool cv_group_watcher_saw(const cv_child *group_watcher, int signal_number)
{
    bool saw = false;
    return send(group_watcher->socket, &signal_number, sizeof signal_number, MSG_NOSIGNAL) > 0 &&
           read(group_watcher->socket, &saw, sizeof saw) == sizeof saw && saw;
}
