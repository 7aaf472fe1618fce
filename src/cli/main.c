/* The steps of a command, in order, and its exit status. */
#include "callviz/destination.h"
#include "callviz/memory.h"
#include "cli/messages.h"
#include "cli/present.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { STATUS_FAILED = 1, STATUS_USAGE = 2, STATUS_REGRESSION = 3 };

static bool print(const char *text, GError **error)
{
    return cv_destination_write(NULL, cv_text_of(text), error);
}

static bool print_information(const cv_options *options, GError **error)
{
    if (options->version)
        return print("callviz " CALLVIZ_VERSION "\n", error);
    if (options->help) {
        g_autoptr(GString) help = g_string_new(NULL);
        cv_write_help(help);
        return print(help->str, error);
    }
    const char *source = cv_theme_source(options->print_theme);
    if (!source)
        g_set_error(error, CV_ERROR, CV_ERROR_USAGE,
                    "--print-theme %s: expected report, dark, color, pink, gray, bw or print",
                    options->print_theme);
    return source && print(source, error);
}

static bool has_nothing_to_read(const cv_options *options)
{
    return !options->run && !options->inputs[0] && isatty(STDIN_FILENO) &&
           (access("a.out", F_OK) != 0 || access("gmon.out", F_OK) != 0);
}

static bool check_types(cv_renderer *renderer, const GArray *targets, GError **error)
{
    for (unsigned i = 0; i < targets->len; i++) {
        const cv_target *target = &g_array_index(targets, cv_target, i);
        if (target->writer == &cv_graphviz_writer &&
            !cv_renderer_check_type(renderer, target->type, error))
            return false;
    }
    return true;
}

/* The types are checked first, so that a slip does not cost a long run, but Graphviz's process is
 * gone while the program runs. */
static bool run_program(cv_analysis *analysis, const GArray *targets, GError **error)
{
    if (cv_targets_need_graphviz(targets, analysis->options)) {
        g_autoptr(cv_renderer) renderer =
            cv_renderer_create(analysis->options->output.layout_timeout, error);
        if (!renderer || !check_types(renderer, targets, error))
            return false;
    }
    return cv_analysis_collect(analysis, error);
}

static cv_needs list_needs(const cv_options *options, const GArray *targets)
{
    cv_needs needs = {.audiences = {[CV_FOR_PEOPLE] = options->run && !options->quiet,
                                    [CV_FOR_PROGRAMS] =
                                        options->list_functions || options->comparison.fail_above}};
    for (unsigned i = 0; i < targets->len; i++) {
        const cv_target *target = &g_array_index(targets, cv_target, i);
        needs.audiences[target->audience] = true;
        needs.sorted |= target->writer->needs_sorted_profile;
        needs.all_metrics |= target->writer->needs_all_metrics;
    }
    return needs;
}

static bool analyse(cv_analysis *analysis, const GArray *targets, GError **error)
{
    G_GNUC_UNUSED g_autoptr(cv_progress) progress =
        cv_progress_start(analysis->options->quiet, "reading");
    cv_prepare_heap();
    return cv_analysis_build(analysis, list_needs(analysis->options, targets), error);
}

/* Not for a Windows program. The title, which is its name, tells so in a saved profile too. */
static bool run_could_measure(const cv_profile *profile)
{
    return profile->format.run_measures_totals &&
           !(profile->title && g_str_has_suffix(profile->title, ".exe"));
}

static void print_warnings(const cv_analysis *analysis)
{
    g_autoptr(GArray) warnings = cv_warnings_create();
    bool has_guesses = false;
    for (cv_audience a = 0; a < CV_AUDIENCES; a++) {
        if (!analysis->graphs[a].after->len)
            continue;
        const cv_graph *graph = cv_analysis_report(analysis, a).graph;
        cv_warnings_add_all(warnings, graph->warnings);
        has_guesses |= cv_graph_has_uncertain(graph) && run_could_measure(graph->profile);
    }
    const cv_options *options = analysis->options;
    if (!options->quiet)
        cv_say_warnings(warnings);
    if (has_guesses && !options->quiet && !(options->run && options->comparison.enabled))
        cv_say(
            "some totals are guesses from call counts; `callviz run %s-- PROGRAM` measures them%s",
            options->run && !options->request.collector ? "--with perf " : "",
            options->request.collector ? ", without --with" : "");
}

