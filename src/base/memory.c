#include "callviz/containers.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Left to itself, malloc maps each large block afresh, and the kernel then takes a fault on every
 * small page of it: a quarter of a short run. So blocks come from the heap, where freed ones are
 * used again, and a stretch of it is marked for huge pages. Nothing is touched until needed. The
 * start is left out, as clearing one huge page would add a tenth to the run of a small profile. */
void cv_prepare_heap(void)
{
    const size_t size = 30 << 20, start = 2 << 20, page = (size_t)getpagesize();
    mallopt(M_MMAP_THRESHOLD, (int)(size + page));
    mallopt(M_TRIM_THRESHOLD, (int)(2 * size));
    void *stretch;
    if (posix_memalign(&stretch, page, size - page) == 0) {
        madvise((char *)stretch + start, size - start - page, MADV_HUGEPAGE);
        free(stretch);
    }
}
