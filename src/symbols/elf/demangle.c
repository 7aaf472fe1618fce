/* libiberty's demanglers, kept within bounds on stack, output and time. */
#include "callviz/input.h"
#include "callviz/symbols.h"

#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>
#include <time.h>

enum {
    MAX_MANGLED = 256 << 10,
    MAX_READABLE = 1 << 20, /* back-references let a short name grow exponentially */
    SPARE_STACK = 1 << 20,  /* what the caller's own stack is trusted to have */
    MAX_STACK = 256 << 20,
    FEW_BACK_REFERENCES = 8,
    MAX_CPU_MILLISECONDS = 250, /* real names take microseconds */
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
    /* This allocates, so it is the one step in which the thread must not be stopped. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    g_string_append_len(job->readable, piece, (gssize)length);
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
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

/* Whether a pack expansion is as plain as `const Args&...`, which leaves nothing to search. */
static bool is_plain_pack(const char *pattern)
{
    pattern += strspn(pattern, "ORKP");
    if (*pattern++ != 'T')
        return false;
    pattern += strspn(pattern, "0123456789");
    return pattern[0] == '_' && pattern[1] != 'I';
}

/* To expand a parameter pack, libiberty first searches for it, and follows every back-reference
 * anew. That can take exponential time and print nothing, so the limit on output cannot stop it. */
static bool may_stall(const char *mangled)
{
    size_t back_references = 0;
    bool has_pack = false;
    for (const char *c = mangled; *c; c++) {
        back_references +=
            *c == 'S' && (c[1] == '_' || g_ascii_isdigit(c[1]) || g_ascii_isupper(c[1]));
        has_pack |= (*c == 'D' && c[1] == 'p' && !is_plain_pack(c + 2)) ||
                    (*c == 's' && c[1] && strchr("pPZ", c[1]));
    }
    return has_pack && back_references > FEW_BACK_REFERENCES;
}

/* libiberty's callback demanglers take no lock and allocate nothing, so they may stop anywhere. */
static void *demangle_until_cancelled(void *job)
{
    // NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous)
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    return demangle(job);
}

/* CPU time, so that a busy machine gives the same names as an idle one. */
static bool is_overdue(pthread_t thread)
{
    clockid_t clock;
    struct timespec used;
    return pthread_getcpuclockid(thread, &clock) == 0 && clock_gettime(clock, &used) == 0 &&
           used.tv_sec * 1000 + used.tv_nsec / 1000000 >= MAX_CPU_MILLISECONDS;
}

static void join_or_cancel(pthread_t thread)
{
    while (!is_overdue(thread)) {
        gint64 soon = g_get_real_time() + G_USEC_PER_SEC / 20;
        struct timespec deadline = {soon / G_USEC_PER_SEC, soon % G_USEC_PER_SEC * 1000};
        if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
            return;
    }
    pthread_cancel(thread);
    pthread_join(thread, NULL);
}

static void demangle_in_thread(demangling *job, size_t size)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    if (pthread_attr_setstacksize(&attributes, size) == 0 &&
        pthread_create(&thread, &attributes, demangle_until_cancelled, job) == 0)
        join_or_cancel(thread);
    pthread_attr_destroy(&attributes);
}

static bool looks_mangled(const char *name, size_t length)
{
    return length > 2 && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/* Takes "$LT$" or "$u7b$". */
static bool scan_rust_escape(cv_text *text, gunichar *character)
{
    static const char *const codes[] = {"$SP$", "$BP$", "$RF$", "$LT$",
                                        "$GT$", "$LP$", "$RP$", "$C$"};
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
        if (cv_scan_literal(text, codes[i])) {
            *character = (gunichar) "@*&<>(),"[i];
            return true;
        }
    uint64_t code;
    if (!cv_scan_literal(text, "$u") || !cv_scan_hex(text, &code) || code > UINT32_MAX)
        return false;
    *character = (gunichar)code;
    return cv_scan_literal(text, "$") && code >= ' ' && g_unichar_validate(*character);
}

/* Cuts "::h" and 16 digits off the end, where LLVM may have put ".llvm.123" after them. */
static bool take_rust_hash(cv_text *name)
{
    const size_t length = sizeof "::h0123456789abcdef" - 1;
    const char *colon = memrchr(name->start, ':', name->length);
    if (!colon || colon - name->start < 2)
        return false;
    cv_text hash = cv_text_after(*name, (size_t)(colon - 1 - name->start)), rest = hash;
    uint64_t digits;
    if (!cv_scan_literal(&rest, "::h") || !cv_scan_hex(&rest, &digits) ||
        hash.length - rest.length != length ||
        (rest.length && !cv_text_starts_with(rest, ".llvm.")))
        return false;
    name->length -= hash.length;
    return true;
}

/* A C++ demangler takes Rust's legacy names apart, but leaves their hashes and escapes. Some
 * converters then drop the hash. */
static char *finish_rust_name(cv_text name)
{
    if (!take_rust_hash(&name) && !(memchr(name.start, '$', name.length) &&
                                    (cv_text_find(name, "$LT$") || cv_text_find(name, "$u7b$"))))
        return NULL;
    g_autoptr(GString) readable = g_string_new(NULL);
    while (name.length) {
        bool starts_part = readable->len == 0 || readable->str[readable->len - 1] == ':';
        gunichar character;
        if (starts_part && cv_text_starts_with(name, "_$"))
            name = cv_text_after(name, 1);
        if (name.start[0] == '$') {
            if (!scan_rust_escape(&name, &character))
                return NULL;
            g_string_append_unichar(readable, character);
        } else if (cv_text_starts_with(name, "..")) {
            g_string_append(readable, "::");
            name = cv_text_after(name, 2);
        } else {
            g_string_append_c(readable, name.start[0]);
            name = cv_text_after(name, 1);
        }
    }
    return g_string_free(g_steal_pointer(&readable), FALSE);
}

char *cv_demangle(cv_text name)
{
    if (name.length && name.start[0] == '_' && looks_mangled(name.start + 1, name.length - 1))
        name = (cv_text){name.start + 1, name.length - 1}; /* Mach-O adds an underscore */
    if (name.length == 0 || name.length > MAX_MANGLED)
        return NULL;
    if (!looks_mangled(name.start, name.length))
        return finish_rust_name(name);
    if (memchr(name.start, '\0', name.length))
        return NULL;
    const char *version = memchr(name.start, '@', name.length);
    size_t length = version ? (size_t)(version - name.start) : name.length;
    g_autofree char *mangled = g_strndup(name.start, length);
    demangling job = {.mangled = mangled, .readable = g_string_new(NULL)};

    uint64_t stack = stack_needed(mangled, length);
    if (stack <= SPARE_STACK && !may_stall(mangled))
        demangle(&job);
    else if (stack <= MAX_STACK)
        demangle_in_thread(&job, (size_t)stack + 2 * SPARE_STACK);

    bool failed = !job.done || job.readable->len == 0;
    g_string_append_len(job.readable, name.start + length, (gssize)(name.length - length));
    return g_string_free(job.readable, failed);
}
