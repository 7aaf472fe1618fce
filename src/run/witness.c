#include "process.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* `timeout` and its like signal the process first and its group a moment later. */
static const struct timespec patience = {.tv_nsec = 50000000};

G_GNUC_NORETURN static void testify(int socket)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    /* `killall callviz` must not look like a signal to the group. */
    prctl(PR_SET_NAME, "signal-witness");

    for (int number; read(socket, &number, sizeof number) == sizeof number;) {
        sigemptyset(&signals);
        sigaddset(&signals, number);
        bool saw = sigtimedwait(&signals, NULL, &patience) == number;
        send(socket, &saw, sizeof saw, MSG_NOSIGNAL);
    }
    _exit(0);
}

bool cv_witness_start(cv_child *witness, GError **error)
{
    if (!cv_process_fork(witness, error))
        return false;
    if (witness->id == 0)
        testify(witness->socket);
    return true;
}

bool cv_witness_saw(const cv_child *witness, int signal_number)
{
    bool saw = false;
    return send(witness->socket, &signal_number, sizeof signal_number, MSG_NOSIGNAL) > 0 &&
           read(witness->socket, &saw, sizeof saw) == sizeof saw && saw;
}
