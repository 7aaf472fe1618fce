/* Starting the program from a fresh image of callviz. The kernel's figure for a process's peak
 * memory outlives exec, so in a plain child it would begin at whatever callviz has read so far. */
#include "callviz/run.h"
#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define LAUNCHER "callviz-launcher"
/* The gate, the file, its arguments and its environment. */
#define ORDER_TYPE "(hayaayaay)"

enum { STACK_SIZE = 64 << 10 };

typedef struct {
    int gate;
    const char *file;
    char **argv, **environment;
} order;

static int execute_when_told(void *data)
{
    const order *given = data;
    /* If callviz is killed outright, the program should not run on unwatched. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    /* A profiler that attaches now takes this for the thread's name. */
    prctl(PR_SET_NAME, strrchr(given->file, '/') + 1);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    fcntl(given->gate, F_SETFD, FD_CLOEXEC);

    pid_t self = getpid();
    send(given->gate, &self, sizeof self, MSG_NOSIGNAL);
    char word;
    if (TEMP_FAILURE_RETRY(read(given->gate, &word, 1)) == 1) {
        execve(given->file, given->argv, given->environment);
        int reason = errno;
        send(given->gate, &reason, sizeof reason, MSG_NOSIGNAL);
    }
    _exit(CV_STATUS_CANNOT_START);
}

void cv_run_serve_if_launcher(int argc, char **argv)
{
    if (argc != 2 || strcmp(argv[0], LAUNCHER) != 0)
        return;
    int descriptor = (int)strtol(argv[1], NULL, 10);
    GMappedFile *file = g_mapped_file_new_from_fd(descriptor, false, NULL);
    if (!file)
        _exit(CV_STATUS_OWN_FAILURE);
    close(descriptor);
    order given;
    g_variant_get(
        g_variant_new_from_bytes(G_VARIANT_TYPE(ORDER_TYPE), g_mapped_file_get_bytes(file), false),
        "(h^ay^aay^aay)", &given.gate, &given.file, &given.argv, &given.environment);
    /* Only a new process has a new figure. This one becomes callviz's own child. */
    alignas(16) char stack[STACK_SIZE];
    _exit(clone(execute_when_told, stack + sizeof stack, CLONE_PARENT | SIGCHLD, &given) < 0);
}

/* The order goes in a file, as the program's environment is not the launcher's. */
static void become_launcher(const order *given)
{
    g_autoptr(GVariant) packed =
        g_variant_new("(h^ay^aay^aay)", given->gate, given->file, given->argv, given->environment);
    size_t size = g_variant_get_size(packed);
    int descriptor = memfd_create("order", 0);
    g_autofree char *number = g_strdup_printf("%d", descriptor);
    /* To bind symbols later, the new process would page in parts of every library. */
    g_setenv("LD_BIND_NOW", "1", true);
    if (write(descriptor, g_variant_get_data(packed), size) == (ssize_t)size &&
        fcntl(given->gate, F_SETFD, 0) == 0)
        execl("/proc/self/exe", LAUNCHER, number, NULL);
}

static bool hold(cv_child *process, order given, bool is_launched, GError **error)
{
    if (!cv_process_fork(process, error))
        return false;
    given.gate = process->socket;
    if (process->id == 0) {
        if (!is_launched)
            execute_when_told(&given);
        become_launcher(&given);
        _exit(CV_STATUS_OWN_FAILURE);
    }
    pid_t held;
    if (TEMP_FAILURE_RETRY(read(process->socket, &held, sizeof held)) != sizeof held) {
        cv_process_dismiss(process);
        return cv_fail(error, "cannot start a process; check ulimit -u");
    }
    if (is_launched)
        cv_process_reap(process->id);
    process->id = held;
    return true;
}

bool cv_process_hold(cv_child *process, const char *file, char **argv, char **environment,
                     GError **error)
{
    order given = {.file = file, .argv = argv, .environment = environment};
    /* Without /proc, say, a plain child must do. */
    return hold(process, given, true, NULL) || hold(process, given, false, error);
}
