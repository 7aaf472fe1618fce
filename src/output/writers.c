/* The table of writers. */
#include "callviz/stacks.h"
#include "output/picture.h"
#include "output/reports/html/drawings.h"
#include "readers/pprof/fields.h"

enum { TREE_ROWS_PER_NODE = 3, SOURCE_HOT_SPOTS = 5, CALLERS_HOT_SPOTS = 3 };

#define WRITER(name)                                                                               \
    static bool name(GString *out, cv_outputs *outputs,                                            \
                     G_GNUC_UNUSED const cv_output_request *request, G_GNUC_UNUSED GError **error)

static cv_text text_of(GBytes *bytes)
{
    return (cv_text){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

WRITER(write_picture)
{
    g_autoptr(GBytes) bytes =
        cv_picture_render(outputs, outputs->settings->appearance.flame, request->type, error);
    if (bytes)
        g_string_append_len(out, text_of(bytes).start, (gssize)text_of(bytes).length);
    return bytes != NULL;
}

WRITER(write_dot)
{
    const cv_picture *picture =
        cv_picture_compose(outputs, outputs->settings->appearance.flame, error);
    if (picture)
        g_string_append_len(out, picture->dot->str, (gssize)picture->dot->len);
    return picture != NULL;
}

WRITER(write_html)
{
    return cv_write_page(out, outputs, error);
}

WRITER(write_top)
{
    cv_pruning pruning = cv_pruning_from(outputs->settings, outputs->report.graph);
    cv_write_top(out, &outputs->report, &pruning, &request->terminal);
    return true;
}

WRITER(write_tree)
{
    cv_pruning pruning = cv_pruning_from(outputs->settings, outputs->report.graph);
    /* A function may stand in many places, so the default budget would show too little. */
    if (outputs->settings->pruning.max_nodes < 0)
        pruning.max_nodes *= TREE_ROWS_PER_NODE;
    cv_write_tree(out, &outputs->report, &pruning, &request->terminal);
    return true;
}

/* The node budget is for pictures, so it counts only if it was given or lifted. */
static uint32_t count_hot_spots(const cv_output_settings *settings, uint32_t usual)
{
    if (settings->pruning.max_nodes >= 0)
        return (uint32_t)settings->pruning.max_nodes;
    return settings->pruning.node_percent == 0 ? 0 : usual;
}

static GArray *annotate_hot_spots(const cv_outputs *outputs, const cv_pruning *pruning)
{
    const cv_graph *graph = outputs->report.newest;
    g_autoptr(GArray) functions =
        cv_choose_for_source(graph, count_hot_spots(outputs->settings, SOURCE_HOT_SPOTS));
    return cv_annotate_source(graph, functions, pruning->node_share, &outputs->source_search,
                              outputs->warnings);
}

WRITER(write_source)
{
    cv_pruning pruning = cv_pruning_from(outputs->settings, outputs->report.newest);
    g_autoptr(GArray) excerpts = annotate_hot_spots(outputs, &pruning);
    cv_write_source(out, &outputs->report, excerpts, &pruning, &request->terminal);
    return true;
}

WRITER(write_markdown)
{
    if (!request->pictures->len && !cv_picture_compose(outputs, false, error))
        return false;
    cv_write_markdown(out, &outputs->report, request->pictures, outputs->graph.scene);
    if (outputs->settings->shows_source) {
        cv_pruning pruning = cv_pruning_from(outputs->settings, outputs->report.newest);
        g_autoptr(GArray) excerpts = annotate_hot_spots(outputs, &pruning);
        g_autoptr(GString) listing = g_string_new(NULL);
        cv_write_excerpts(listing, &outputs->report, excerpts, &pruning, &(cv_terminal){0});
        cv_write_markdown_source(out, &outputs->report, listing->str);
    }
    return true;
}

WRITER(write_callers)
{
    cv_pruning pruning = cv_pruning_from(outputs->settings, outputs->report.newest);
    int given = outputs->settings->pruning.max_nodes;
    cv_write_callers(out, &outputs->report, given < 0 ? CALLERS_HOT_SPOTS : (uint32_t)given,
                     &pruning, &request->terminal);
    return true;
}

/* Tables of the whole profile apply only the thresholds that the user gave. */
static void write_data(GString *out, const cv_outputs *outputs,
                       void (*write)(GString *, const cv_report *))
{
    cv_report report = outputs->report;
    double node_share = MAX(outputs->settings->pruning.node_percent, 0) / 100;
    double edge_share = MAX(outputs->settings->pruning.edge_percent, 0) / 100;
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
    write(out, &report);
}

WRITER(write_json)
{
    write_data(out, outputs, cv_write_json);
    return true;
}

WRITER(write_csv)
{
    write_data(out, outputs, cv_write_csv);
    return true;
}

/* The shown metric's graph, then the others'; each without the functions that a given -n drops. */
static GPtrArray *list_graphs(const cv_outputs *outputs, const GPtrArray *others, GError **error)
{
    const cv_pruning_options *given = &outputs->settings->pruning;
    g_autoptr(GPtrArray) graphs = g_ptr_array_new_with_free_func((GDestroyNotify)cv_graph_destroy);
    bool has_cost = false;
    for (guint i = 0; i <= (others ? others->len : 0); i++) {
        cv_graph *graph = cv_graph_copy(i ? others->pdata[i - 1] : outputs->report.graph);
        cv_graph_apply_thresholds(graph, MAX(given->node_percent, 0) / 100,
                                  MAX(given->edge_percent, 0) / 100);
        g_ptr_array_add(graphs, graph);
        for (uint32_t place = 0; place < graph->function_count; place++)
            has_cost |= graph->nodes[graph->order[place]].self > 0;
    }
    if (has_cost)
        return g_steal_pointer(&graphs);
    cv_fail(error, "there is no cost to write as stacks; %s",
            outputs->report.graph->total > 0 || outputs->report.graph->filtered
                ? "widen the filters"
                : "give the program more work, or write JSON, which keeps call counts");
    return NULL;
}

WRITER(write_folded)
{
    g_autoptr(GPtrArray) graphs = list_graphs(outputs, NULL, error);
    return graphs && cv_write_folded(out, graphs->pdata[0], error);
}

WRITER(write_pprof)
{
    const cv_report *report = &outputs->report;
    g_autoptr(GPtrArray) graphs = list_graphs(outputs, report->other_metrics, error);
    if (graphs && cv_stacks_are_synthetic(graphs->pdata[0]))
        cv_warnings_add(outputs->warnings, "synthetic-stacks", PPROF_SYNTHETIC_STACKS, true);
    const char *title =
        outputs->settings->has_title ? report->title : report->graph->profile->title;
    return graphs &&
           cv_write_pprof(out, (const cv_graph *const *)graphs->pdata, graphs->len, title, error);
}

const cv_writer cv_graphviz_writer = {"", CV_FOR_PEOPLE, .is_picture = true, .needs_graphviz = true,
                                      .write = write_picture};

static const cv_writer writers[] = {
    {"dot", CV_FOR_PEOPLE, .is_picture = true, .write = write_dot},
    {"top", CV_FOR_PEOPLE, .write = write_top},
    {"tree", CV_FOR_PEOPLE, .write = write_tree},
    {"source", CV_FOR_PEOPLE, .is_source = true, .write = write_source},
    {"callers", CV_FOR_PEOPLE, .write = write_callers},
    {"md markdown", CV_FOR_PEOPLE, .takes_source = true, .write = write_markdown},
    {"html htm", CV_FOR_PEOPLE, .takes_source = true, .needs_graphviz = true, .write = write_html},
    {"json", CV_FOR_PROGRAMS, .needs_sorted_profile = true, .holds_profile = true,
     .write = write_json},
    {"csv", CV_FOR_PROGRAMS, .write = write_csv},
    {"folded", CV_FOR_PROGRAMS, .cannot_compare = true, .write = write_folded},
    {"pprof", CV_FOR_PROGRAMS, .needs_all_metrics = true, .cannot_compare = true,
     .write = write_pprof},
};

const cv_writer *cv_writer_for(const char *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) {
        g_auto(GStrv) names = g_strsplit(writers[i].names, " ", -1);
        if (g_strv_contains((const char *const *)names, type))
            return &writers[i];
    }
    return &cv_graphviz_writer;
}
