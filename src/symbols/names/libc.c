/* The C library's functions, under the names that programs call them by, and its profiler's. */
#include "callviz/containers.h"
#include "callviz/input.h"
#include "callviz/names.h"

/* Names that programs often define for themselves, such as index or error, are left out. */
static const char without_callbacks[] =
    "malloc calloc realloc reallocarray free memalign posix_memalign aligned_alloc valloc "
    "malloc_usable_size malloc_trim "
    "memcpy memmove mempcpy memset memcmp memchr memrchr memmem rawmemchr bcopy bzero bcmp "
    "strlen strnlen strcpy strncpy stpcpy stpncpy strcat strncat strcmp strncmp strcasecmp "
    "strncasecmp strcasecmp_l strncasecmp_l strchr strchrnul strrchr strstr strcasestr strspn "
    "strcspn strpbrk strtok strtok_r strsep strdup strndup strcoll strxfrm strerror strverscmp "
    "wcslen wcsnlen wcscmp wcsncmp wcscpy wcschr wcsrchr wmemchr wmemcmp wmemset wmemcpy "
    "mbrtowc wcrtomb mbstowcs wcstombs iconv iconv_open setlocale localeconv tolower toupper "
    "atoi atol atoll atof strtol strtoul strtoll strtoull strtod strtof strtold strtod_l "
    "printf fprintf sprintf snprintf asprintf dprintf vprintf vfprintf vsprintf vsnprintf "
    "vasprintf scanf fscanf sscanf vfscanf vsscanf puts fputs putc fputc putchar getc fgetc "
    "getchar fgets ungetc getline getdelim fopen fdopen fclose fflush fread fwrite fseek fseeko "
    "ftell ftello feof ferror setvbuf "
    "open open64 openat close read write pread pread64 pwrite pwrite64 readv writev lseek lseek64 "
    "stat stat64 fstat fstat64 lstat fstatat fstatat64 fsync fdatasync fcntl ioctl unlink "
    "opendir readdir readdir64 closedir realpath mmap mmap64 munmap mremap mprotect madvise "
    "brk sbrk poll ppoll select epoll_wait accept connect send sendto sendmsg recv recvfrom "
    "recvmsg getaddrinfo getenv getpid waitpid wait4 execve posix_spawn sched_yield "
    "sigaction sigprocmask "
    "clock_gettime gettimeofday nanosleep clock_nanosleep usleep localtime localtime_r gmtime "
    "gmtime_r mktime strftime strptime rand rand_r random random_r drand48 regcomp regexec fnmatch "
    "pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_cond_wait "
    "pthread_cond_timedwait pthread_cond_signal pthread_cond_broadcast pthread_rwlock_rdlock "
    "pthread_rwlock_wrlock pthread_rwlock_unlock pthread_barrier_wait pthread_spin_lock "
    "pthread_join pthread_getspecific sem_wait sem_post";
static const char maths[] =
    "sin cos tan sincos asin acos atan atan2 sinh cosh tanh exp exp2 exp10 expm1 log log2 log10 "
    "log1p pow sqrt cbrt hypot fmod floor ceil round trunc rint nearbyint lround lrint erf erfc "
    "lgamma tgamma ldexp frexp modf sinf cosf tanf sincosf asinf acosf atanf atan2f tanhf expf "
    "exp2f logf log2f log10f powf sqrtf fmodf floorf ceilf roundf";
static const char with_callbacks[] =
    "qsort qsort_r bsearch lfind lsearch tsearch tfind twalk tdestroy ftw nftw scandir exit fork "
    "abort raise longjmp siglongjmp dlopen dlclose dlsym pthread_create pthread_once pthread_exit";

typedef enum { PLAIN, MATHS, CALLS_BACK, KINDS } function_kind;

typedef struct {
    const char *name;
    function_kind kind;
} entry;

typedef struct {
    GStrv names[KINDS];
    entry *entries;
    cv_index index;
} name_table;

static void *create_table(void *data)
{
    static const char *const lists[KINDS] = {without_callbacks, maths, with_callbacks};
    name_table *table = data;
    /* Most names are not in it, and a sparse index says so at the first slot. */
    cv_index_reserve(&table->index, 1500);
    for (function_kind kind = 0; kind < KINDS; kind++)
        for (char **name = table->names[kind] = g_strsplit(lists[kind], " ", -1); *name; name++) {
            cv_id id = table->index.count;
            table->entries = cv_array_grow(table->entries, id, sizeof(entry));
            table->entries[id] = (entry){*name, kind};
            cv_index_add(&table->index, cv_hash_text(cv_text_of(*name)), id);
        }
    return table;
}

