/* What the user should know about a gmon.out and its executable. Messages hold no counts or input
 * names where they can do without, so that many files added up give each warning once. */
#include "parser.h"

uint64_t cv_gmon_text_end(const cv_symbols *symbols)
{
    uint64_t end = 0;
    if (!cv_symbols_value(symbols, "etext", &end) && !cv_symbols_value(symbols, "_etext", &end))
        cv_symbols_value(symbols, "__etext", &end);
    return (end + 3) & ~(uint64_t)3;
}

/* A static program holds what another would import. */
static bool uses_any(const cv_symbols *symbols, const char *const *names)
{
    bool is_static = cv_symbols_executable(symbols)->statically_linked;
    for (; *names; names++)
        if (is_static ? cv_symbols_defines(symbols, *names) : cv_symbols_imports(symbols, *names))
            return true;
    return false;
}

static bool starts_threads(const cv_symbols *symbols)
{
    static const char *const starters[] = {
        "pthread_create",
        "thrd_create",
        "_beginthread",
        "_beginthreadex",
        "GOMP_parallel",
        "__kmpc_fork_call",
        "_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE",
        NULL,
    };
    static const char *const libraries[] = {"libgomp.", "libomp.", "libiomp5.", "libtbb.",
                                            "libboost_thread"};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (cv_symbols_needs_library(symbols, libraries[i]))
            return true;
    return uses_any(symbols, starters);
}

static bool profiles_itself(const cv_symbols *symbols)
{
    static const char *const starters[] = {"__monstartup", "monstartup", "_monstartup", NULL};
    return uses_any(symbols, starters);
}

/* A debugger that samples firmware from outside chooses a range of its own. */
static bool ends_elsewhere(const cv_gmon_parser *parser, uint64_t text_end)
{
    const cv_gmon_file *file = parser->file;
    uint64_t high = 0;
    for (size_t i = 0; i < file->histogram_count; i++)
        high = MAX(high, file->histograms[i].high);
    bool ends_with_code = file->tagged || cv_symbols_executable(parser->symbols)->is_for_windows;
    return ends_with_code && high && text_end && high != text_end &&
           profiles_itself(parser->symbols);
}

/* The strongest sign that another executable wrote the file, for g_free; or NULL. */
static char *find_mismatch(const cv_gmon_parser *parser, uint64_t text_end)
{
    bool misplaced = parser->misfit || parser->stray_samples || parser->unnamed_calls ||
                     parser->library_calls || parser->unnamed_samples;
    bool is_suspect =
        cv_symbols_executable(parser->symbols)->is_for_windows
            ? parser->file->arc_count > 0
            : misplaced && !text_end && cv_symbols_needs_library(parser->symbols, "libc.so");
    if (is_suspect && !profiles_itself(parser->symbols))
        return g_strdup("it was not linked with -pg");
    if (ends_elsewhere(parser, text_end))
        return g_strdup("its code does not end where the profiled program's did");
    if (parser->misfit) {
        g_autofree char *name = cv_demangle(cv_text_of(parser->misfit->name));
        return g_strdup_printf("calls arrive at the wrong place in %.80s",
                               name ? name : parser->misfit->name);
    }
    return parser->stray_samples ? g_strdup("samples lie outside its code") : NULL;
}

static void warn_of_gaps(const cv_gmon_parser *parser, const char *path)
{
    if (parser->unnamed_calls || parser->unnamed_samples * 100 > parser->samples)
        cv_profile_warn(parser->profile, "missing-symbols",
                        "some of the code that ran has no symbol in %s, and is shown as [unknown]; "
                        "give the very build that ran, linked without -x and not stripped",
                        path);
    if (parser->library_calls)
        cv_profile_warn(parser->profile, "shared-libraries",
                        "calls into shared libraries are left out, as gmon.out has neither their "
                        "names nor their time; link them statically, or profile with perf");
    if (parser->ambiguous_calls)
        cv_profile_warn(parser->profile, "misattributed",
                        "neighbouring functions make the same call too close together for gmon.out "
                        "to tell apart, so one is given the calls of both; compile with "
                        "-falign-functions=32 and without -Os");
}

static bool is_sampled(const cv_gmon_file *file, const cv_symbol *symbol)
{
    for (size_t i = 0; i < file->histogram_count; i++)
        if (symbol->start < file->histograms[i].high && symbol->end > file->histograms[i].low)
            return true;
    return file->histogram_count == 0;
}

/* glibc before 2.35 starts at _start, and gcc -O2 puts main and hot functions before that. */
static void warn_of_unsampled(const cv_gmon_parser *parser)
{
    const cv_symbol *first = NULL;
    size_t count = 0;
    for (const cv_symbol *symbol = parser->list; symbol < parser->list + parser->symbol_count;
         symbol++) {
        if (is_sampled(parser->file, symbol) || symbol->name[0] == '.' ||
            strchr(symbol->name, '@') || cv_symbols_whole(parser->symbols, symbol) != symbol ||
            strcmp(symbol->name, "_init") == 0 || strcmp(symbol->name, "_fini") == 0)
            continue;
        count++;
        first = !first || strcmp(symbol->name, "main") == 0 ? symbol : first;
    }
    if (first)
        cv_profile_warn(
            parser->profile, "unsampled-code",
            "%.80s%s outside the code that gmon.out covers, so its time and its calls are "
            "missing; compile with -fno-reorder-functions, or use `callviz run`",
            cv_symbols_function(parser->symbols, first)->name.start,
            count > 1 ? ", among others, lies" : " lies");
}

void cv_gmon_diagnose(const cv_gmon_parser *parser, uint64_t text_end)
{
    cv_profile *profile = parser->profile;
    const char *path = cv_symbols_executable(parser->symbols)->path;
    g_autofree char *mismatch = find_mismatch(parser, text_end);
    if (mismatch)
        cv_profile_warn(profile, "executable-mismatch",
                        "%s does not match the profile (%s), so names and numbers may be wrong; "
                        "run the program again, or give the build that wrote the profile",
                        path, mismatch);
    else
        warn_of_gaps(parser, path);
    /* Windows always leaves out its start-up code, and nothing else. */
    bool is_for_windows = cv_symbols_executable(parser->symbols)->is_for_windows;
    if (!mismatch && !is_for_windows)
        warn_of_unsampled(parser);
    bool has_threads = starts_threads(parser->symbols);
    if (has_threads && is_for_windows)
        cv_profile_warn(profile, "threads",
                        "%s can start threads, but -pg on Windows times only the main one, and "
                        "misses calls made at the same moment; run with one thread",
                        path);
    else if (has_threads)
        cv_profile_warn(profile, "threads",
                        "%s can start threads, and -pg misses calls made at the same moment, so "
                        "call counts are lower bounds; for exact ones, run with one thread, or "
                        "build with -finstrument-functions and use `callviz run`",
                        path);
    if (parser->file->rate_assumed && parser->samples)
        cv_profile_warn(profile, "assumed-rate",
                        "this BSD profile gives no sampling rate, so 100 Hz is assumed; at another "
                        "rate, trust the percentages and not the seconds");
}
