/* Starting programs, and collecting their profiles. */
#ifndef CALLVIZ_RUN_H
#define CALLVIZ_RUN_H

#include "callviz/readers.h"

typedef enum {
    CV_COLLECTOR_AUTO,
    CV_COLLECTOR_SAMPLE,
    CV_COLLECTOR_GMON,
    CV_COLLECTOR_TRACE,
    CV_COLLECTOR_PERF,
    CV_COLLECTOR_CALLGRIND,
} cv_collector;

typedef struct {
    char **argv;
    cv_collector collector;
    double duration; /* seconds, or 0 for no limit */
    int runs;        /* for the caller, who repeats the run; 0 if not given */
    bool is_repeat;  /* the user has been told of the collector */
    bool quiet;      /* no notes on standard error while the program runs */
} cv_run_request;

/* The statuses of `timeout` and the shells. */
enum {
    CV_STATUS_OWN_FAILURE = 125,
    CV_STATUS_CANNOT_START = 126,
    CV_STATUS_NOT_FOUND = 127,
};

/* A program that has ended, and the private folder that holds what it left. One at a time. */
typedef struct cv_run cv_run;

/* For the start of `main`: a run starts its program through a second callviz, in which this does
 * not return. */
void cv_run_serve_if_launcher(int argc, char **argv);

/* Runs the program to its end. Fails if it left no profile. `status` is the one to exit with: the
 * program's, as a shell gives it, or on failure one of those above. */
cv_run *cv_run_program(const cv_run_request *request, int *status, GError **error);
/* Removes the folder. Until then, a signal that ends callviz does so too. */
void cv_run_destroy(cv_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_run, cv_run_destroy)

/* Whether callviz was told to stop it, as by Ctrl-C, or a signal ended it before its time. */
bool cv_run_was_stopped(const cv_run *run);

/* The paths to read and add up, as a command line would list them: executables before their
 * profiles. There are none if perf ran, but the program was too brief or idle to be sampled. */
const GPtrArray *cv_run_inputs(const cv_run *run);
/* Likewise, the files of -pg programs that add only their call counts to that sum. */
const GPtrArray *cv_run_counts(const cv_run *run);
/* Gives the profile that was read from them its title, run figures and warnings. */
void cv_run_annotate(const cv_run *run, cv_profile *profile);

/* Whether the path is a file that `perf record` wrote, or with --threads a folder. */
bool cv_is_perf_data(const char *path);
/* Has perf unwind its samples, and names the addresses. */
cv_profile *cv_read_perf_data(const char *path, const cv_read_options *given, GError **error);

#endif
