/* Choosing the collector by what the executable was built with. */
#include "callviz/symbols.h"
#include "collector.h"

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

static cv_build inspect(const char *path)
{
    g_autoptr(cv_symbols) symbols = cv_symbols_open(path, NULL, NULL);
    if (!symbols)
        return (cv_build){0};
    const cv_executable *executable = cv_symbols_executable(symbols);
    return (cv_build){
        .statically_linked = executable->statically_linked,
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

static cv_collector choose(cv_run *run)
{
    const cv_build *build = &run->build;
    const char *obstacle = tracing_obstacle(build);
    if (!obstacle && (build->calls_hooks || build->holds_tracer))
        return CV_COLLECTOR_TRACE;
    if (build->writes_gmon)
        return CV_COLLECTOR_GMON;
    if (!obstacle && build->counts_calls)
        obstacle = "it was compiled with -pg, but not linked with it; add -pg to the link as well";
    if (obstacle) {
        run->obstacle = obstacle;
        cv_run_warn(run, "not-preloaded", "%s is sampled with perf, without call counts: %s",
                    run->name, obstacle);
    }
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
