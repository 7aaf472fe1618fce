#include "runtime/core/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    RETRY_NANOSECONDS = 100000,
    MAX_RETRIES = 100000,
    HELPER_STACK_SIZE = 128 << 10,
    HEADROOM = 64, /* syscall() reads all the arguments that it might have been given */
};

void *cv_runtime_map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

int64_t cv_runtime_nanoseconds(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void cv_runtime_append(char *string, size_t size, const char *more)
{
    size_t length = strlen(string), count = strnlen(more, size - length - 1);
    memcpy(string + length, more, count);
    string[length + count] = '\0';
}

void cv_runtime_append_number(char *string, size_t size, uint64_t number)
{
    char digits[21] = "", *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    cv_runtime_append(string, size, first);
}

void cv_runtime_change_mask(int how, const sigset_t *set, sigset_t *old)
{
    syscall(SYS_rt_sigprocmask, how, set, old, NSIG / 8);
}

sigset_t cv_runtime_block(void)
{
    sigset_t mask;
    memset(&mask, 0xFF, sizeof mask);
    cv_runtime_change_mask(SIG_BLOCK, &mask, &mask);
    return mask;
}

void cv_runtime_unblock(const sigset_t *mask)
{
    cv_runtime_change_mask(SIG_SETMASK, mask, NULL);
}

void cv_runtime_with_lock(atomic_bool *lock, void (*work)(void *data), void *data)
{
    for (int retries = 0; atomic_exchange(lock, true); retries++) {
        if (retries == MAX_RETRIES)
            return;
        syscall(SYS_ppoll, NULL, 0, &(long[]){0, RETRY_NANOSECONDS}, NULL, 0);
    }
    work(data);
    *lock = false;
}

void cv_runtime_exclusively(atomic_bool *lock, void (*work)(void *data), void *data)
{
    int saved_errno = errno;
    sigset_t mask = cv_runtime_block();
    cv_runtime_with_lock(lock, work, data);
    cv_runtime_unblock(&mask);
    errno = saved_errno;
}

typedef struct {
    int (*work)(void *data);
    void *data;
    int error;
} job;

static int run_without_streams(void *data)
{
    job *retried = data;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        syscall(SYS_close, stream);
    retried->error = retried->work(retried->data);
    /* Were this to return, older versions of glibc would end the whole process. */
    return (int)syscall(SYS_exit, 0);
}

int cv_runtime_with_descriptors(int (*work)(void *data), void *data)
{
    job retried = {work, data, work(data)};
    char *stack = retried.error == EMFILE ? cv_runtime_map(HELPER_STACK_SIZE) : NULL;
    if (stack) {
        /* A thread with a copy of the descriptor table, so that the program's stay open. It
         * borrows this one's thread-local storage, and this one waits. */
        const int flags = CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK;
        sigset_t mask = cv_runtime_block();
        clone(run_without_streams, stack + HELPER_STACK_SIZE - HEADROOM, flags, &retried);
        cv_runtime_unblock(&mask);
        munmap(stack, HELPER_STACK_SIZE);
    }
    return retried.error;
}

void cv_runtime_read_thread_name(pid_t thread, char name[CV_THREAD_NAME_SIZE])
{
    if (thread == syscall(SYS_gettid)) {
        prctl(PR_GET_NAME, name);
        return;
    }
    char path[48] = "/proc/self/task/";
    cv_runtime_append_number(path, sizeof path, (uint64_t)thread);
    cv_runtime_append(path, sizeof path, "/comm");
    long descriptor = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    long length = syscall(SYS_read, descriptor, name, CV_THREAD_NAME_SIZE);
    if (length > 0)
        name[length - 1] = '\0';
    syscall(SYS_close, descriptor);
}
