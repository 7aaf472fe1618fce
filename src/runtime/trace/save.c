/* Chooses the trace file's name, and replaces the file whole. */
#include "runtime/trace/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEFAULT_PATTERN "callviz.%p.trace"
/* Tells the programs that this one starts that a name without %p is in use. */
#define TAKEN_VARIABLE "CALLVIZ_TRACE_TAKEN"

enum { IDLE_CHILD_NANOSECONDS = 10000000, MAX_WAIT_MILLISECONDS = 10000 };

/* With a byte to spare, so that a name which was cut short is too long for the kernel too. */
typedef char file_name[PATH_MAX + 1];

static file_name folder, pattern, name, temporary;
static char *taken_flag;
static bool name_is_taken, forked, has_own_folder;
static atomic_bool saving;

void cv_tracer_append(char *string, size_t size, const char *more)
{
    size_t length = strlen(string), count = strnlen(more, size - length - 1);
    memcpy(string + length, more, count);
    string[length + count] = '\0';
}

void cv_tracer_append_number(char *string, size_t size, uint64_t number)
{
    char digits[21] = "", *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    cv_tracer_append(string, size, first);
}

void cv_tracer_prepare_output(void)
{
    const char *given = secure_getenv("CALLVIZ_TRACE");
    cv_tracer_append(pattern, sizeof pattern, given && *given ? given : DEFAULT_PATTERN);
    has_own_folder = pattern[strlen(pattern) - 1] == '/';
    if (has_own_folder)
        cv_tracer_append(pattern, sizeof pattern, "trace.%p");
    if (*pattern != '/' && syscall(SYS_getcwd, folder, sizeof folder) > 0)
        cv_tracer_append(folder, sizeof folder, "/");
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
    cv_tracer_append(name, sizeof name, folder);
    for (const char *c = pattern; *c; c++) {
        if (c[0] == '%' && c[1] == 'p') {
            cv_tracer_append_number(name, sizeof name, (uint64_t)getpid());
            c++;
        } else {
            cv_tracer_append(name, sizeof name, (char[]){*c, '\0'});
        }
    }
}

static void append_suffix(uint64_t number)
{
    cv_tracer_append(name, sizeof name, ".");
    cv_tracer_append_number(name, sizeof name, number);
}

/* A device, a pipe or a link such as /dev/stdout, which a rename would destroy. */
static bool is_special_file(void)
{
    struct stat status;
    return lstat(name, &status) == 0 && !S_ISREG(status.st_mode);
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
        append_suffix((uint64_t)getpid());
    }
    /* The image before an exec had the same process id. */
    size_t length = strlen(name);
    for (uint64_t image = 2; access(name, F_OK) == 0; image++) {
        name[length] = '\0';
        append_suffix(image);
    }
}

/* The file stays empty if the process never gets to save, which shows that it is missing. */
static void announce(void)
{
    if (!has_own_folder)
        return;
    int saved_errno = errno;
    choose_name();
    long descriptor = syscall(SYS_openat, AT_FDCWD, name, O_WRONLY | O_CLOEXEC | O_CREAT, 0666);
    if (descriptor >= 0)
        syscall(SYS_close, descriptor);
    errno = saved_errno;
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
    saving = false;
    *name = '\0';
    if (forked)
        announce();
}

/* Hidden, so that a pattern which matches the traces never matches half of one. */
static void name_temporary(void)
{
    const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
    memcpy(temporary, name, (size_t)(base - name));
    temporary[base - name] = '\0';
    cv_tracer_append(temporary, sizeof temporary, ".callviz-");
    cv_tracer_append_number(temporary, sizeof temporary, (uint64_t)getpid());
    cv_tracer_append(temporary, sizeof temporary, ".tmp");
}

static int write_file(const char *path, int flags)
{
    long descriptor = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CLOEXEC | flags, 0666);
    if (descriptor < 0)
        return errno;
    int error = cv_tracer_write((int)descriptor);
    return syscall(SYS_close, descriptor) != 0 && !error ? errno : error;
}

static int replace_file(void)
{
    if (is_special_file())
        return write_file(name, O_CREAT | O_TRUNC | O_NOCTTY);
    name_temporary();
    unlink(temporary);
    int error = write_file(temporary, O_CREAT | O_EXCL);
    if (!error && rename(temporary, name) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

static void complain(int error)
{
    static char message[sizeof name + 256];
    const char *cause = strerrordesc_np(error);
    const char *parts[] = {"callviz: ", name, ": cannot save the trace: ", cause ? cause : "failed",
                           "; set CALLVIZ_TRACE to a file that can be written\n"};
    *message = '\0';
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        cv_tracer_append(message, sizeof message, parts[i]);
    syscall(SYS_write, STDERR_FILENO, message, strlen(message));
}

/* A child that was forked only to exec something has nothing to tell. */
static bool is_idle_child(void)
{
    if (!forked || cv_tracer_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) > IDLE_CHILD_NANOSECONDS)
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

/* Gives up in the end, rather than hang the program behind a thread that is stuck. */
static bool wait_for_turn(void)
{
    for (int waited = 0; atomic_exchange(&saving, true); waited++) {
        if (waited == MAX_WAIT_MILLISECONDS)
            return false;
        syscall(SYS_ppoll, NULL, 0, &(long[]){0, 1000000}, NULL, 0);
    }
    return true;
}

void cv_tracer_save(void)
{
    if (!cv_tracer_started() || !cv_tracer_owns_process())
        return;
    int saved_errno = errno;
    sigset_t mask = cv_tracer_block();
    cv_recorder *own = cv_tracer_local.recorder;
    bool was_busy = cv_tracer_local.busy;
    cv_tracer_local.busy = true;
    int64_t start = cv_tracer_ticks();
    if (is_idle_child()) {
        if (has_own_folder)
            unlink(name);
    } else if (wait_for_turn()) {
        if (!*name)
            choose_name();
        int error = replace_file();
        if (error)
            complain(error);
        saving = false;
    }
    if (own && !was_busy)
        own->overhead += cv_tracer_ticks() - start;
    cv_tracer_local.busy = was_busy;
    cv_tracer_unblock(&mask);
    errno = saved_errno;
}