/* The gate has one verdict, which reports for people repeat. */
static void judge(cv_gate *gate, cv_analysis *analysis, GError **error)
{
    cv_comparison *judged = analysis->graphs[CV_FOR_PROGRAMS].comparison;
    cv_comparison *shown = analysis->graphs[CV_FOR_PEOPLE].comparison;
    cv_gate_judge(gate, judged, error);
    if (!shown)
        return;
    for (unsigned i = 0; i < judged->regressions->len; i++)
        g_ptr_array_add(shown->regressions, g_strdup(judged->regressions->pdata[i]));
    cv_warnings_add_all(shown->graph->warnings, judged->graph->warnings);
}

static bool carry_out(cv_analysis *analysis, GError **error)
{
    const cv_options *options = analysis->options;
    g_autoptr(cv_gate) gate = NULL;
    if (options->comparison.fail_above &&
        !(gate = cv_gate_create(options->comparison.fail_above,
                                options->comparison.fail_floor_percent, error)))
        return false;
    g_autoptr(GArray) targets = cv_targets_plan(options, error);
    if (!targets || (options->run && !run_program(analysis, targets, error)))
        return false;

    /* Started before the inputs are read, Graphviz loads its fonts meanwhile. */
    g_autoptr(cv_renderer) renderer = NULL;
    if (cv_targets_need_graphviz(targets, options) &&
        !(renderer = cv_renderer_create(options->output.layout_timeout, error)))
        return false;
    if (!analyse(analysis, targets, error) || !check_types(renderer, targets, error))
        return false;
    if (options->list_functions) {
        print_warnings(analysis);
        return cv_present_listing(cv_analysis_report(analysis, CV_FOR_PROGRAMS).graph,
                                  options->list_functions, error);
    }

    /* The outputs are written whatever the gate says, and a program's failure comes first. */
    g_autoptr(GError) gate_failure = NULL;
    if (gate)
        judge(gate, analysis, analysis->program_status ? NULL : &gate_failure);
    if (options->run && !options->quiet)
        cv_present_digest(analysis, targets);
    print_warnings(analysis);
    g_autoptr(GError) output_failure = NULL;
    cv_present(analysis, targets, renderer, &output_failure);
    GError **failure = gate_failure ? &gate_failure : &output_failure;
    if (*failure)
        g_propagate_error(error, g_steal_pointer(failure));
    return !*error;
}

static int status_of(const cv_options *options, const GError *error)
{
    if (!error || g_error_matches(error, CV_ERROR, CV_ERROR_CLOSED))
        return 0;
    cv_say("%s", error->message);
    if (options->run)
        return CV_STATUS_OWN_FAILURE;
    return g_error_matches(error, CV_ERROR, CV_ERROR_USAGE) ? STATUS_USAGE : STATUS_FAILED;
}

static int analyse_and_present(const cv_options *options)
{
    cv_analysis analysis;
    cv_analysis_init(&analysis, options);
    g_autoptr(GError) error = NULL;
    carry_out(&analysis, &error);
    int status = status_of(options, error);
    const cv_comparison *judged = analysis.graphs[CV_FOR_PROGRAMS].comparison;
    const GPtrArray *regressions = judged ? judged->regressions : NULL;
    for (unsigned i = 0; regressions && i < regressions->len; i++)
        cv_say("regression: %s", (const char *)regressions->pdata[i]);
    /* Where a run left nothing to draw, its collector knows the right status. */
    if (analysis.program_status && (!status || !analysis.after->len))
        status = analysis.program_status;
    else if (!status && regressions && regressions->len)
        status = STATUS_REGRESSION;
    cv_analysis_finish(&analysis);
    return status;
}

static int execute(cv_options *options, int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (!cv_options_parse(options, argc, argv, &error))
        return status_of(options, error);
    if (options->run)
        cv_set_out_of_memory_status(CV_STATUS_OWN_FAILURE);
    if (options->help || options->version || options->print_theme) {
        print_information(options, &error);
        return status_of(options, error);
    }
    if (has_nothing_to_read(options)) {
        g_autoptr(GString) usage = g_string_new(NULL);
        cv_write_usage(usage);
        fprintf(stderr, "%s\nFor the options, see callviz --help.\n", usage->str);
        return STATUS_USAGE;
    }
    g_autoptr(cv_theme) theme = cv_theme_load(options->output.theme, &error);
    options->settings.appearance.theme = theme;
    return theme ? analyse_and_present(options) : status_of(options, error);
}

int main(int argc, char **argv)
{
    cv_run_serve_if_launcher(argc, argv);
    /* A closed pipe or a file size limit then shows as a failed write, which is tidied up after. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    cv_options options;
    int status = execute(&options, argc, argv);
    cv_options_finish(&options);
    return status;
}
