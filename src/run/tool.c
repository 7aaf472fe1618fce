/* Running perf and its like. */
#include "process.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { MAX_SUMMARY = 400 };

static void set_apart(G_GNUC_UNUSED void *data)
{
    sigset_t none;
    sigemptyset(&none);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

bool cv_tool_start(cv_tool *tool, const char *const *argv, bool pipe_output, int channel,
                   GError **error)
{
    /* A pipe would fill up, and stop the tool, while callviz reads its other output. */
    *tool = (cv_tool){.output = -1, .messages = memfd_create("messages", MFD_CLOEXEC)};
    if (tool->messages < 0)
        return cv_fail(error, "cannot run %s (%s); check ulimit -n", argv[0], g_strerror(errno));
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES |
                        (pipe_output ? 0 : G_SPAWN_STDOUT_TO_DEV_NULL);
    int target = CV_TOOL_CHANNEL;
    if (g_spawn_async_with_pipes_and_fds(NULL, argv, NULL, flags, set_apart, NULL, -1, -1,
                                         tool->messages, &channel, &target, channel >= 0, &tool->id,
                                         NULL, pipe_output ? &tool->output : NULL, NULL, error))
        return true;
    close(tool->messages);
    return false;
}

char *cv_tool_summarise(int log)
{
    char text[MAX_SUMMARY];
    ssize_t length = pread(log, text, sizeof text, 0);
    g_autoptr(GString) line = g_string_new(NULL);
    for (ssize_t i = 0; i < length; i++) {
        if (!g_ascii_isspace(text[i]) && !g_ascii_iscntrl(text[i]))
            g_string_append_c(line, text[i]);
        else if (line->len && line->str[line->len - 1] != ' ')
            g_string_append_c(line, ' ');
    }
    if (length == sizeof text)
        g_string_append(line, "...");
    return g_utf8_make_valid(line->len ? g_strchomp(line->str) : "no message", -1);
}

char *cv_tool_messages(const cv_tool *tool)
{
    return cv_tool_summarise(tool->messages);
}

bool cv_tool_said(const cv_tool *tool, const char *words)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(tool->messages, false, NULL);
    size_t length = file ? g_mapped_file_get_length(file) : 0;
    return length && memmem(g_mapped_file_get_contents(file), length, words, strlen(words));
}

void cv_tool_close(cv_tool *tool)
{
    if (tool->output >= 0)
        close(tool->output);
    close(tool->messages);
}
