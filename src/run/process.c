/* Finding the user's program, and starting it. */
#include "process.h"
#include "callviz/run.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* 0 if the file can be executed, or else the reason why not. */
static int check_executable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return S_ISREG(status.st_mode) && eaccess(path, X_OK) == 0 ? 0 : EACCES;
}

static const char *cure_for(int reason)
{
    switch (reason) {
    case EACCES:
        return "check its permissions (chmod +x)";
    case EISDIR:
        return "name the program, not its folder";
    case ENOEXEC:
        return "a script needs a #! line, and a program must be built for this machine";
    default:
        return "check the path, and that the program has been built";
    }
}

static bool fail_to_start(const char *name, int reason, const char *cure, int *status,
                          GError **error)
{
    *status = reason == ENOENT ? CV_STATUS_NOT_FOUND : CV_STATUS_CANNOT_START;
    return cv_fail(error, "%s: cannot run it (%s); %s", name, g_strerror(reason), cure);
}

static char *search_path(const char *name, int *status, GError **error)
{
    const char *path = g_getenv("PATH");
    g_auto(GStrv) folders = g_strsplit(path ? path : "/usr/local/bin:/usr/bin:/bin", ":", -1);
    g_autofree char *forbidden = NULL;
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *file = g_build_filename(**folder ? *folder : ".", name, NULL);
        if (check_executable(file) == 0)
            return g_steal_pointer(&file);
        if (!forbidden && g_file_test(file, G_FILE_TEST_IS_REGULAR))
            forbidden = g_steal_pointer(&file);
    }
    if (forbidden) {
        fail_to_start(forbidden, EACCES, cure_for(EACCES), status, error);
        return NULL;
    }
    *status = CV_STATUS_NOT_FOUND;
    if (check_executable(name) == 0)
        cv_fail(error, "%s: not found on PATH; for the one in this folder, write ./%s", name, name);
    else
        cv_fail(error, "%s: not found on PATH; check the name, or give its path", name);
    return NULL;
}

char *cv_program_find(const char *name, int *status, GError **error)
{
    if (!strchr(name, '/'))
        return search_path(name, status, error);
    int reason = check_executable(name);
    if (reason == 0)
        return g_strdup(name);
    fail_to_start(name, reason, cure_for(reason), status, error);
    return NULL;
}

bool cv_process_connect(int ends[2], GError **error)
{
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
        return true;
    return cv_fail(error, "cannot make a socket (%s); check ulimit -n", g_strerror(errno));
}

bool cv_process_fork(cv_child *child, GError **error)
{
    int ends[2];
    if (!cv_process_connect(ends, error))
        return false;
    child->id = fork();
    if (child->id < 0) {
        cv_fail(error, "cannot start a process (%s); check ulimit -u", g_strerror(errno));
        close(ends[0]);
        close(ends[1]);
        return false;
    }
    child->socket = ends[child->id == 0];
    close(ends[child->id != 0]);
    return true;
}

bool cv_process_release(cv_child *process, const char *name, int *status, GError **error)
{
    int reason = 0;
    send(process->socket, "!", 1, MSG_NOSIGNAL);
    /* A successful exec closes the other end. */
    if (TEMP_FAILURE_RETRY(read(process->socket, &reason, sizeof reason)) != sizeof reason) {
        close(process->socket);
        return true;
    }
    cv_process_dismiss(process);
    const char *cure =
        reason == ENOENT ? "the interpreter or loader that it names is missing" : cure_for(reason);
    return fail_to_start(name, reason, cure, status, error);
}

void cv_process_dismiss(cv_child *process)
{
    close(process->socket);
    cv_process_reap(process->id);
}

int cv_process_reap(pid_t process)
{
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(process, &status, 0));
    return status;
}
