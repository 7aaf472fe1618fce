#include "callviz/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

/* What a path leads to. */
typedef struct {
    const char *name; /* for messages */
    int descriptor;   /* one that is open already, as for /dev/stdout, or -1 */
    char *path;       /* otherwise, with symbolic links followed */
    bool exists;
    struct stat status;
} target;

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};

/* The temporary file, for the signal handler. */
static const char *volatile unfinished;

static const char *advice_for(int code)
{
    switch (code) {
    case ENOSPC:
    case EDQUOT:
        return "free some space, or write elsewhere with -o";
    case ENOENT:
        return "create its folder first";
    case EISDIR:
        return "give -o a file's name";
    case EACCES:
        return "check the permissions of the file and its folder, or write elsewhere with -o";
    default:
        return "write elsewhere with -o";
    }
}

/* True if `code`, an errno value, is 0. */
static bool report(const target *to, int code, GError **error)
{
    if (code != 0)
        g_set_error(error, CV_ERROR, code == EPIPE ? CV_ERROR_CLOSED : CV_ERROR_FAILED,
                    "%s: cannot write: %s; %s", to->name, g_strerror(code), advice_for(code));
    return code == 0;
}

/* The descriptor that a link such as /dev/fd/1 stands for, or -1. Replacing the file behind it
 * would lose what a shell's `>>` meant to keep. */
static int own_descriptor(const char *folder, const char *link)
{
    struct stat found, own;
    if (stat(folder, &found) != 0 || stat("/proc/self/fd", &own) != 0 ||
        found.st_dev != own.st_dev || found.st_ino != own.st_ino)
        return -1;
    return (int)strtol(strrchr(link, '/') ? strrchr(link, '/') + 1 : link, NULL, 10);
}

/* Like the rest of these helpers, returns 0 or an errno value. */
static int target_init(target *to, const char *path)
{
    if (!path || strcmp(path, "-") == 0) {
        *to = (target){.name = "standard output", .descriptor = STDOUT_FILENO};
        return 0;
    }
    *to = (target){.name = path, .descriptor = -1, .path = g_strdup(path)};
    for (int links = 0; links < MAX_LINKS; links++) {
        g_autofree char *next = g_file_read_link(to->path, NULL);
        if (!next)
            break;
        g_autofree char *folder = g_path_get_dirname(to->path);
        to->descriptor = own_descriptor(folder, to->path);
        if (to->descriptor >= 0)
            return 0;
        g_free(to->path);
        to->path = g_path_is_absolute(next) ? g_strdup(next) : g_build_filename(folder, next, NULL);
    }
    to->exists = stat(to->path, &to->status) == 0;
    if (!to->exists)
        return errno == ENOENT && *path ? 0 : errno;
    if (S_ISDIR(to->status.st_mode))
        return EISDIR;
    return access(to->path, W_OK) == 0 ? 0 : errno;
}

static bool is_replaced(const target *to)
{
    return to->descriptor < 0 && (!to->exists || S_ISREG(to->status.st_mode));
}

bool cv_destination_check(const char *path, GError **error)
{
    target to;
    int code = target_init(&to, path);
    if (code == 0 && is_replaced(&to)) {
        g_autofree char *folder = g_path_get_dirname(to.path);
        code = access(folder, W_OK | X_OK) == 0 ? 0 : errno;
    }
    g_free(to.path);
    return report(&to, code, error);
}

static bool is_file(const char *path)
{
    target to;
    bool is_usable = target_init(&to, path) == 0;
    g_free(to.path);
    return is_usable && is_replaced(&to);
}

/* The names that lead from the root to the folder of `path`, with links resolved as ".." does. */
static GStrv split_folder(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real = realpath(folder, NULL);
    return real ? g_strsplit(real + 1, "/", -1) : NULL;
}

char *cv_destination_relative(const char *path, const char *from)
{
    g_auto(GStrv) start = split_folder(is_file(from) ? from : ".");
    g_auto(GStrv) end = is_file(path) ? split_folder(path) : NULL;
    if (!start || !end)
        return NULL;
    size_t shared = 0;
    while (start[shared] && g_strcmp0(start[shared], end[shared]) == 0)
        shared++;
    GString *way = g_string_new(NULL);
    for (size_t i = shared; start[i]; i++)
        g_string_append(way, "../");
    for (size_t i = shared; end[i]; i++)
        g_string_append_printf(way, "%s/", end[i]);
    g_autofree char *name = g_path_get_basename(path);
    return g_string_free(g_string_append(way, name), FALSE);
}

static int write_all(int descriptor, cv_text bytes)
{
    for (size_t done = 0; done < bytes.length;) {
        ssize_t count = write(descriptor, bytes.start + done, bytes.length - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno == EAGAIN) /* whoever opened it left it non-blocking */
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static int write_and_close(int descriptor, cv_text bytes)
{
    int code = write_all(descriptor, bytes);
    return close(descriptor) != 0 && code == 0 ? errno : code;
}

static int write_directly(const target *to, cv_text bytes)
{
    if (to->descriptor >= 0)
        return write_all(to->descriptor, bytes);
    int descriptor = open(to->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    return descriptor < 0 ? errno : write_and_close(descriptor, bytes);
}

static void remove_and_die(int number)
{
    unlink(unfinished);
    signal(number, SIG_DFL);
    raise(number);
}

/* Signals that are ignored, or that someone else handles, are not fatal and are left alone. */
static void swap_fatal_handlers(void (*from)(int), void (*to)(int))
{
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++) {
        struct sigaction current;
        if (sigaction(fatal_signals[i], NULL, &current) == 0 && current.sa_handler == from)
            sigaction(fatal_signals[i], &(struct sigaction){.sa_handler = to}, NULL);
    }
}

/* As far as we may: only root can give a file away, and some file systems have no modes. */
static void copy_permissions(int descriptor, const struct stat *old)
{
    bool same_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                      fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    mode_t mode = old->st_mode & 0777;
    fchmod(descriptor, same_group ? mode : mode & (0707 | (mode & 07) << 3));
}

static int write_and_rename(const target *to, char *temporary, cv_text bytes)
{
    int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, to->exists ? 0600 : 0666);
    if (descriptor < 0)
        return errno;
    if (to->exists)
        copy_permissions(descriptor, &to->status);
    int code = write_and_close(descriptor, bytes);
    if (code == 0 && rename(temporary, to->path) != 0)
        code = errno;
    if (code != 0)
        unlink(temporary);
    return code;
}

static int replace(const target *to, cv_text bytes)
{
    g_autofree char *folder = g_path_get_dirname(to->path);
    g_autofree char *temporary = g_build_filename(folder, ".callviz-XXXXXX", NULL);
    unfinished = temporary;
    swap_fatal_handlers(SIG_DFL, remove_and_die);
    int code = write_and_rename(to, temporary, bytes);
    swap_fatal_handlers(remove_and_die, SIG_DFL);
    unfinished = NULL;
    return code;
}

bool cv_destination_write(const char *path, cv_text bytes, GError **error)
{
    /* Passing `ulimit -f` is then a failed write like any other. */
    struct sigaction previous;
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &previous);
    target to;
    int code = target_init(&to, path);
    if (code == 0)
        code = is_replaced(&to) ? replace(&to, bytes) : write_directly(&to, bytes);
    g_free(to.path);
    sigaction(SIGXFSZ, &previous, NULL);
    return report(&to, code, error);
}
