#include "cli/present.h"
#include "callviz/destination.h"
#include "cli/messages.h"
#include "cli/slicer.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DIGEST_ROWS = 10 };

/* `descriptor` is negative for a file. */
static cv_terminal describe_terminal(int descriptor)
{
    if (descriptor < 0)
        return (cv_terminal){0};
    struct winsize size = {0};
    bool is_terminal = ioctl(descriptor, TIOCGWINSZ, &size) == 0;
    guint64 columns = size.ws_col ? size.ws_col : is_terminal ? 80 : 0;
    if (g_getenv("COLUMNS") && !size.ws_col)
        g_ascii_string_to_unsigned(g_getenv("COLUMNS"), 10, 1, 10000, &columns, NULL);
    const char *no_color = g_getenv("NO_COLOR");
    return (cv_terminal){.width = (unsigned)columns,
                         .color = is_terminal && !(no_color && *no_color) &&
                                  g_strcmp0(g_getenv("TERM"), "dumb") != 0,
                         .beside_messages = true};
}

static void destroy_string(void *string)
{
    g_string_free(string, true);
}

static cv_source_search describe_sources(const cv_analysis *analysis)
{
    const cv_options *options = analysis->options;
    cv_source_search search = {options->source_paths, analysis->loader.files, 0};
    for (char **input = options->inputs; input && *input; input++) {
        int64_t changed_at = cv_file_changed_at(*input);
        search.profiled_at = MAX(search.profiled_at, changed_at);
    }
    return search;
}

/* Returns a GString for each target. */
static GPtrArray *make_outputs(const cv_analysis *analysis, const GArray *targets,
                               cv_renderer *renderer, GError **error)
{
    const cv_options *options = analysis->options;
    G_GNUC_UNUSED g_autoptr(cv_progress) progress = cv_progress_start(options->quiet, "drawing");
    g_autoptr(GPtrArray) texts = g_ptr_array_new_full(targets->len, destroy_string);
    g_autoptr(GArray) warnings = cv_warnings_create();
    for (unsigned i = 0; i < targets->len; i++)
        g_ptr_array_add(texts, g_string_new(NULL));
    g_autoptr(cv_slicer) slicer = cv_slicer_create(analysis);
    bool is_made = true;
    /* Graphviz holds one layout at a time, so each audience's outputs are made together. */
    for (cv_audience audience = 0; audience < CV_AUDIENCES; audience++) {
        cv_outputs outputs = {.settings = &options->settings,
                              .renderer = renderer,
                              .slicer = slicer,
                              .source_search = describe_sources(analysis),
                              .warnings = warnings};
        for (unsigned i = 0; is_made && i < targets->len; i++) {
            const cv_target *target = &g_array_index(targets, cv_target, i);
            if (target->audience != audience)
                continue;
            g_autoptr(GArray) pictures = cv_targets_link_pictures(targets, target);
            cv_output_request request = {
                target->type, describe_terminal(target->path ? -1 : STDOUT_FILENO), pictures};
            outputs.report = cv_analysis_report(analysis, audience);
            is_made = target->writer->write(texts->pdata[i], &outputs, &request, error);
        }
        cv_outputs_finish(&outputs);
    }
    if (!options->quiet)
        cv_say_warnings(warnings);
    return is_made ? g_steal_pointer(&texts) : NULL;
}

bool cv_present(const cv_analysis *analysis, const GArray *targets, cv_renderer *renderer,
                GError **error)
{
    g_autoptr(GPtrArray) outputs = make_outputs(analysis, targets, renderer, error);
    for (unsigned i = 0; outputs && i < targets->len; i++) {
        const cv_target *target = &g_array_index(targets, cv_target, i);
        const GString *text = outputs->pdata[i];
        if (!cv_destination_write(target->path, (cv_text){text->str, text->len}, error))
            return false;
        if (target->announced)
            cv_say("wrote %s", target->path);
    }
    return outputs != NULL;
}

static void append_argument(GString *command, const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=/.,:@%";
    g_autofree char *quoted =
        *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
    g_autofree char *printable = cv_printable(quoted, 0);
    g_string_append_printf(command, " %s", printable);
}

static void suggest_folding(GString *out, const cv_graph *graph)
{
    g_autofree char *library = graph->grain.folds_system ? cv_library_worth_folding(graph) : NULL;
    if (!library)
        return;
    g_autofree char *pattern = g_regex_escape_string(library, -1);
    g_string_append(out,
                    "\nMost of this is inside a library. To see your calls into it, add --fold");
    append_argument(out, pattern);
    g_string_append_c(out, '\n');
}

/* A saved profile spares running the program again. */
static void suggest_more(GString *out, const cv_analysis *analysis, const GArray *targets,
                         bool has_own_lines)
{
    const char *saved = NULL;
    for (unsigned i = 0; i < targets->len; i++) {
        const cv_target *target = &g_array_index(targets, cv_target, i);
        if (target->writer->is_source || target->writer == cv_writer_for("callers"))
            return;
        saved = target->writer->holds_profile && target->path ? target->path : saved;
    }
    g_string_append_printf(out, "\nFor %s: callviz%s -T%s --",
                           has_own_lines ? "the hot lines" : "the callers", saved ? "" : " run",
                           has_own_lines ? "source" : "callers");
    if (saved && saved[0] != '-')
        g_string_truncate(out, out->len - strlen(" --"));
    if (saved)
        append_argument(out, saved);
    for (char *const *word = analysis->options->request.argv; !saved && *word; word++)
        append_argument(out, *word);
    g_string_append_c(out, '\n');
}

void cv_present_digest(const cv_analysis *analysis, const GArray *targets)
{
    cv_report report = cv_analysis_report(analysis, CV_FOR_PEOPLE);
    cv_terminal terminal = describe_terminal(STDERR_FILENO);
    g_autoptr(GString) out = g_string_new("\n");
    if (report.comparison) {
        cv_pruning pruning = cv_pruning_from(&analysis->options->settings, report.graph);
        pruning.max_nodes = DIGEST_ROWS;
        cv_write_top(out, &report, &pruning, &terminal);
    } else {
        g_autoptr(cv_source_costs) costs = cv_graph_lines(report.graph);
        cv_write_digest(out, &report, costs, &terminal);
        suggest_folding(out, report.graph);
        suggest_more(out, analysis, targets, cv_has_own_lines(report.graph, costs));
    }
    fputs(out->str, stderr);
}
