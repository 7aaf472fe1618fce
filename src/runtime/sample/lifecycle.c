/* What the sampler does as the process and its threads start, fork and end. */
#include "callviz/sample_format.h"
#include "runtime/core/output.h"
#include "runtime/sample/sampler.h"

static cv_file_name folder, name;
static int64_t period;
static bool has_saved;

static void begin_thread(void)
{
    if (cv_sampler_start_ticks())
        cv_sampler_begin_thread();
}

static void end_thread(void)
{
    cv_sampler_stop_ticks();
    cv_sampler_end_thread();
    /* A thread that cancels itself may not come back from pthread_cancel. */
    cv_sampler_take_tick_signal();
}

static void begin_process(void)
{
    cv_runtime_name_file(name, folder, CV_SAMPLE_FILE_PREFIX);
    cv_runtime_announce(name);
    has_saved = false;
    cv_sampler_reset_unwinder();
    cv_sampler_forget_deep_stacks();
    cv_sampler_forget_task_clock();
    cv_sampler_begin_profile(period);
    begin_thread();
}

static void save(void)
{
    if (has_saved)
        cv_runtime_replace_file(name, cv_sampler_write);
    else
        has_saved = cv_runtime_fill_file(name, cv_sampler_write) == 0;
}

static void resume_ticks(void)
{
    cv_sampler_start_ticks();
}

static bool intercept(int number, siginfo_t *info, ucontext_t *interrupted)
{
    return cv_sampler_catch_fault(number, info, interrupted) ||
           cv_sampler_catch_lost_signal(number, info) ||
           cv_sampler_make_way(number, info, interrupted);
}

const char *cv_sampler_start(const char *wanted_folder)
{
    static const cv_runtime_hooks hooks = {
        .on[CV_ON_SAVE] = save,
        .on[CV_ON_FORK] = begin_process,
        /* A tick that outlived exec would kill the new program. */
        .on[CV_ON_EXEC] = cv_sampler_stop_ticks,
        .on[CV_ON_FAILED_EXEC] = resume_ticks,
        .on[CV_ON_THREAD_START] = begin_thread,
        .on[CV_ON_THREAD_END] = end_thread,
        .intercept = intercept,
    };
    if (!(period = cv_sampler_prepare_ticks()))
        return "the system gives it no CPU timer";
    cv_runtime_append(folder, sizeof folder, wanted_folder);
    sigset_t mask = cv_runtime_block();
    cv_runtime_start(&hooks);
    cv_runtime_watch_signals();
    cv_runtime_watch_threads();
    cv_sampler_prepare_unwinder();
    begin_process();
    /* Unlike ours, this one unblocks the C library's signals, should they have come blocked. */
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return NULL;
}
