/* Saves wherever a process image ends by its own will. */
#include "runtime/core/runtime.h"

#include <alloca.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void save_on_exit(int status, void *unused)
{
    (void)status;
    (void)unused;
    cv_runtime_save();
}

/* A handler added this late runs after every library's destructors, whose calls count too. */
__attribute__((destructor)) static void save_last(void)
{
    if (cv_runtime_owns_process() && on_exit(save_on_exit, NULL) != 0)
        cv_runtime_save();
}

void cv_runtime_watch_endings(void)
{
    at_quick_exit(cv_runtime_save);
}

CV_INTERPOSE void _exit(int status)
{
    cv_runtime_save();
    __typeof__(&_exit) next = CV_NEXT(_exit);
    if (next)
        next(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

CV_INTERPOSE void _Exit(int status)
{
    _exit(status);
}

static void before_exec(void)
{
    cv_runtime_notify(CV_ON_EXEC);
    cv_runtime_save();
}

static int after_exec(long result)
{
    cv_runtime_notify(CV_ON_FAILED_EXEC);
    return (int)result;
}

/* The C library's forms call one another directly, so each needs its own stand-in. */
CV_INTERPOSE int execve(const char *path, char *const argv[], char *const envp[])
{
    before_exec();
    __typeof__(&execve) next = CV_NEXT(execve);
    return after_exec(next ? next(path, argv, envp) : syscall(SYS_execve, path, argv, envp));
}

CV_INTERPOSE int execv(const char *path, char *const argv[])
{
    return execve(path, argv, environ);
}

static int search_and_execute(const char *file, char *const argv[], char *const envp[])
{
    before_exec();
#ifdef CV_RUNTIME_ARCHIVE
    return after_exec(execvpe(file, argv, envp));
#else
    return after_exec(CV_NEXT(execvpe)(file, argv, envp));
#endif
}

CV_INTERPOSE int execvp(const char *file, char *const argv[])
{
    return search_and_execute(file, argv, environ);
}

typedef int executor(const char *file, char *const argv[], char *const envp[]);

/* The vector goes on the stack, as a child of vfork must not allocate. */
static int execute_list(executor *execute, const char *file, const char *first, va_list rest,
                        bool has_environment)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 1;
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char **argv = alloca(count * sizeof *argv);
    argv[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        argv[i] = va_arg(rest, char *);
    return execute(file, argv, has_environment ? va_arg(rest, char **) : environ);
}

#define EXECUTE_LIST(execute, file, first, has_environment)                                        \
    va_list rest;                                                                                  \
    va_start(rest, first);                                                                         \
    int result = execute_list(execute, file, first, rest, has_environment);                        \
    va_end(rest);                                                                                  \
    return result

CV_INTERPOSE int execl(const char *path, const char *arg, ...)
{
    EXECUTE_LIST(execve, path, arg, false);
}

CV_INTERPOSE int execle(const char *path, const char *arg, ...)
{
    EXECUTE_LIST(execve, path, arg, true);
}

CV_INTERPOSE int execlp(const char *file, const char *arg, ...)
{
    EXECUTE_LIST(search_and_execute, file, arg, false);
}

/* A static executable would have no other way to reach the C library's own versions of these. */
#ifndef CV_RUNTIME_ARCHIVE
CV_INTERPOSE int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return search_and_execute(file, argv, envp);
}

CV_INTERPOSE int fexecve(int fd, char *const argv[], char *const envp[])
{
    before_exec();
    return after_exec(CV_NEXT(fexecve)(fd, argv, envp));
}

#if __GLIBC_PREREQ(2, 34)
CV_INTERPOSE int execveat(int fd, const char *path, char *const argv[], char *const envp[],
                          int flags)
{
    before_exec();
    return after_exec(CV_NEXT(execveat)(fd, path, argv, envp, flags));
}
#endif

/* The parent leaves by a call inside the C library, which nothing can interpose. */
CV_INTERPOSE int daemon(int nochdir, int noclose)
{
    cv_runtime_save();
    return CV_NEXT(daemon)(nochdir, noclose);
}
#endif
