#include "cli/present.h"
#include "callviz/destination.h"
#include "cli/messages.h"
#include "cli/picture.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DIGEST_ROWS = 10, TREE_ROWS_PER_NODE = 3 };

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
    return (cv_terminal){(unsigned)columns, is_terminal && !(no_color && *no_color) &&
                                                g_strcmp0(g_getenv("TERM"), "dumb") != 0};
}

/* Tables of the whole profile execute only the thresholds that the user gave. */
static void write_data(GString *out, cv_writer writer, cv_report report, const cv_options *options)
{
    double node_share = MAX(options->pruning.node_percent, 0) / 100;
    double edge_share = MAX(options->pruning.edge_percent, 0) / 100;
    g_autoptr(cv_graph) pruned = NULL;
    g_autofree cv_change *edge_changes = NULL;
    cv_comparison comparison;
    if (node_share > 0 || edge_share > 0)
        report.graph = pruned = cv_graph_copy(report.graph);
    if (pruned && report.comparison) {
        comparison = *report.comparison;
        comparison.graph = pruned;
        edge_changes =
            cv_comparison_apply_thresholds(report.comparison, pruned, node_share, edge_share);
        comparison.edges = edge_changes;
        report.comparison = &comparison;
    } else if (pruned) {
        cv_graph_apply_thresholds(pruned, node_share, edge_share);
        report.newest = pruned;
    }
    if (writer == CV_WRITE_JSON)
        cv_write_json(out, &report);
    else
        cv_write_csv(out, &report);
}

static cv_text text_of(GBytes *bytes)
{
    return (cv_text){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

static GBytes *make_output(cv_picture *picture, const cv_target *target, GError **error)
{
    const cv_options *options = picture->analysis->options;
    cv_report report = cv_analysis_report(picture->analysis);
    cv_pruning pruning = cv_pruning_from(options, report.graph);
    cv_terminal terminal = describe_terminal(target->path ? -1 : STDOUT_FILENO);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GBytes) svg = NULL;
    switch (target->writer) {
    case CV_WRITE_PICTURE:
        return cv_picture_render(picture, target->type, error);
    case CV_WRITE_DOT:
        if (!cv_picture_compose(picture, error))
            return NULL;
        return g_bytes_new(picture->dot->str, picture->dot->len);
    case CV_WRITE_MARKDOWN:
        if (!cv_picture_compose(picture, error))
            return NULL;
        cv_write_markdown(out, &report, picture->scene);
        break;
    case CV_WRITE_HTML:
        if (!(svg = cv_picture_render(picture, "svg", error)))
            return NULL;
        cv_write_html(out, &report, picture->scene, text_of(svg));
        break;
    case CV_WRITE_TOP:
        cv_write_top(out, &report, &pruning, &terminal);
        break;
    case CV_WRITE_TREE:
        /* A function may stand in many places, so the default budget would show too little. */
        if (options->pruning.max_nodes < 0)
            pruning.max_nodes *= TREE_ROWS_PER_NODE;
        cv_write_tree(out, &report, &pruning, &terminal);
        break;
    case CV_WRITE_JSON:
    case CV_WRITE_CSV:
        write_data(out, target->writer, report, options);
        break;
    }
    return g_string_free_to_bytes(g_steal_pointer(&out));
}

static GPtrArray *make_outputs(const cv_analysis *analysis, const GArray *targets,
                               cv_renderer *renderer, GError **error)
{
    G_GNUC_UNUSED g_autoptr(cv_progress) progress =
        cv_progress_start(analysis->options->quiet, "drawing");
    GPtrArray *outputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    cv_picture picture = {.analysis = analysis, .renderer = renderer};
    for (unsigned i = 0; outputs && i < targets->len; i++) {
        GBytes *bytes = make_output(&picture, &g_array_index(targets, cv_target, i), error);
        if (bytes)
            g_ptr_array_add(outputs, bytes);
        else
            g_clear_pointer(&outputs, g_ptr_array_unref);
    }
    cv_picture_finish(&picture);
    return outputs;
}

bool cv_present(const cv_analysis *analysis, const GArray *targets, cv_renderer *renderer,
                GError **error)
{
    g_autoptr(GPtrArray) outputs = make_outputs(analysis, targets, renderer, error);
    for (unsigned i = 0; outputs && i < targets->len; i++) {
        const cv_target *target = &g_array_index(targets, cv_target, i);
        if (!cv_destination_write(target->path, text_of(outputs->pdata[i]), error))
            return false;
        if (target->announced)
            cv_say("wrote %s", target->path);
    }
    return outputs != NULL;
}

void cv_present_digest(const cv_analysis *analysis)
{
    cv_report report = cv_analysis_report(analysis);
    cv_pruning pruning = cv_pruning_from(analysis->options, report.graph);
    pruning.max_nodes = DIGEST_ROWS;
    cv_terminal terminal = describe_terminal(STDERR_FILENO);
    g_autoptr(GString) out = g_string_new("\n");
    cv_write_top(out, &report, &pruning, &terminal);
    fputs(out->str, stderr);
}
