#include "cli/analysis.h"

#include <errno.h>
#include <unistd.h>

static GPtrArray *create_graph_list(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)cv_graph_destroy);
}

static cv_analysis_side create_side(void)
{
    return (cv_analysis_side){g_ptr_array_new_with_free_func((GDestroyNotify)cv_profile_destroy),
                              create_graph_list()};
}

void cv_analysis_init(cv_analysis *analysis, const cv_options *options)
{
    *analysis = (cv_analysis){.options = options, .before = create_side(), .after = create_side()};
    cv_loader_init(&analysis->loader);
    analysis->loader.reader = options->reader;
    analysis->loader.lines = options->lines;
}

void cv_analysis_finish(cv_analysis *analysis)
{
    g_clear_pointer(&analysis->comparison, cv_comparison_destroy);
    g_ptr_array_unref(analysis->before.graphs);
    g_ptr_array_unref(analysis->after.graphs);
    g_ptr_array_unref(analysis->before.profiles);
    g_ptr_array_unref(analysis->after.profiles);
    cv_loader_finish(&analysis->loader);
}

static bool add_profile(cv_analysis_side *side, cv_profile *profile)
{
    if (profile)
        g_ptr_array_add(side->profiles, profile);
    return profile != NULL;
}

static bool check_expressions(const char *option, char *const *expressions, GError **error)
{
    for (; expressions && *expressions; expressions++) {
        g_autoptr(cv_pattern) pattern = cv_pattern_create(option, *expressions, error);
        if (!pattern)
            return false;
    }
    return true;
}

static bool check_files(char *const *paths, GError **error)
{
    for (; paths && *paths; paths++)
        if (strcmp(*paths, "-") != 0 && access(*paths, R_OK) != 0) {
            g_set_error(error, CV_ERROR, CV_ERROR_FAILED, "%s: cannot open it: %s", *paths,
                        g_strerror(errno));
            return false;
        }
    return true;
}

/* A slip that can be seen now should not cost a long run. */
static bool check_ahead(const cv_options *options, GError **error)
{
    const cv_filters *filters = &options->filters;
    return check_expressions("--focus", filters->focus, error) &&
           check_expressions("--ignore", filters->ignore, error) &&
           check_expressions("--hide", filters->hide, error) &&
           check_expressions("--hide-module", filters->hide_module, error) &&
           check_expressions("--thread", (char *[]){(char *)options->selection.thread, NULL},
                             error) &&
           check_files(options->comparison.baseline, error) &&
           check_files(options->comparison.baseline_executables, error);
}

bool cv_analysis_collect(cv_analysis *analysis, GError **error)
{
    if (!check_ahead(analysis->options, error))
        return false;
    cv_run_request request = analysis->options->request;
    request.quiet = analysis->options->quiet;
    /* -f is about the files on the command line, not those that the collector leaves. */
    analysis->loader.reader = NULL;
    cv_profile *profile =
        cv_load_from_run(&analysis->loader, &request, &analysis->program_status, error);
    analysis->loader.reader = analysis->options->reader;
    return add_profile(&analysis->after, profile);
}

static bool load_side(cv_analysis *analysis, cv_analysis_side *side, const char *const *paths,
                      size_t count, GError **error)
{
    if (!analysis->options->comparison.repeats)
        return add_profile(side, cv_load_sum(&analysis->loader, paths, count, error));
    g_autoptr(GPtrArray) runs = cv_load_each(&analysis->loader, paths, count, error);
    if (!runs)
        return false;
    cv_profile *sum = cv_profile_copy(runs->pdata[0]);
    add_profile(side, sum);
    for (unsigned i = 1; i < runs->len; i++)
        if (!cv_profile_merge(sum, runs->pdata[i], error)) {
            g_prefix_error(error, "run %u of --repeats: ", i + 1);
            return false;
        }
    g_ptr_array_extend_and_steal(side->profiles, g_steal_pointer(&runs));
    return true;
}

static bool load_baseline(cv_analysis *analysis, GError **error)
{
    char **files = analysis->options->comparison.baseline;
    char **executables = analysis->options->comparison.baseline_executables;
    size_t executable_count = cv_list_length(executables);
    if (executable_count > 1 && executable_count != cv_list_length(files)) {
        g_set_error(error, CV_ERROR, CV_ERROR_USAGE,
                    "give one --baseline-exe for all the baselines, or one for each");
        return false;
    }
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (size_t i = 0; files[i]; i++) {
        if (i < executable_count)
            g_ptr_array_add(paths, executables[i]);
        g_ptr_array_add(paths, files[i]);
    }
    return load_side(analysis, &analysis->before, (const char *const *)paths->pdata, paths->len,
                     error);
}

