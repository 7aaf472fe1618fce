/* Collecting with perf. It attaches to the program instead of starting it, so the program's
 * streams, exit status and resource use are not mixed up with perf's own. */
#include "collector.h"
#include "perf_file.h"
#include "process.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

/* A clock gives seconds and works in virtual machines. Few programs keep frame pointers.
 * Recent kernels refuse ordinary users a recording that asks for the kernel's stacks. */
#define DEFAULT_OPTIONS "--event cpu-clock --freq 499 --call-graph dwarf,16384 --user-callchains"
#define OTHER_WAYS                                                                                 \
    "or build the program with -pg or -finstrument-functions, or use --with callgrind"

enum { ANSWER_MILLISECONDS = 60000 };

struct cv_recorder {
    cv_tool perf;
    int control; /* ends when perf does */
};

const char *cv_perf_chosen_options(void)
{
    const char *chosen = g_getenv("CALLVIZ_PERF_OPTIONS");
    return chosen && *chosen ? chosen : NULL;
}

static const char *other_ways(const cv_run *run)
{
    return run->build.sampling_obstacle ? OTHER_WAYS : "or use --with sample";
}

static bool prepare(cv_run *run, GError **error)
{
    g_autofree char *perf = g_find_program_in_path("perf");
    if (perf)
        return true;
    return cv_fail(error, "%s: cannot sample it, as perf is missing; " CV_INSTALL_PERF ", %s",
                   run->name, other_ways(run));
}

static char **make_command(const cv_run *run, GError **error)
{
    const char *chosen = cv_perf_chosen_options();
    g_auto(GStrv) options = NULL;
    if (!g_shell_parse_argv(chosen ? chosen : DEFAULT_OPTIONS, NULL, &options, error)) {
        g_prefix_error(error, "CALLVIZ_PERF_OPTIONS: ");
        return NULL;
    }
    g_autofree char *data = cv_folder_file(run->folder, "perf.data");
    g_autofree char *process = g_strdup_printf("%d", run->process);
    g_autofree char *control = g_strdup_printf("fd:%d,%d", CV_TOOL_CHANNEL, CV_TOOL_CHANNEL);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    /* The file is read at once, so nothing needs copying to the user's ~/.debug. */
    g_strv_builder_add_many(command, "perf", "record", "--no-buildid", "--no-buildid-cache",
                            "--no-bpf-event", "--output", data, "--pid", process, "--control",
                            control, NULL);
    g_strv_builder_addv(command, (const char **)options);
    return g_strv_builder_end(command);
}

/* Positive for an answer, 0 once perf has ended, and negative if there is neither in time. */
static ssize_t await_answer(const struct cv_recorder *recorder, int milliseconds)
{
    char answer[16];
    struct pollfd control = {.fd = recorder->control, .events = POLLIN};
    if (TEMP_FAILURE_RETRY(poll(&control, 1, milliseconds)) < 1)
        return -1;
    ssize_t length = read(recorder->control, answer, sizeof answer);
    return MAX(length, 0);
}

static bool fail_to_record(const cv_run *run, GError **error)
{
    const cv_tool *perf = &run->recorder->perf;
    g_autofree char *said = cv_tool_messages(perf);
    if (cv_tool_said(perf, "perf_event_paranoid") || cv_tool_said(perf, "ermission") ||
        cv_tool_said(perf, "not permitted"))
        return cv_fail(error,
                       "%s: perf is not permitted to sample it; allow that with `sudo sysctl "
                       "kernel.perf_event_paranoid=2` (a container also needs --cap-add "
                       "PERFMON), %s",
                       run->name, other_ways(run));
    return cv_fail(error,
                   "%s: perf record failed (%s); check that `perf record true` works with "
                   "perf 5.10 or later, %s",
                   run->name, said, other_ways(run));
}

