#include "callviz/memory.h"
#include "callviz/containers.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { TIGHT_LIMIT = 1 << 30, MAIN_STACK = 2 << 20, THREAD_STACK = 512 << 10 };

static rlim_t limit_of(unsigned resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

/* A stack that finds no room to grow later can only crash. */
static void grow_stack(void)
{
    size_t size = MIN(MAIN_STACK, limit_of(RLIMIT_STACK) / 2);
    cv_require_memory(size);
    volatile char *end = g_alloca(size);
    *end = 0;
}

/* A limit counts untouched memory too. Pango starts a thread for each font, and each would reserve
 * 8 MiB of stack and a 64 MiB arena. */
static void reserve_little(void)
{
    mallopt(M_ARENA_MAX, 1);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

/* Left to itself, malloc maps each large block afresh, and the kernel then takes a fault on every
 * small page of it: a quarter of a short run. So blocks come from the heap, where freed ones are
 * used again, and a stretch of it is marked for huge pages. Nothing is touched until needed. The
 * start is left out, as clearing one huge page would add a tenth to the run of a small profile. */
void cv_prepare_heap(void)
{
    if (MIN(limit_of(RLIMIT_AS), limit_of(RLIMIT_DATA)) < TIGHT_LIMIT) {
        grow_stack();
        reserve_little();
        return;
    }
    const size_t size = 30 << 20, start = 2 << 20, page = (size_t)getpagesize();
    mallopt(M_MMAP_THRESHOLD, (int)(size + page));
    mallopt(M_TRIM_THRESHOLD, (int)(2 * size));
    void *stretch;
    if (posix_memalign(&stretch, page, size - page) == 0) {
        madvise((char *)stretch + start, size - start - page, MADV_HUGEPAGE);
        free(stretch);
    }
}
