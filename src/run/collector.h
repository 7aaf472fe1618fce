/* A run, and the ways of collecting its profile. Each way is one `cv_collector_steps`. */
#ifndef CALLVIZ_RUN_COLLECTOR_H
#define CALLVIZ_RUN_COLLECTOR_H

#include "callviz/run.h"
#include "folder.h"
#include "process.h"

#include <signal.h>

/* Makes the runtimes save. By default it is ignored, so it can go to any process. */
#define CV_SAVE_SIGNAL SIGURG

/* The start of the names of the files that glibc writes by itself. */
#define CV_PLAIN_GMON "plain"

/* What an executable was built with. */
typedef struct {
    bool statically_linked, stripped, address_sanitizer;
    bool other_word_size; /* as with -m32, so callviz's libraries do not fit */
    bool counts_calls;    /* compiled with -pg */
    bool writes_gmon;     /* linked with -pg */
    bool own_gmon;        /* has its own code to start and write that profile */
    bool calls_hooks;   /* compiled with -finstrument-functions, and takes the hooks from outside */
    bool defines_hooks; /* its own, or in a static link the C library's empty ones */
    bool holds_tracer;  /* linked with libcallviz-trace */
    bool is_script, has_unwind_index;
    const char *sampling_obstacle; /* why the sampler cannot work in it, or NULL */
} cv_build;

typedef struct {
    /* Sets up the run's `argv` and `environment`. */
    bool (*prepare)(cv_run *run, GError **error);
    /* Optional: called once the process exists, and before it starts the program. */
    bool (*attach)(cv_run *run, GError **error);
    /* Optional: called every few milliseconds while the program runs. */
    void (*tend)(cv_run *run);
    /* Optional: asks for what there is so far. The files' names start with `saved_prefix`. */
    bool (*save)(cv_run *run, const GArray *descendants);
    const char *saved_prefix;
    /* Whether a process that outlives the program will add to the profile. */
    bool (*awaits)(const cv_run *run, pid_t process);
    /* Lists the run's `inputs`, once every process has ended. */
    bool (*gather)(cv_run *run, GError **error);
    /* Optional: warnings that depend on the numbers. */
    void (*review)(const cv_run *run, cv_profile *profile);
    bool sees_waiting;
} cv_collector_steps;

extern const cv_collector_steps cv_sample_steps, cv_gmon_steps, cv_trace_steps, cv_perf_steps,
    cv_callgrind_steps;

struct cv_run {
    const cv_run_request *request;
    const char *name; /* the program, as the user wrote it */
    char *path;       /* the file that this names */
    cv_build build;
    const cv_collector_steps *steps;
    const char *obstacle; /* why the collector that the build suggests is not used, or NULL */
    const cv_collector_steps *fallback; /* for when `steps` cannot start, or NULL */
    cv_folder *folder;

    char *file; /* what to execute: the program, or a tool that runs it */
    char **argv, **environment;
    int library; /* the preloaded library, if it must be named by descriptor; else -1 */
    struct cv_recorder *recorder;

    pid_t process;
    int fatal_signal; /* the one that ended the program, or 0 */
    cv_run_figures figures;
    cv_schedule first_thread;
    uint64_t sleeps;
    bool was_stopped; /* by Ctrl-C or the like */
    GPtrArray *inputs, *counts;
    GArray *warnings;
};

void cv_run_warn(cv_run *run, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The CPU time that a profile of user time lacks. The system time serves only if the profile is not
 * in seconds: the kernel estimates it from ticks, and on a busy machine may find none. */
double cv_run_unseen_seconds(const cv_run *run, const cv_profile *profile);
/* Warns if `seconds` is a notable part of the run's CPU time. */
void cv_run_warn_missed(const cv_run *run, cv_profile *profile, double seconds, const char *why);
/* Warns if the program was off the processor for most of its time. */
void cv_run_warn_waiting(const cv_run *run, cv_profile *profile);
/* Warns, unless `count` is 0, that so many processes started a profile and never saved it. */
void cv_run_warn_unsaved(cv_run *run, guint count, const char *why);
/* Tells the user now, for what would come too late after the run. */
void cv_run_note(const cv_run *run, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Fails with "PROGRAM: ended with status 1 and left no profile; CURE". */
bool cv_run_fail_empty(const cv_run *run, const char *cure, GError **error);

/* Sets a variable for the program, or adds to the end of a list with colons. */
void cv_run_set_variable(cv_run *run, const char *name, const char *value);
void cv_run_extend_variable(cv_run *run, const char *name, const char *item);

/* Sets `build` and `steps`. Fails if the collector that was asked for cannot work. */
bool cv_run_choose_collector(cv_run *run, GError **error);

/* Has one of callviz's libraries loaded into the program. `built` is its place beside the callviz
 * of a build folder, and `installed` its place under libdir. */
bool cv_run_preload(cv_run *run, const char *built, const char *installed, GError **error);
/* The `save` step of the runtimes. */
bool cv_run_signal_save(cv_run *run, const GArray *descendants);
/* An `awaits` step: whether the process runs the program's own executable. */
bool cv_run_is_same_program(const cv_run *run, pid_t process);

/* Starts the program and waits for it. Sets `process`, `fatal_signal` and the figures. Sets
 * `status` only if the program could not start. */
bool cv_run_supervise(cv_run *run, int *status, GError **error);

/* For the sampler, which holds the -pg runtime too. */
void cv_gmon_set_variables(cv_run *run);
bool cv_gmon_awaits(const cv_run *run, pid_t process);
/* Lists executables and their files, as `inputs` has them. Returns the number of processes that
 * started a profile and never saved it. */
guint cv_gmon_list_saved(cv_run *run, GPtrArray *list, bool skip_stripped);

/* The user's options for `perf record`, or NULL. */
const char *cv_perf_chosen_options(void);
/* Ends `perf record`, if it is running. */
void cv_recorder_stop(cv_run *run);

#endif