static bool attach(cv_run *run, GError **error)
{
    g_auto(GStrv) command = make_command(run, error);
    int ends[2];
    if (!command || !cv_process_connect(ends, error))
        return false;
    struct cv_recorder recorder = {.control = ends[0]};
    bool started = cv_tool_start(&recorder.perf, (const char **)command, false, ends[1], error);
    close(ends[1]);
    if (!started) {
        close(ends[0]);
        return false;
    }
    run->recorder = g_memdup2(&recorder, sizeof recorder);
    /* perf answers only once it is recording. */
    send(recorder.control, "enable\n", strlen("enable\n"), MSG_NOSIGNAL);
    return await_answer(&recorder, ANSWER_MILLISECONDS) > 0 || fail_to_record(run, error);
}

/* Returns false if it had to be killed. It ends by itself after the last process that it samples.
 */
static bool end_recording(const struct cv_recorder *recorder)
{
    if (await_answer(recorder, 0) == 0)
        return true;
    kill(recorder->perf.id, SIGINT);
    if (await_answer(recorder, ANSWER_MILLISECONDS) == 0)
        return true;
    kill(recorder->perf.id, SIGKILL);
    return false;
}

void cv_recorder_stop(cv_run *run)
{
    if (!run->recorder)
        return;
    end_recording(run->recorder);
    cv_process_reap(run->recorder->perf.id);
    close(run->recorder->control);
    cv_tool_close(&run->recorder->perf);
    g_clear_pointer(&run->recorder, g_free);
}

static bool gather(cv_run *run, GError **error)
{
    const cv_tool *perf = &run->recorder->perf;
    if (!end_recording(run->recorder) || cv_tool_said(perf, "failed to write"))
        return cv_fail(error,
                       "%s: perf could not finish its recording; set TMPDIR to a folder with "
                       "more room, or shorten the run with --duration",
                       run->name);
    cv_recorder_stop(run);
    g_autofree char *data = cv_folder_file(run->folder, "perf.data");
    if (cv_perf_file_prepare(data))
        g_ptr_array_add(run->inputs, g_steal_pointer(&data));
    return true;
}

static const char *cure_for_broken_stacks(const cv_run *run)
{
    const char *chosen = cv_perf_chosen_options();
    if (chosen && !strstr(chosen, "dwarf"))
        return "put `--call-graph dwarf` in CALLVIZ_PERF_OPTIONS, or `-g` and compile with "
               "-fno-omit-frame-pointer";
    if (run->build.statically_linked && !run->build.has_unwind_index)
        return "link the static executable with -Wl,--eh-frame-hdr, which perf needs to unwind it";
    if (!run->build.sampling_obstacle && !run->build.is_script)
        return "perf cannot follow JIT code or large stacks; for the latter, use --with sample";
    return NULL;
}

static void review(const cv_run *run, cv_profile *profile)
{
    const char *cure = cure_for_broken_stacks(run);
    if (cure)
        profile->format.if_run_stacks_break = cure;
    /* Without the right to see the kernel, perf falls back on user time, and marks the event so. */
    const cv_metric *metric = profile->metrics[profile->default_metric];
    bool is_user_only =
        g_str_has_suffix(metric->name, ":u") || g_str_has_suffix(metric->name, ":uH");
    if (!is_user_only && strcmp(metric->unit, "seconds") != 0)
        return;
    double unseen = cv_run_unseen_seconds(run, profile);
    g_autofree char *why = g_strconcat(
        is_user_only ? "perf was shown no time in the kernel (see kernel.perf_event_paranoid), and "
                     : "perf ",
        "misses threads and processes that end before their first sample; ",
        run->build.sampling_obstacle ? "raise --freq in CALLVIZ_PERF_OPTIONS" : "use --with sample",
        NULL);
    cv_run_warn_missed(run, profile, unseen, why);
}

const cv_collector_steps cv_perf_steps = {
    .prepare = prepare,
    .attach = attach,
    .awaits = cv_run_is_same_program,
    .gather = gather,
    .review = review,
};
