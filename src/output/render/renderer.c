/* The parent's side of rendering: starts the worker, asks, and explains its failures. */
#include "callviz/render.h"
#include "worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define FEWER_NODES "draw fewer functions with --max-nodes, or write the graph with -Tdot"

struct cv_renderer {
    pid_t worker; /* 0 once it has ended */
    int channel;
    int log; /* all that the worker has printed */
    double timeout;
    bool lacks_fonts;
};

/* Above the standard streams, so that one that the user closed stays closed. */
static int move_up(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

/* Returns 0 or an errno value. */
static int start_worker(cv_renderer *renderer)
{
    int ends[2];
    renderer->log = move_up(memfd_create("graphviz-log", MFD_CLOEXEC));
    if (renderer->log < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    renderer->channel = move_up(ends[0]);
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        cv_worker_run(parent, ends[1], renderer->log);
    int code = child < 0 ? errno : 0;
    close(ends[1]);
    renderer->worker = MAX(child, 0);
    return code;
}

cv_renderer *cv_renderer_create(double timeout, GError **error)
{
    cv_renderer *renderer = g_new(cv_renderer, 1);
    *renderer = (cv_renderer){.channel = -1, .log = -1, .timeout = timeout};
    int code = start_worker(renderer);
    if (code == 0)
        return renderer;
    g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                "cannot start a process for Graphviz: %s; write the graph with -Tdot instead",
                g_strerror(code));
    cv_renderer_destroy(renderer);
    return NULL;
}

/* Returns its wait status. It has nothing to save, and tidying up would take milliseconds. */
static int stop_worker(cv_renderer *renderer)
{
    int status = 0;
    if (renderer->worker > 0) {
        kill(renderer->worker, SIGKILL);
        while (waitpid(renderer->worker, &status, 0) < 0 && errno == EINTR)
            continue;
    }
    renderer->worker = 0;
    return status;
}

void cv_renderer_destroy(cv_renderer *renderer)
{
    if (!renderer)
        return;
    stop_worker(renderer);
    if (renderer->channel >= 0)
        close(renderer->channel);
    if (renderer->log >= 0)
        close(renderer->log);
    g_free(renderer);
}

/* ": " and the first error in the log after `from`, or else its last line; "" if it is empty. */
static char *logged_reason(const cv_renderer *renderer, off_t from)
{
    char log[8192] = "";
    from = MAX(from, lseek(renderer->log, 0, SEEK_CUR) - (off_t)sizeof log + 1);
    if (pread(renderer->log, log, sizeof log - 1, from) <= 0)
        return g_strdup("");
    const char *first_error = strstr(log, "Error: ");
    const char *last_break = strrchr(g_strchomp(log), '\n');
    const char *line = first_error  ? first_error + strlen("Error: ")
                       : last_break ? last_break + 1
                                    : log;
    g_autofree char *valid = g_utf8_make_valid(line, (gssize)MIN(strcspn(line, "\n"), 300));
    for (char *at = valid; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    return g_strconcat(*valid ? ": " : "", g_strchomp(valid), NULL);
}

static void explain_lost_worker(cv_renderer *renderer, int code, const char *action,
                                off_t log_start, GError **error)
{
    int status = stop_worker(renderer);
    g_autofree char *reason = logged_reason(renderer, log_start);
    if (code == ETIMEDOUT)
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "Graphviz could not %s in %g s; draw fewer functions with --max-nodes, "
                    "or allow longer with --layout-timeout",
                    action, renderer->timeout);
    else if (WIFEXITED(status) && WEXITSTATUS(status) == CV_WORKER_OUT_OF_MEMORY)
        cv_fail(error,
                "Graphviz ran out of memory and could not %s; allow it more (see "
                "`ulimit -v`), or write the graph with -Tdot",
                action);
    else if (WIFSIGNALED(status))
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "Graphviz crashed (%s) and could not %s%s; " FEWER_NODES,
                    g_strsignal(WTERMSIG(status)), action, reason);
    else
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "Graphviz exited and could not %s%s; " FEWER_NODES, action, reason);
}

static const char *advice_for(cv_worker_task task, const char *reason)
{
    if (task == CV_WORKER_RENDER)
        return "choose another type with -T, or install Graphviz's plug-in for this one";
    return strstr(reason, "not recognized") ? "install Graphviz's plug-ins (package graphviz)"
                                            : FEWER_NODES;
}

/* Turns `message` into its reply, and returns the reply's body, for g_free. */
static char *ask(cv_renderer *renderer, cv_worker_message *message, cv_text request,
                 const char *action, GError **error)
{
    off_t log_start = lseek(renderer->log, 0, SEEK_CUR);
    double allowed = renderer->timeout * G_USEC_PER_SEC;
    gint64 deadline = allowed < 1e18 ? g_get_monotonic_time() + (gint64)allowed : CV_NO_DEADLINE;
    g_autofree char *reply = NULL;
    message->size = request.length;
    int code = cv_worker_send(renderer->channel, message, request.start, deadline);
    if (code == 0)
        code = cv_worker_receive(renderer->channel, message, &reply, deadline);
    if (code != 0) {
        explain_lost_worker(renderer, code, action, log_start, error);
        return NULL;
    }
    if (message->succeeded)
        return g_steal_pointer(&reply);
    g_autofree char *reason = logged_reason(renderer, log_start);
    g_set_error(error, CV_ERROR, CV_ERROR_FAILED, "Graphviz could not %s%s; %s", action, reason,
                advice_for(message->task, reason));
    return NULL;
}

bool cv_renderer_check_type(cv_renderer *renderer, const char *type, GError **error)
{
    /* Asking would keep the caller waiting until the worker has loaded its fonts. */
    if (g_strv_contains((const char *const[]){"png", "svg", "pdf", NULL}, type))
        return true;
    cv_worker_message message = {.task = CV_WORKER_LIST_TYPES};
    g_autofree char *list = ask(renderer, &message, CV_NO_TEXT, "list its output types", error);
    if (!list)
        return false;
    g_auto(GStrv) types = g_strsplit(g_strchomp(list), " ", -1);
    g_autofree char *without_renderer = g_strndup(type, strcspn(type, ":"));
    if (g_strv_contains((const char *const *)types, without_renderer))
        return true;
    g_set_error(error, CV_ERROR, CV_ERROR_USAGE,
                "unknown output type '%s'; give -T one of dot top tree json md csv html, "
                "or of Graphviz's types: %s",
                type, list);
    return false;
}

bool cv_renderer_lay_out(cv_renderer *renderer, cv_text dot, bool tidy, cv_layout_result *result,
                         GError **error)
{
    cv_worker_message message = {.task = CV_WORKER_LAY_OUT, .tidy = tidy};
    g_autofree char *reply = ask(renderer, &message, dot, "lay out the graph", error);
    renderer->lacks_fonts |= reply && message.layout.lacks_fonts;
    if (reply && result)
        *result = message.layout;
    return reply != NULL;
}

bool cv_renderer_lacks_fonts(const cv_renderer *renderer)
{
    return renderer->lacks_fonts;
}

GBytes *cv_renderer_render(cv_renderer *renderer, const char *type, double dpi, double *used_dpi,
                           GError **error)
{
    cv_worker_message message = {.task = CV_WORKER_RENDER, .dpi = dpi};
    char *picture = ask(renderer, &message, cv_text_of(type), "draw the picture", error);
    if (!picture)
        return NULL;
    if (used_dpi)
        *used_dpi = message.dpi;
    return g_bytes_new_take(picture, message.size);
}
