#include "perf_script.h"
#include "callviz/memory.h"
#include "process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct cv_perf_script {
    cv_tool perf;
    char *path;
};

/* perf inherits `ulimit -v`. On a 64-bit system it maps the whole file, and then quietly does
 * without any program or library that it has no room for. */
static void require_room_for_perf(const char *path)
{
    struct stat file;
    bool is_mapped_whole = sizeof(void *) == 8 && stat(path, &file) == 0;
    cv_require_address_space((is_mapped_whole ? (size_t)file.st_size : 0) + (128 << 20));
}

cv_perf_script *cv_perf_script_start(const char *path, const char *const *options, GError **error)
{
    require_room_for_perf(path);
    /* Without --force, perf refuses a file of another user's, as one recorded with sudo is. A
     * tracepoint's default fields have neither its period nor its place. */
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, "perf", "script", "--header", "--force", "--no-inline",
                            "--no-demangle", "--show-mmap-events", "--show-lost-events", "--fields",
                            "+pid,+period,+ip,+sym,+symoff,+dso,-trace", "--input", path, NULL);
    g_strv_builder_addv(command, (const char **)options);
    g_auto(GStrv) argv = g_strv_builder_end(command);
    g_autoptr(GError) cause = NULL;
    cv_tool perf;
    /* The helpers that perf leaves behind then become callviz's to reap. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (!cv_tool_start(&perf, (const char **)argv, true, -1, &cause)) {
        bool missing = g_error_matches(cause, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT);
        cv_fail(error,
                "%s: only perf can read this file, and %s; " CV_INSTALL_PERF
                ", or give callviz the output of `perf script` from the machine that "
                "recorded it",
                path, missing ? "perf is missing" : cause->message);
        return NULL;
    }
    /* perf can then go on unwinding while callviz reads DWARF. */
    fcntl(perf.output, F_SETPIPE_SZ, 1 << 20);
    cv_perf_script *script = g_new(cv_perf_script, 1);
    *script = (cv_perf_script){perf, g_strdup(path)};
    return script;
}

int cv_perf_script_output(const cv_perf_script *script)
{
    return script->perf.output;
}

/* Returns perf's wait status. It does not wait for any processes that it starts. */
static int reap_with_helpers(pid_t perf)
{
    siginfo_t ending;
    TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)perf, &ending, WEXITED | WNOWAIT));
    kill(-perf, SIGKILL);
    int status = cv_process_reap(perf);
    while (TEMP_FAILURE_RETRY(waitpid(-perf, NULL, 0)) > 0)
        continue;
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    return status;
}

bool cv_perf_script_finish(cv_perf_script *script, double *lost, GError **error)
{
    /* If the reader gave up before the end, it has the error to report, and perf has none. */
    struct pollfd output = {.fd = script->perf.output, .events = POLLIN};
    bool abandoned = poll(&output, 1, 0) < 1 || output.revents != POLLHUP;
    if (abandoned)
        kill(-script->perf.id, SIGKILL);
    int status = reap_with_helpers(script->perf.id);

    bool worked = status == 0 || (abandoned && WIFSIGNALED(status));
    g_autofree char *said = cv_tool_messages(&script->perf);
    const char *loss = strstr(said, "samples and lost ");
    *lost = loss ? g_ascii_strtod(loss + strlen("samples and lost "), NULL) / 100 : 0;
    if (!worked)
        cv_fail(error,
                "%s: perf script failed (%s); record again, and let `perf record` end by "
                "itself or with Ctrl-C",
                script->path, WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : said);
    cv_tool_close(&script->perf);
    g_free(script->path);
    g_free(script);
    return worked;
}
