/* Chooses the trace file's name, and saves to it. */
#include "runtime/core/output.h"
#include "runtime/trace/tracer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEFAULT_PATTERN "callviz.%p.trace"
/* Tells the programs that this one starts that a name without %p is in use. */
#define TAKEN_VARIABLE "CALLVIZ_TRACE_TAKEN"

enum { IDLE_CHILD_NANOSECONDS = 10000000 };

static cv_file_name folder, pattern, name; /* `folder` is taken literally, and `pattern` not */
static char *taken_flag;
static bool name_is_taken, forked, has_own_folder;

void cv_tracer_prepare_output(void)
{
    const char *given = secure_getenv("CALLVIZ_TRACE");
    cv_runtime_append(pattern, sizeof pattern, given && *given ? given : DEFAULT_PATTERN);
    has_own_folder = pattern[strlen(pattern) - 1] == '/';
    if (*pattern != '/' && syscall(SYS_getcwd, folder, sizeof folder) > 0)
        cv_runtime_append(folder, sizeof folder, "/");
    /* If it exists as written, a %p in it is part of its name. */
    if (has_own_folder && access(pattern, F_OK) == 0) {
        cv_runtime_append(folder, sizeof folder, pattern);
        *pattern = '\0';
    }
    if (has_own_folder)
        cv_runtime_append(pattern, sizeof pattern, "trace.%p");
    if (strstr(pattern, "%p"))
        return;
    /* Added now and changed in place later, when it may not be safe to call malloc. */
    static char variable[] = TAKEN_VARIABLE "=0";
    taken_flag = getenv(TAKEN_VARIABLE);
    if ((!taken_flag || !*taken_flag) && putenv(variable) == 0)
        taken_flag = strchr(variable, '0');
}

static void expand_pattern(void)
{
    cv_runtime_append(name, sizeof name, folder);
    for (const char *c = pattern; *c; c++) {
        if (c[0] == '%' && c[1] == 'p') {
            cv_runtime_append_number(name, sizeof name, (uint64_t)getpid());
            c++;
        } else {
            cv_runtime_append(name, sizeof name, (char[]){*c, '\0'});
        }
    }
}

static bool is_device(void)
{
    struct stat status;
    return stat(name, &status) == 0 && S_ISCHR(status.st_mode);
}

static void choose_name(void)
{
    expand_pattern();
    if (!strstr(pattern, "%p")) {
        if (!name_is_taken || is_device())
            return;
        cv_runtime_append(name, sizeof name, ".");
        cv_runtime_append_number(name, sizeof name, (uint64_t)getpid());
    }
    cv_runtime_make_name_unique(name);
}

static void announce(void)
{
    if (has_own_folder) {
        choose_name();
        cv_runtime_announce(name);
    }
}

void cv_tracer_claim_output(void)
{
    if (taken_flag && *taken_flag) {
        name_is_taken = *taken_flag != '0';
        *taken_flag = '1';
    }
    announce();
}

void cv_tracer_fork_output(void)
{
    forked = name_is_taken = cv_tracer_started();
    *name = '\0';
    if (forked)
        announce();
}

static const char *describe_error(int error)
{
#if __GLIBC_PREREQ(2, 32)
    return strerrordesc_np(error); /* which, unlike strerror, is safe in a signal handler */
#else
    return strerror(error);
#endif
}

static void complain(int error)
{
    static char message[sizeof name + 256];
    const char *cause = describe_error(error);
    const char *parts[] = {"callviz: ", name, ": cannot save the trace: ", cause ? cause : "failed",
                           "; set CALLVIZ_TRACE to a file that can be written\n"};
    *message = '\0';
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        cv_runtime_append(message, sizeof message, parts[i]);
    syscall(SYS_write, STDERR_FILENO, message, strlen(message));
}

/* A child that was forked only to exec something has nothing to tell. */
static bool is_idle_child(void)
{
    if (!forked || cv_runtime_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) > IDLE_CHILD_NANOSECONDS)
        return false;
    for (const cv_recorder *recorder = cv_tracer_recorders(); recorder; recorder = recorder->next) {
        if (recorder->flat)
            return false;
        for (const cv_record *path = recorder->paths.first; path; path = path->next)
            if (((const cv_traced_call *)path)->calls)
                return false;
    }
    return true;
}

void cv_tracer_save(void)
{
    if (!cv_tracer_started())
        return;
    cv_recorder *own = cv_tracer_local.recorder;
    bool was_busy = cv_tracer_local.busy;
    cv_tracer_local.busy = true;
    int64_t start = cv_tracer_ticks();
    if (!is_idle_child()) {
        if (!*name)
            choose_name();
        int error = cv_runtime_replace_file(name, cv_tracer_write);
        if (error)
            complain(error);
    } else if (has_own_folder) {
        unlink(name);
    }
    if (own && !was_busy)
        own->overhead += cv_tracer_ticks() - start;
    cv_tracer_local.busy = was_busy;
}
