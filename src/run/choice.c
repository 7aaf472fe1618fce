/* Choosing the collector by what the executable was built with. */
#include "callviz/symbols.h"
#include "collector.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#define ENTRY_HOOK "__cyg_profile_func_enter"
#define LINK_TRACER "link it with `pkg-config --libs callviz-trace`"

static bool mentions(const cv_symbols *symbols, const char *name)
{
    return cv_symbols_imports(symbols, name) || cv_symbols_defines(symbols, name);
}

static bool mentions_counter(const cv_symbols *symbols)
{
    return mentions(symbols, "mcount") || mentions(symbols, "_mcount") ||
           mentions(symbols, "__fentry__") || mentions(symbols, "__gnu_mcount_nc");
}

/* The loader then ignores LD_PRELOAD. */
static bool gains_privileges(const char *path)
{
    struct stat status;
    return (stat(path, &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID))) ||
           getxattr(path, "security.capability", NULL, 0) > 0;
}

/* With another C library, or an older one, the sampler could keep the program from starting. */
static bool has_our_loader(const cv_executable *executable)
{
    g_autoptr(cv_symbols) self = cv_symbols_open("/proc/self/exe", NULL, NULL);
    const char *loader = self ? cv_symbols_executable(self)->loader : NULL;
    if (!loader || !executable->loader)
        return !loader;
    g_autofree char *ours = realpath(loader, NULL), *theirs = realpath(executable->loader, NULL);
    return g_strcmp0(ours, theirs) == 0;
}

