#include "cli/study.h"

#include <errno.h>
#include <unistd.h>

static GPtrArray *create_graph_list(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)cv_graph_destroy);
}

static cv_study_side create_side(void)
{
    return (cv_study_side){g_ptr_array_new_with_free_func((GDestroyNotify)cv_profile_destroy),
                           create_graph_list()};
}

void cv_study_init(cv_study *study, const cv_options *options)
{
    *study = (cv_study){.options = options, .before = create_side(), .after = create_side()};
    cv_loader_init(&study->loader);
    study->loader.reader = options->reader;
    study->loader.lines = options->lines;
}

void cv_study_finish(cv_study *study)
{
    g_clear_pointer(&study->comparison, cv_comparison_destroy);
    g_ptr_array_unref(study->before.graphs);
    g_ptr_array_unref(study->after.graphs);
    g_ptr_array_unref(study->before.profiles);
    g_ptr_array_unref(study->after.profiles);
    cv_loader_finish(&study->loader);
}

static bool add_profile(cv_study_side *side, cv_profile *profile)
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

bool cv_study_collect(cv_study *study, GError **error)
{
    if (!check_ahead(study->options, error))
        return false;
    cv_run_request request = study->options->request;
    request.quiet = study->options->quiet;
    /* -f is about the files on the command line, not those that the collector leaves. */
    study->loader.reader = NULL;
    cv_profile *profile = cv_load_from_run(&study->loader, &request, &study->program_status, error);
    study->loader.reader = study->options->reader;
    return add_profile(&study->after, profile);
}

static bool load_side(cv_study *study, cv_study_side *side, const char *const *paths, size_t count,
                      GError **error)
{
    if (!study->options->comparison.repeats)
        return add_profile(side, cv_load_sum(&study->loader, paths, count, error));
    g_autoptr(GPtrArray) runs = cv_load_each(&study->loader, paths, count, error);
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

static bool load_baseline(cv_study *study, GError **error)
{
    char **files = study->options->comparison.baseline;
    char **executables = study->options->comparison.baseline_executables;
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
    return load_side(study, &study->before, (const char *const *)paths->pdata, paths->len, error);
}

static bool load_pair(cv_study *study, const char *const *paths, size_t count, GError **error)
{
    g_autoptr(GPtrArray) pair =
        count < 2 ? NULL : cv_load_each(&study->loader, paths, count, error);
    if (!pair && count >= 2)
        return false;
    if (!pair || pair->len != 2) {
        g_set_error(error, CV_ERROR, CV_ERROR_USAGE,
                    "--compare takes two profiles, the old one first; for several files on a side, "
                    "name each old one with --baseline");
        return false;
    }
    add_profile(&study->after, g_ptr_array_steal_index(pair, 1));
    return add_profile(&study->before, g_ptr_array_steal_index(pair, 0));
}

static bool load_inputs(cv_study *study, GError **error)
{
    static const char *const piped[] = {"-"}, *const usual[] = {"a.out", "gmon.out"};
    const cv_options *options = study->options;
    const char *const *paths = (const char *const *)options->inputs;
    size_t count = cv_list_length(options->inputs);
    if (options->comparison.enabled && !options->comparison.baseline)
        return load_pair(study, paths, count, error);
    if (count == 0) {
        paths = isatty(STDIN_FILENO) ? usual : piped;
        count = paths == usual ? G_N_ELEMENTS(usual) : 1;
    }
    if (!options->run && !load_side(study, &study->after, paths, count, error))
        return false;
    return !options->comparison.baseline || load_baseline(study, error);
}

static bool build_graphs(cv_study_side *side, const cv_selection *selection, GPtrArray *all,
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
static void align_metrics(const cv_study *study)
{
    const cv_profile *after = study->after.profiles->pdata[0];
    for (unsigned i = 0; i < study->before.profiles->len; i++) {
        cv_profile *before = study->before.profiles->pdata[i];
        for (cv_id m = 0; m < before->metric_count; m++)
            if (cv_metric_matches(before->metrics[m], after->metrics[after->default_metric]))
                before->default_metric = m;
    }
}

static cv_comparison *compare(const cv_study *study, GPtrArray *before, GPtrArray *after,
                              GError **error)
{
    cv_side sides[2];
    for (size_t i = 0; i < 2; i++) {
        GPtrArray *graphs = i ? after : before;
        sides[i] = (cv_side){graphs->pdata[0], (const cv_graph *const *)graphs->pdata + 1,
                             graphs->len - 1};
    }
    return cv_comparison_create(&sides[0], &sides[1], &study->options->comparison.how, error);
}

bool cv_study_analyse(cv_study *study, GError **error)
{
    const cv_options *options = study->options;
    if (!load_inputs(study, error))
        return false;
    align_metrics(study);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    if (!build_graphs(&study->after, &options->selection, all, error) ||
        !build_graphs(&study->before, &options->selection, all, error) ||
        !cv_graphs_filter((cv_graph *const *)all->pdata, all->len, &options->filters, error))
        return false;
    if (!options->comparison.enabled)
        return true;
    study->comparison = compare(study, study->before.graphs, study->after.graphs, error);
    return study->comparison != NULL;
}

cv_report cv_study_report(const cv_study *study)
{
    const cv_graph *newest = study->after.graphs->pdata[0];
    const char *title = study->options->output.title;
    if (!title)
        title = newest->profile->title;
    if (!title)
        title = study->comparison ? "Before and after" : "Call graph";
    return (cv_report){
        .graph = study->comparison ? study->comparison->graph : newest,
        .comparison = study->comparison,
        .newest = newest,
        .title = title,
        .full_names = study->options->appearance.full_names,
        .metric_was_chosen = study->options->selection.metric != NULL,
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

cv_comparison *cv_study_compare_simplified(const cv_study *study, GError **error)
{
    g_autoptr(GPtrArray) before = simplify_all(study->before.graphs);
    g_autoptr(GPtrArray) after = simplify_all(study->after.graphs);
    return compare(study, before, after, error);
}