static bool load_pair(cv_analysis *analysis, const char *const *paths, size_t count, GError **error)
{
    g_autoptr(GPtrArray) pair =
        count < 2 ? NULL : cv_load_each(&analysis->loader, paths, count, error);
    if (!pair && count >= 2)
        return false;
    if (!pair || pair->len != 2) {
        g_set_error(error, CV_ERROR, CV_ERROR_USAGE,
                    "--compare takes two profiles, the old one first; for several files on a side, "
                    "name each old one with --baseline");
        return false;
    }
    add_profile(&analysis->after, g_ptr_array_steal_index(pair, 1));
    return add_profile(&analysis->before, g_ptr_array_steal_index(pair, 0));
}

static bool load_inputs(cv_analysis *analysis, GError **error)
{
    static const char *const piped[] = {"-"}, *const usual[] = {"a.out", "gmon.out"};
    const cv_options *options = analysis->options;
    const char *const *paths = (const char *const *)options->inputs;
    size_t count = cv_list_length(options->inputs);
    if (options->comparison.enabled && !options->comparison.baseline)
        return load_pair(analysis, paths, count, error);
    if (count == 0) {
        paths = isatty(STDIN_FILENO) ? usual : piped;
        count = paths == usual ? G_N_ELEMENTS(usual) : 1;
    }
    if (!options->run && !load_side(analysis, &analysis->after, paths, count, error))
        return false;
    return !options->comparison.baseline || load_baseline(analysis, error);
}

static bool build_graphs(cv_analysis_side *side, const cv_selection *selection, GPtrArray *all,
                         GError **error)
{
    for (unsigned i = 0; i < side->profiles->len; i++) {
        cv_graph *graph = cv_graph_create(side->profiles->pdata[i], selection, error);
        if (!graph)
            return false;
        g_ptr_array_add(side->graphs, graph);
        g_ptr_array_insert(all, 0, graph);
    }
    return true;
}

/* The old side shows the new side's metric, whichever it would show alone. */
static void align_metrics(const cv_analysis *analysis)
{
    const cv_profile *after = analysis->after.profiles->pdata[0];
    for (unsigned i = 0; i < analysis->before.profiles->len; i++) {
        cv_profile *before = analysis->before.profiles->pdata[i];
        for (cv_id m = 0; m < before->metric_count; m++)
            if (cv_metric_matches(before->metrics[m], after->metrics[after->default_metric]))
                before->default_metric = m;
    }
}

static cv_comparison *compare(const cv_analysis *analysis, GPtrArray *before, GPtrArray *after,
                              GError **error)
{
    cv_side sides[2];
    for (size_t i = 0; i < 2; i++) {
        GPtrArray *graphs = i ? after : before;
        sides[i] = (cv_side){graphs->pdata[0], (const cv_graph *const *)graphs->pdata + 1,
                             graphs->len - 1};
    }
    return cv_comparison_create(&sides[0], &sides[1], &analysis->options->comparison.how, error);
}

bool cv_analysis_build(cv_analysis *analysis, GError **error)
{
    const cv_options *options = analysis->options;
    if (!load_inputs(analysis, error))
        return false;
    align_metrics(analysis);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    if (!build_graphs(&analysis->after, &options->selection, all, error) ||
        !build_graphs(&analysis->before, &options->selection, all, error) ||
        !cv_graphs_filter((cv_graph *const *)all->pdata, all->len, &options->filters, error))
        return false;
    if (!options->comparison.enabled)
        return true;
    analysis->comparison =
        compare(analysis, analysis->before.graphs, analysis->after.graphs, error);
    return analysis->comparison != NULL;
}

cv_report cv_analysis_report(const cv_analysis *analysis)
{
    const cv_graph *newest = analysis->after.graphs->pdata[0];
    const char *title = analysis->options->output.title;
    if (!title)
        title = newest->profile->title;
    if (!title)
        title = analysis->comparison ? "Before and after" : "Call graph";
    return (cv_report){
        .graph = analysis->comparison ? analysis->comparison->graph : newest,
        .comparison = analysis->comparison,
        .newest = newest,
        .title = title,
        .full_names = analysis->options->appearance.full_names,
        .metric_was_chosen = analysis->options->selection.metric != NULL,
    };
}

static GPtrArray *simplify_all(const GPtrArray *graphs)
{
    /* The two sides' hottest kernel functions may differ, so none stays outside the kernel's box.
     */
    GPtrArray *simplified = create_graph_list();
    for (unsigned i = 0; i < graphs->len; i++)
        g_ptr_array_add(simplified, cv_graph_simplify(graphs->pdata[i], 0));
    return simplified;
}

cv_comparison *cv_analysis_compare_simplified(const cv_analysis *analysis, GError **error)
{
    g_autoptr(GPtrArray) before = simplify_all(analysis->before.graphs);
    g_autoptr(GPtrArray) after = simplify_all(analysis->after.graphs);
    return compare(analysis, before, after, error);
}
