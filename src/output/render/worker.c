#include "worker.h"
#include "callviz/memory.h"
#include "callviz/model.h"
#include "graphviz.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CHANNEL = STDERR_FILENO + 1, ROOM_FOR_PLUGINS = 48 << 20 };

/* Sends (POLLOUT) or receives (POLLIN) exactly `size` bytes. */
static int transfer(int channel, short direction, char *bytes, size_t size, gint64 deadline)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = direction == POLLIN
                            ? recv(channel, bytes + done, size - done, MSG_DONTWAIT)
                            : send(channel, bytes + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count > 0) {
            done += (size_t)count;
            continue;
        }
        if (count == 0 || errno != EAGAIN)
            return count == 0 ? EPIPE : errno;
        gint64 microseconds = deadline - g_get_monotonic_time();
        if (microseconds <= 0)
            return ETIMEDOUT;
        poll(&(struct pollfd){.fd = channel, .events = direction}, 1,
             (int)MIN(microseconds / 1000 + 1, G_MAXINT));
    }
    return 0;
}

int cv_worker_send(int channel, const cv_worker_message *message, const char *body, gint64 deadline)
{
    int code = transfer(channel, POLLOUT, (char *)message, sizeof *message, deadline);
    return code ? code : transfer(channel, POLLOUT, (char *)body, message->size, deadline);
}

int cv_worker_receive(int channel, cv_worker_message *message, char **body, gint64 deadline)
{
    int code = transfer(channel, POLLIN, (char *)message, sizeof *message, deadline);
    if (code)
        return code;
    *body = g_malloc0(message->size + 1);
    return transfer(channel, POLLIN, *body, message->size, deadline);
}

/* The worker dies with its parent. It leaves the process group, to be spared a Ctrl-C that the
 * parent survives, as `callviz run` does. */
static void tie_to(pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(EXIT_FAILURE);
    setpgid(0, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

static void exit_at_once(void)
{
    _exit(EXIT_FAILURE);
}

/* The parent's handlers must not tidy up the parent's files when Graphviz exits or is killed. */
static void drop_handlers(void)
{
    atexit(exit_at_once);
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, number == SIGXFSZ ? SIG_IGN : SIG_DFL);
}

/* Keeps nothing of the user's open, so that no pipeline waits for the worker. */
static void replace_descriptors(int channel, int log)
{
    /* The channel has a standard stream's number if the user closed that stream. */
    channel = fcntl(channel, F_DUPFD, CHANNEL + 1);
    if (dup2(log, STDIN_FILENO) < 0 || dup2(log, STDOUT_FILENO) < 0 ||
        dup2(log, STDERR_FILENO) < 0 || dup2(channel, CHANNEL) < 0)
        _exit(EXIT_FAILURE);
    closefrom(CHANNEL + 1);
}

static bool perform(cv_graphviz *graphviz, cv_worker_message *message, const char *body, FILE *out)
{
    switch (message->task) {
    case CV_WORKER_LIST_TYPES:
        cv_graphviz_list_types(graphviz, out);
        return true;
    case CV_WORKER_LAY_OUT:
        return cv_graphviz_lay_out(graphviz, body, message->tidy, &message->layout);
    case CV_WORKER_RENDER:
        return cv_graphviz_render(graphviz, body, &message->dpi, out);
    }
    return false;
}

static bool answer_request(cv_graphviz *graphviz)
{
    cv_worker_message message;
    g_autofree char *request = NULL;
    if (cv_worker_receive(CHANNEL, &message, &request, CV_NO_DEADLINE) != 0)
        return false;
    g_autofree char *reply = NULL;
    FILE *out = open_memstream(&reply, &message.size);
    if (!out)
        return false;
    message.succeeded = perform(graphviz, &message, request, out);
    return fclose(out) == 0 && cv_worker_send(CHANNEL, &message, reply, CV_NO_DEADLINE) == 0;
}

void cv_worker_run(pid_t parent, int channel, int log)
{
    tie_to(parent);
    drop_handlers();
    replace_descriptors(channel, log);
    cv_set_out_of_memory_status(CV_WORKER_OUT_OF_MEMORY);
    cv_prepare_heap();
    /* Graphviz takes a plug-in that it cannot map for a missing one, and does without. */
    cv_require_memory(ROOM_FOR_PLUGINS);
    cv_graphviz *graphviz = cv_graphviz_create();
    while (answer_request(graphviz))
        continue;
    _exit(EXIT_FAILURE);
}
