/* libiberty's demanglers, kept within bounds on stack and output. */
#include "callviz/symbols.h"

#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>

enum {
    MAX_MANGLED = 256 << 10,
    MAX_READABLE = 1 << 20, /* back-references let a short name grow exponentially */
    SPARE_STACK = 1 << 20,  /* what the caller's own stack is trusted to have */
    MAX_STACK = 256 << 20,
};

typedef struct {
    const char *mangled;
    GString *readable;
    bool done;
    jmp_buf too_long;
} demangling;

static void collect(const char *piece, size_t length, void *data)
{
    demangling *job = data;
    if (job->readable->len + length > MAX_READABLE)
        longjmp(job->too_long, 1); /* libiberty offers no other way to stop */
    g_string_append_len(job->readable, piece, (gssize)length);
}

static void *demangle(void *data)
{
    demangling *job = data;
    if (setjmp(job->too_long))
        return NULL;
    /* Rust goes first, because its legacy names are valid C++ names too. */
    job->done = rust_demangle_callback(job->mangled, 0, collect, job);
    if (!job->done) {
        g_string_truncate(job->readable, 0);
        job->done = cplus_demangle_v3_callback(
            job->mangled, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, collect, job);
    }
    return NULL;
}

/* An upper bound. The C++ demangler keeps its tree on the stack, may recurse at every character,
 * and has a table there with a cell for each pair of a template and a reference to a parameter. */
static uint64_t stack_needed(const char *mangled, size_t length)
{
    uint64_t templates = 0, references = 0;
    for (const char *c = mangled; *c; c++) {
        templates += *c == 'I';
        references += (*c == 'R' || *c == 'O') && (c[1] == 'T' || c[1] == 'S');
    }
    return 512 * (uint64_t)length + 64 * templates * references;
}

static void demangle_on_own_stack(demangling *job, size_t size)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    if (pthread_attr_setstacksize(&attributes, size) == 0 &&
        pthread_create(&thread, &attributes, demangle, job) == 0)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static bool looks_mangled(const char *name, size_t length)
{
    return length > 2 && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

char *cv_demangle(cv_text name)
{
    if (name.length && name.start[0] == '_' && looks_mangled(name.start + 1, name.length - 1))
        name = (cv_text){name.start + 1, name.length - 1}; /* Mach-O adds an underscore */
    if (!looks_mangled(name.start, name.length) || name.length > MAX_MANGLED ||
        memchr(name.start, '\0', name.length))
        return NULL;
    const char *version = memchr(name.start, '@', name.length);
    size_t length = version ? (size_t)(version - name.start) : name.length;
    g_autofree char *mangled = g_strndup(name.start, length);
    demangling job = {.mangled = mangled, .readable = g_string_new(NULL)};

    uint64_t stack = stack_needed(mangled, length);
    if (stack <= SPARE_STACK)
        demangle(&job);
    else if (stack <= MAX_STACK)
        demangle_on_own_stack(&job, (size_t)stack + 2 * SPARE_STACK);

    bool failed = !job.done || job.readable->len == 0;
    g_string_append_len(job.readable, name.start + length, (gssize)(name.length - length));
    return g_string_free(job.readable, failed);
}
