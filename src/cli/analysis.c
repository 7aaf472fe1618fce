#include "cli/analysis.h"
#include "callviz/saved.h"

#include <errno.h>
#include <unistd.h>

static GPtrArray *create_list(GDestroyNotify destroy)
{
    return g_ptr_array_new_with_free_func(destroy);
}

void cv_analysis_init_graphs(cv_analysis *analysis)
{
    for (cv_audience a = 0; a < CV_AUDIENCES; a++)
        analysis->graphs[a] =
            (cv_graphs){create_list((GDestroyNotify)cv_graph_destroy),
                        create_list((GDestroyNotify)cv_graph_destroy), NULL, NULL};
    analysis->runs = create_list((GDestroyNotify)cv_graph_destroy);
    analysis->other_metrics = create_list((GDestroyNotify)cv_graph_destroy);
}

void cv_analysis_init(cv_analysis *analysis, const cv_options *options)
{
    *analysis = (cv_analysis){.options = options,
                              .before = create_list((GDestroyNotify)cv_profile_destroy),
                              .after = create_list((GDestroyNotify)cv_profile_destroy)};
    cv_analysis_init_graphs(analysis);
    cv_loader_init(&analysis->loader, options->reader, options->symbol_paths);
    analysis->loader.metric = options->selection.metric;
}

void cv_analysis_finish_graphs(cv_analysis *analysis)
{
    for (cv_audience a = 0; a < CV_AUDIENCES; a++) {
        cv_comparison_destroy(analysis->graphs[a].comparison);
        cv_graph_destroy(analysis->graphs[a].mean);
        g_ptr_array_unref(analysis->graphs[a].before);
        g_ptr_array_unref(analysis->graphs[a].after);
    }
    g_ptr_array_unref(analysis->other_metrics);
    g_ptr_array_unref(analysis->runs);
}

void cv_analysis_finish(cv_analysis *analysis)
{
    cv_analysis_finish_graphs(analysis);
    g_ptr_array_unref(analysis->before);
    g_ptr_array_unref(analysis->after);
    cv_loader_finish(&analysis->loader);
}

static bool add_profile(GPtrArray *side, cv_profile *profile)
{
    if (profile)
        g_ptr_array_add(side, profile);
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
           check_expressions("--fold", filters->fold, error) &&
           check_expressions("--thread", (char *[]){(char *)options->selection.thread, NULL},
                             error) &&
           check_files(options->symbol_paths, error) &&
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
    return add_profile(analysis->after, profile);
}

/* A side of repeated runs is their sum, and then each of them. Takes the profiles. */
static bool add_runs(cv_loader *loader, GPtrArray *side, GPtrArray *profiles, GError **error)
{
    g_autoptr(GPtrArray) runs = create_list((GDestroyNotify)cv_profile_destroy);
    for (unsigned i = 0; i < profiles->len; i++) {
        cv_profile *profile = g_steal_pointer(&profiles->pdata[i]);
        if (profile->runs)
            g_hash_table_remove(loader->marks, profile);
        cv_profile_split_runs(profile, runs);
    }
    g_ptr_array_set_size(profiles, 0);
    if (!add_profile(side, cv_profile_sum_runs(runs, error)))
        return false;
    g_ptr_array_extend_and_steal(side, g_steal_pointer(&runs));
    return true;
}

/* A mean is compared by its runs, whose spread is the noise. */
static bool split_mean(cv_loader *loader, GPtrArray *side, GError **error)
{
    return !((const cv_profile *)side->pdata[0])->runs || add_runs(loader, side, side, error);
}

