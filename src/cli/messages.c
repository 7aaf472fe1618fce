#include "cli/messages.h"
#include "callviz/output.h"

#include <stdio.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 2000 };

void cv_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = cv_printable(g_strdelimit(message, "\n", ' '), LONGEST_MESSAGE);
    fprintf(stderr, "callviz: %s\n", printable);
}

struct cv_progress {
    const char *activity;
    GThread *thread;
    GAsyncQueue *stop;
};

static void *show_progress(void *data)
{
    cv_progress *progress = data;
    unsigned seconds = 0;
    /* The cursor goes back to the margin, so that a warning meanwhile takes this line's place. */
    while (!g_async_queue_timeout_pop(progress->stop, G_USEC_PER_SEC))
        fprintf(stderr, "callviz: %s, %u s\r", progress->activity, ++seconds);
    if (seconds)
        fprintf(stderr, "%*s\r", (int)strlen(progress->activity) + 24, "");
    return NULL;
}

cv_progress *cv_progress_start(bool quiet, const char *activity)
{
    if (quiet || !isatty(STDERR_FILENO))
        return NULL;
    cv_progress *progress = g_new(cv_progress, 1);
    *progress = (cv_progress){activity, NULL, g_async_queue_new()};
    progress->thread = g_thread_new("progress", show_progress, progress);
    return progress;
}

void cv_progress_stop(cv_progress *progress)
{
    if (!progress)
        return;
    g_async_queue_push(progress->stop, progress);
    g_thread_join(progress->thread);
    g_async_queue_unref(progress->stop);
    g_free(progress);
}

void cv_say_warnings(const GArray *warnings)
{
    for (unsigned i = 0; i < warnings->len; i++) {
        const cv_warning *warning = &g_array_index(warnings, cv_warning, i);
        cv_say("warning: %s [%s]", warning->message, warning->code);
    }
}