static entry find_entry(cv_text name)
{
    static name_table table;
    static GOnce once = G_ONCE_INIT;
    g_once(&once, create_table, &table);
    cv_index_search search = cv_index_start(&table.index, cv_hash_text(name));
    for (cv_id id; (id = cv_index_next(&table.index, &search)) != CV_NONE;)
        if (cv_text_is(name, table.entries[id].name))
            return table.entries[id];
    return (entry){NULL, PLAIN};
}

/* "logf64" and "logf32x" are other names of log, and "logf32" is one of logf. */
static cv_libc_function look_up(cv_text name)
{
    bool is_single = cv_text_ends_with(name, "f32");
    if (is_single || cv_text_ends_with(name, "f64") || cv_text_ends_with(name, "f32x")) {
        cv_text stem = cv_text_between(name.start, memrchr(name.start, 'f', name.length));
        if (find_entry(stem).kind == MATHS)
            name.length = stem.length + is_single;
    }
    entry found = find_entry(name);
    return (cv_libc_function){found.name, found.kind == CALLS_BACK};
}

static cv_text without_prefixes(cv_text name)
{
    static const char *const prefixes[] = {"_",       "GI_",     "IO_",      "libc_", "new_",
                                           "isoc99_", "isoc23_", "ieee754_", "vdso_", "kernel_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes);)
        i = cv_scan_literal(&name, prefixes[i]) ? 0 : i + 1;
    return name;
}

/* What follows names the processor that a variant is for, or how it is entered. */
static cv_text without_variant(cv_text name)
{
    static const char *const variants[] = {
        "_chk",        "_sse",      "_ssse3",   "_avx",      "_evex",    "_erms",
        "_fma",        "_ia32",     "_generic", "_simd",     "_asimd",   "_sve",
        "_a64fx",      "_falkor",   "_zva64",   "_thunderx", "_mops",    "_power",
        "_l_internal", "_internal", "_finite",  "_compat",   "_nocancel"};
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
        const char *at = cv_text_find(name, variants[i]);
        if (at)
            name = cv_text_between(name.start, at);
    }
    return name;
}

cv_libc_function cv_libc_function_named(const char *symbol)
{
    cv_text name = {symbol, strcspn(symbol, "@.")};
    if (name.start[name.length] == '.' && !g_str_has_prefix(symbol, "_"))
        return (cv_libc_function){0};
    if (cv_text_is(name, "cfree"))
        return look_up(cv_text_of("free"));
    if (!cv_text_starts_with(name, "__") && !cv_text_starts_with(name, "_IO_"))
        return look_up(name);
    name = without_prefixes(name);
    cv_libc_function function = look_up(name);
    return function.name || name.length > 64 ? function : look_up(without_variant(name));
}

bool cv_is_internal_name_of(const char *pattern, const cv_function *function)
{
    pattern += pattern[0] == '^';
    if (!g_str_has_prefix(pattern, "__GI_"))
        return false;
    g_autofree char *name = g_strndup(pattern, strcspn(pattern, "$"));
    const char *known = cv_libc_function_named(name).name;
    return strcmp(name + strlen("__GI_"), function->name) == 0 ||
           (known && known == cv_libc_function_named(function->name).name);
}

const char *const cv_profiler_routines[] = {"mcount",          "mcount_internal", "mcount_private",
                                            "internal_mcount", "gprof_mcount",    "gnu_mcount_nc",
                                            "fentry__",        "mcleanup",        "moncount",
                                            "monstartup",      "moncontrol",      NULL};

bool cv_is_profiler_routine(cv_text name)
{
    while (cv_scan_literal(&name, "_") || cv_scan_literal(&name, "."))
        continue;
    for (size_t i = 0; name.length && i + 1 < G_N_ELEMENTS(cv_profiler_routines); i++) {
        cv_text rest = name;
        if (name.start[0] == cv_profiler_routines[i][0] &&
            cv_scan_literal(&rest, cv_profiler_routines[i]) &&
            (rest.length == 0 || rest.start[0] == '@'))
            return true;
    }
    return false;
}
