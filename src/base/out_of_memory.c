#include "callviz/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static int exit_status = EXIT_FAILURE;

void cv_set_out_of_memory_status(int status)
{
    exit_status = status;
}

static void describe_limit(char *text, size_t size, unsigned resource, char option)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        snprintf(text, size, " under `ulimit -%c %llu`; raise that limit", option,
                 (unsigned long long)limit.rlim_cur / 1024);
}

void cv_out_of_memory(void)
{
    char advice[80] = "; free some", message[160];
    describe_limit(advice, sizeof advice, RLIMIT_DATA, 'd');
    describe_limit(advice, sizeof advice, RLIMIT_AS, 'v');
    int length = snprintf(message, sizeof message,
                          "callviz: out of memory%s, or give a smaller profile\n", advice);
    /* stdio may allocate, or be locked by the caller. */
    while (write(STDERR_FILENO, message, (size_t)length) < 0 && errno == EINTR)
        continue;
    quick_exit(exit_status);
}

static void require(size_t size, int protection)
{
    void *block = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        cv_out_of_memory();
    munmap(block, size);
}

void cv_require_memory(size_t size)
{
    require(size, PROT_READ | PROT_WRITE);
}

void cv_require_address_space(size_t size)
{
    require(size, PROT_NONE);
}
