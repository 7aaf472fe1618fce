/* Stands in front of the C library's allocators for the whole process. Denied memory, GLib aborts,
 * YAJL crashes, and libelf, Pango and others carry on without the names or the text. */
#include "callviz/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Whatever would have been called, so that a preloaded allocator still sees both ends of a block.
 */
#define NEXT(name)                                                                                 \
    static __typeof__(name) *_Atomic next;                                                         \
    if (!next)                                                                                     \
    next = __extension__(__typeof__(name) *) dlsym(RTLD_NEXT, #name)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

static void *checked(void *block, size_t size)
{
    if (!block && size)
        cv_out_of_memory();
    return block;
}

void *malloc(size_t size)
{
    NEXT(malloc);
    return checked(next(size), size);
}

void *calloc(size_t count, size_t size)
{
    NEXT(calloc);
    return checked(next(count, size), count && size);
}

void *realloc(void *block, size_t size)
{
    NEXT(realloc);
    return checked(next(block, size), size);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    NEXT(posix_memalign);
    int code = next(block, alignment, size);
    if (code == ENOMEM)
        cv_out_of_memory();
    return code;
}

void *mmap64(void *address, size_t size, int protection, int flags, int file, off64_t offset)
{
    NEXT(mmap64);
    void *block = next(address, size, protection, flags, file, offset);
    if (block == MAP_FAILED && errno == ENOMEM)
        cv_out_of_memory();
    return block;
}

static size_t stack_size_of(const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    size_t stack, guard;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &stack);
    pthread_attr_getguardsize(attributes ? attributes : &defaults, &guard);
    pthread_attr_destroy(&defaults);
    return stack + guard;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument)
{
    NEXT(pthread_create);
    int code = next(thread, attributes, start, argument);
    /* This may also mean too many threads. */
    if (code == EAGAIN)
        cv_require_memory(stack_size_of(attributes));
    return code;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