static bool load_side(cv_analysis *analysis, GPtrArray *side, const char *const *paths,
                      size_t count, GError **error)
{
    if (!analysis->options->comparison.repeats)
        return add_profile(side, cv_load_sum(&analysis->loader, paths, count, error));
    g_autoptr(GPtrArray) runs = cv_load_each(&analysis->loader, paths, count, error);
    return runs && add_runs(&analysis->loader, side, runs, error);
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
    return load_side(analysis, analysis->before, (const char *const *)paths->pdata, paths->len,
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
    add_profile(analysis->after, g_ptr_array_steal_index(pair, 1));
    return add_profile(analysis->before, g_ptr_array_steal_index(pair, 0));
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
    if (!options->run && !load_side(analysis, analysis->after, paths, count, error))
        return false;
    return !options->comparison.baseline || load_baseline(analysis, error);
}

/* The old side shows the new side's metric, whichever it would show alone. */
static void align_metrics(const cv_analysis *analysis)
{
    const cv_profile *after = analysis->after->pdata[0];
    for (unsigned i = 0; i < analysis->before->len; i++) {
        cv_profile *before = analysis->before->pdata[i];
        cv_perf_add_up_cores(before); /* version 1.0 saved only the parts */
        for (cv_id m = 0; m < before->metric_count; m++)
            if (cv_metric_matches(before->metrics[m], after->metrics[after->default_metric]))
                before->default_metric = m;
    }
}

static void narrow_side(const cv_analysis *analysis, GPtrArray *side, const GPtrArray *other)
{
    for (unsigned i = 0; other->len && i < side->len; i++) {
        cv_profile *narrow = g_hash_table_contains(analysis->loader.marks, side->pdata[i])
                                 ? NULL
                                 : cv_profile_narrow_to(side->pdata[i], other->pdata[0]);
        if (narrow) {
            cv_profile_destroy(side->pdata[i]);
            side->pdata[i] = narrow;
        }
    }
}

/* A saved profile keeps only the metric that --metric names. */
static bool sort_profile(cv_analysis *analysis, GError **error)
{
    cv_profile *profile = analysis->after->pdata[0];
    const char *name = analysis->options->selection.metric;
    const cv_metric *only = name ? cv_choose_metric(profile, name, error) : NULL;
    if (name && !only)
        return false;
    if (analysis->before->len || g_hash_table_contains(analysis->loader.marks, profile))
        return true;
    analysis->after->pdata[0] = cv_profile_copy_sorted(profile, only);
    cv_profile_destroy(profile);
    return true;
}

static bool counts_by_address(const cv_profile *profile)
{
    return profile->format.counts_by_address || cv_profile_counts_calls(profile);
}

/* Folding would give one module the cost of another, and -n0 -e0 asks for the whole graph. */
static bool folds_system(const cv_options *options, cv_audience audience)
{
    const cv_pruning_options *pruning = &options->settings.pruning;
    if (options->folding != CV_BY_DEFAULT)
        return options->folding == CV_YES;
    return audience == CV_FOR_PEOPLE && options->filters.grouping != CV_BY_MODULE &&
           !(pruning->node_percent == 0 && pruning->edge_percent == 0);
}

/* The finest that is wanted and that both sides have. */
static cv_grain choose_grain(const cv_analysis *analysis, cv_audience audience)
{
    const cv_options *options = analysis->options;
    const cv_profile *after = analysis->after->pdata[0];
    const cv_profile *before = analysis->before->len ? analysis->before->pdata[0] : after;
    bool is_usual =
        audience == CV_FOR_PEOPLE || !(counts_by_address(before) || counts_by_address(after));
    bool inlined = options->inlining == CV_BY_DEFAULT ? is_usual : options->inlining == CV_YES;
    bool lines = options->lines || before->saved_by_line || after->saved_by_line;
    return (cv_grain){.inlined =
                          inlined && (before == after || cv_both_know_inlining(before, after)),
                      .lines = lines && cv_profile_has_lines(before) && cv_profile_has_lines(after),
                      .folds_system = folds_system(options, audience)};
}

static void warn_of_grain(const cv_options *options, cv_graph *graph, bool is_compared)
{
    const cv_profile *profile = graph->profile;
    if (options->lines && !cv_profile_has_lines(profile))
        cv_warnings_add(
            graph->warnings, "no-lines",
            profile->run.known
                ? "the profile has no line numbers, so whole functions are shown; compile with -g"
                : "the profile has no line numbers, so whole functions are shown; compile with "
                  "-g, and give callviz gmon.out or perf.data itself, or use callviz run",
            true);
    else if (options->inlining == CV_YES && !profile->knows_inlining &&
             (!is_compared || !graph->grain.inlined))
        cv_warnings_add(
            graph->warnings, "no-inlining",
            "the profile does not say which functions were inlined, so --inline changes "
            "nothing; compile with -g, and give callviz gmon.out or perf.data itself",
            true);
}

/* Puts the graphs before those in `all`. */
static bool build_side(cv_analysis *analysis, GPtrArray *profiles, cv_grain grain,
                       GPtrArray *graphs, GPtrArray *all, GError **error)
{
    cv_selection selection = analysis->options->selection;
    selection.grain = grain;
    for (unsigned i = 0; i < profiles->len; i++) {
        cv_graph *graph = cv_graph_create(profiles->pdata[i], &selection, error);
        if (!graph)
            return false;
        const cv_marks *marks = g_hash_table_lookup(analysis->loader.marks, graph->profile);
        if (marks && !selection.call_ratios)
            cv_marks_restore(marks, graph);
        cv_graph_diagnose(graph, &selection);
        warn_of_grain(analysis->options, graph, analysis->before->len > 0);
        g_ptr_array_add(graphs, graph);
        g_ptr_array_insert(all, 0, graph);
    }
    return true;
}

/* --metric keeps one alone. Nor is one kept that lost its negative costs. */
static bool build_other_metrics(cv_analysis *analysis, GPtrArray *all, GError **error)
{
    const cv_graph *shown = analysis->graphs[CV_FOR_PROGRAMS].after->pdata[0];
    cv_selection selection = analysis->options->selection;
    selection.grain = shown->grain;
    for (cv_id m = 0; !analysis->options->selection.metric && m < shown->profile->metric_count;
         m++) {
        const cv_metric *metric = shown->profile->metrics[m];
        if (metric == shown->metric || metric->had_negatives)
            continue;
        selection.metric = metric->name;
        cv_graph *graph = cv_graph_create(shown->profile, &selection, error);
        if (!graph)
            return false;
        g_ptr_array_add(analysis->other_metrics, graph);
        g_ptr_array_insert(all, 0, graph);
    }
    return true;
}

/* A saved mean keeps its runs, filtered alike, unless one of them lacks the chosen thread. */
static void build_runs(cv_analysis *analysis, GPtrArray *all)
{
    const cv_graph *mean = analysis->graphs[CV_FOR_PROGRAMS].after->pdata[0];
    g_autoptr(GPtrArray) added = g_ptr_array_new();
    if (!mean->profile->runs || analysis->before->len)
        return;
    if (!build_side(analysis, mean->profile->runs, mean->grain, analysis->runs, added, NULL))
        g_ptr_array_set_size(analysis->runs, 0);
    for (unsigned i = 0; i < analysis->runs->len; i++)
        g_ptr_array_insert(all, 0, analysis->runs->pdata[i]);
}

static cv_side side_of(const GPtrArray *graphs)
{
    return (cv_side){graphs->pdata[0], (const cv_graph *const *)graphs->pdata + 1, graphs->len - 1};
}

bool cv_analysis_build(cv_analysis *analysis, cv_needs needs, GError **error)
{
    const cv_options *options = analysis->options;
    if (!check_files(options->symbol_paths, error) || !load_inputs(analysis, error) ||
        (needs.sorted && !sort_profile(analysis, error)))
        return false;
    if (analysis->before->len && (!split_mean(&analysis->loader, analysis->before, error) ||
                                  !split_mean(&analysis->loader, analysis->after, error)))
        return false;
    narrow_side(analysis, analysis->after, analysis->before);
    narrow_side(analysis, analysis->before, analysis->after);
    align_metrics(analysis);
    return cv_analysis_build_graphs(analysis, needs, error);
}

bool cv_analysis_build_graphs(cv_analysis *analysis, cv_needs needs, GError **error)
{
    const cv_options *options = analysis->options;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (cv_audience a = 0; a < CV_AUDIENCES; a++) {
        if (!needs.audiences[a])
            continue;
        cv_grain grain = choose_grain(analysis, a);
        if (!build_side(analysis, analysis->after, grain, analysis->graphs[a].after, all, error) ||
            !build_side(analysis, analysis->before, grain, analysis->graphs[a].before, all, error))
            return false;
    }
    if (needs.all_metrics && !build_other_metrics(analysis, all, error))
        return false;
    if (needs.sorted && needs.audiences[CV_FOR_PROGRAMS])
        build_runs(analysis, all);
    if (!cv_graphs_filter((cv_graph *const *)all->pdata, all->len, &options->filters, error))
        return false;
    for (cv_graphs *graphs = analysis->graphs; graphs < analysis->graphs + CV_AUDIENCES; graphs++) {
        if (!graphs->before->len)
            continue;
        cv_side before = side_of(graphs->before), after = side_of(graphs->after);
        cv_compare_options how = options->comparison.how;
        how.skips_slight =
            graphs == &analysis->graphs[CV_FOR_PEOPLE] && options->comparison.tolerance_percent < 0;
        if (!(graphs->comparison = cv_comparison_create(&before, &after, &how, error)))
            return false;
        if (after.run_count > 1)
            graphs->mean = cv_graph_mean(after.graph, after.run_count);
    }
    return true;
}

cv_report cv_analysis_report(const cv_analysis *analysis, cv_audience audience)
{
    const cv_graphs *graphs = &analysis->graphs[audience];
    const cv_comparison *comparison = graphs->comparison;
    const cv_graph *newest = graphs->mean ? graphs->mean : graphs->after->pdata[0];
    const char *title = analysis->options->output.title;
    if (!title)
        title = newest->profile->title;
    const char *usual = analysis->options->settings.appearance.flame ? "Flame graph" : "Call graph";
    if (!title)
        title = comparison ? "Before and after" : usual;
    return (cv_report){
        .graph = comparison ? comparison->graph : newest,
        .comparison = comparison,
        .newest = newest,
        .title = title,
        .full_names = analysis->options->settings.appearance.full_names,
        .other_metrics = analysis->other_metrics,
        .runs = analysis->runs,
    };
}
