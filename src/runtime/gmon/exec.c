/* exec discards the profile, but keeps its timer, whose next signal would kill the new program.
 * The C library's forms call one another directly, so each needs its own stand-in. */
#include "preload.h"

#include <alloca.h>
#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/time.h>
#include <unistd.h>

typedef int exec_function(const char *file, char *const *argv, char *const *envp);

/* Returns the timer as it was. */
static struct itimerval before_exec(void)
{
    struct itimerval timer = {0};
    if (cv_gmon_is_recording()) {
        setitimer(ITIMER_PROF, &(struct itimerval){0}, &timer);
        cv_gmon_save();
    }
    return timer;
}

static int after_failure(struct itimerval timer)
{
    int error = errno;
    if (timerisset(&timer.it_interval)) {
        if (!timerisset(&timer.it_value))
            timer.it_value = timer.it_interval;
        setitimer(ITIMER_PROF, &timer, NULL);
    }
    errno = error;
    return -1;
}

static int exec_vector(exec_function *exec, const char *file, char *const *argv, char *const *envp)
{
    struct itimerval timer = before_exec();
    exec(file, argv, envp);
    return after_failure(timer);
}

/* The vector goes on the stack, as a child of vfork must not allocate. */
static int exec_list(exec_function *exec, const char *file, const char *first, va_list rest,
                     bool has_environment)
{
    size_t count = 0;
    va_list counting;
    va_copy(counting, rest);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char **argv = alloca((count + 1) * sizeof *argv);
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    return exec_vector(exec, file, argv, has_environment ? va_arg(rest, char **) : environ);
}

CV_EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    return exec_vector(cv_next()->execve, path, argv, envp);
}

CV_EXPORT int execv(const char *path, char *const argv[])
{
    return exec_vector(cv_next()->execve, path, argv, environ);
}

CV_EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return exec_vector(cv_next()->execvpe, file, argv, envp);
}

CV_EXPORT int execvp(const char *file, char *const argv[])
{
    return exec_vector(cv_next()->execvpe, file, argv, environ);
}

CV_EXPORT int execl(const char *path, const char *arg, ...)
{
    va_list rest;
    va_start(rest, arg);
    int result = exec_list(cv_next()->execve, path, arg, rest, false);
    va_end(rest);
    return result;
}

CV_EXPORT int execle(const char *path, const char *arg, ...)
{
    va_list rest;
    va_start(rest, arg);
    int result = exec_list(cv_next()->execve, path, arg, rest, true);
    va_end(rest);
    return result;
}

CV_EXPORT int execlp(const char *file, const char *arg, ...)
{
    va_list rest;
    va_start(rest, arg);
    int result = exec_list(cv_next()->execvpe, file, arg, rest, false);
    va_end(rest);
    return result;
}

CV_EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    struct itimerval timer = before_exec();
    cv_next()->fexecve(fd, argv, envp);
    return after_failure(timer);
}

#if __GLIBC_PREREQ(2, 34)
CV_EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    struct itimerval timer = before_exec();
    cv_next()->execveat(fd, path, argv, envp, flags);
    return after_failure(timer);
}
#endif