static bool has_sanitizer(const cv_symbols *symbols)
{
    static const char *const marks[] = {"__asan_init", "__hwasan_init", "__lsan_init",
                                        "__msan_init", "__tsan_init",   "__interceptor_sigaction"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (mentions(symbols, marks[i]))
            return true;
    return cv_symbols_needs_library(symbols, "liblsan.");
}

/* `symbols` is NULL for a script. The sampler checks again in each process, but by then it is too
 * late to choose another collector. */
static const char *find_sampling_obstacle(const cv_symbols *symbols)
{
    if (!CALLVIZ_CAN_SAMPLE)
        return "this callviz has no sampler, which needs x86-64 or AArch64, libgcc and glibc 2.35";
    if (!symbols)
        return NULL;
    const cv_executable *executable = cv_symbols_executable(symbols);
    if (mentions(symbols, "runtime.goexit") || mentions(symbols, "runtime.main") ||
        mentions(symbols, "_cgo_topofstack"))
        return "it holds Go code, which handles its threads and signals by itself";
    if (executable->statically_linked)
        return "it is statically linked";
    if (executable->pointer_size != sizeof(void *))
        return "its word size is not callviz's";
    if (!has_our_loader(executable) || !cv_symbols_needs_library(symbols, "libc.so"))
        return "it does not use the same C library as callviz";
    if (gains_privileges(executable->path))
        return "it is set-user-ID, or gains privileges in another way";
    if (has_sanitizer(symbols))
        return "it was built with a sanitizer, which takes over signals and threads";
    return NULL;
}

static cv_build inspect(const char *path)
{
    g_autoptr(cv_symbols) symbols = cv_symbols_open(path, NULL, NULL);
    if (!symbols)
        return (cv_build){.is_script = true, .sampling_obstacle = find_sampling_obstacle(NULL)};
    const cv_executable *executable = cv_symbols_executable(symbols);
    return (cv_build){
        .sampling_obstacle = find_sampling_obstacle(symbols),
        .statically_linked = executable->statically_linked,
        .has_unwind_index = executable->has_unwind_index,
        .stripped = executable->stripped,
        .other_word_size = executable->pointer_size != sizeof(void *),
        .address_sanitizer = mentions(symbols, "__asan_init"),
        .counts_calls = mentions_counter(symbols),
        .writes_gmon = mentions(symbols, "__monstartup") || mentions(symbols, "monstartup"),
        .own_gmon =
            cv_symbols_defines(symbols, "__monstartup") || cv_symbols_defines(symbols, "_mcleanup"),
        .calls_hooks = cv_symbols_imports(symbols, ENTRY_HOOK),
        .defines_hooks = cv_symbols_defines(symbols, ENTRY_HOOK),
        .holds_tracer = cv_symbols_defines(symbols, "callviz_trace_version") ||
                        cv_symbols_needs_library(symbols, "libcallviz-trace"),
    };
}

/* Why the tracer cannot be put into a program that has hooks, and the cure; NULL if it can. */
static const char *tracing_obstacle(const cv_build *build)
{
    if (build->holds_tracer)
        return NULL;
    if (build->calls_hooks && build->other_word_size)
        return "its word size is not the tracer's; build it without -m32 or -m64";
    if (!build->defines_hooks)
        return NULL;
    if (build->statically_linked)
        return "it is statically linked, so the tracer cannot be preloaded; link it without "
               "-static, or " LINK_TRACER;
    return "it defines its own " ENTRY_HOOK " hook, which the tracer cannot replace; remove its "
           "hooks, or read the log that they write with `callviz PROGRAM LOG`";
}

static cv_collector sample_or(const cv_run *run, cv_collector other, const char *other_name)
{
    if (!run->build.sampling_obstacle)
        return CV_COLLECTOR_SAMPLE;
    if (!run->request->is_repeat)
        cv_run_note(run, "%s is profiled with %s, not with callviz's sampler: %s", run->name,
                    other_name, run->build.sampling_obstacle);
    return other;
}

static cv_collector choose(cv_run *run)
{
    const cv_build *build = &run->build;
    const char *obstacle = tracing_obstacle(build);
    if (!obstacle && (build->calls_hooks || build->holds_tracer))
        return CV_COLLECTOR_TRACE;
    if (build->writes_gmon)
        return build->own_gmon || build->stripped ? CV_COLLECTOR_GMON
                                                  : sample_or(run, CV_COLLECTOR_GMON, "gmon");
    if (!obstacle && build->counts_calls)
        obstacle = "it was compiled with -pg, but not linked with it; add -pg to the link as well";
    if (obstacle) {
        run->obstacle = obstacle;
        cv_run_warn(run, "not-preloaded", "%s is sampled, without call counts: %s", run->name,
                    obstacle);
    }
    if (cv_perf_chosen_options())
        return CV_COLLECTOR_PERF;
    if (!build->is_script)
        return sample_or(run, CV_COLLECTOR_PERF, "perf");
    /* A script may start any kind of program, and perf sees them all. */
    run->fallback = build->sampling_obstacle ? NULL : &cv_sample_steps;
    return CV_COLLECTOR_PERF;
}

/* A program that lacks the flag is still run, as it may start or load one that has it. */
static bool check_gmon(const cv_run *run, GError **error)
{
    if (run->build.writes_gmon && run->build.stripped)
        return cv_fail(error,
                       "%s: it is stripped, so its profile would have no names; link it "
                       "without -s, and do not strip it",
                       run->name);
    if (!run->build.writes_gmon)
        cv_run_note(run,
                    "%s was not linked with -pg; profiling only the -pg programs that it starts",
                    run->name);
    return true;
}

static bool check_trace(const cv_run *run, GError **error)
{
    const char *obstacle = tracing_obstacle(&run->build);
    if (obstacle)
        return cv_fail(error, "%s: %s", run->name, obstacle);
    if (!run->build.calls_hooks && !run->build.holds_tracer)
        cv_run_note(run,
                    "%s was not compiled with -finstrument-functions; tracing only the libraries "
                    "and programs that were",
                    run->name);
    return true;
}

bool cv_run_choose_collector(cv_run *run, GError **error)
{
    run->build = inspect(run->path);
    if (run->build.address_sanitizer)
        cv_run_warn(run, "sanitized",
                    "%s was built with AddressSanitizer (ASan), whose checks distort its times; "
                    "profile a build without -fsanitize=address",
                    run->name);
    cv_collector wanted = run->request->collector;
    switch (wanted == CV_COLLECTOR_AUTO ? choose(run) : wanted) {
    case CV_COLLECTOR_SAMPLE:
        run->steps = &cv_sample_steps;
        return !run->build.sampling_obstacle ||
               cv_fail(error, "%s: cannot sample it, as %s; use --with perf", run->name,
                       run->build.sampling_obstacle);
    case CV_COLLECTOR_GMON:
        run->steps = &cv_gmon_steps;
        return check_gmon(run, error);
    case CV_COLLECTOR_TRACE:
        run->steps = &cv_trace_steps;
        return check_trace(run, error);
    case CV_COLLECTOR_CALLGRIND:
        run->steps = &cv_callgrind_steps;
        return !run->build.address_sanitizer ||
               cv_fail(error,
                       "%s: Valgrind cannot run a program built with AddressSanitizer; build "
                       "it without -fsanitize=address",
                       run->name);
    default:
        run->steps = &cv_perf_steps;
        return true;
    }
}
