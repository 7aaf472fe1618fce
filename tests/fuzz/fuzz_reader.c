/* Fuzzes the reader that FUZZ_FORMAT names, and the analysis of whatever it accepts. */
#include "callviz/saved.h"
#include "callviz/writers.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_invariants(const cv_graph *graph)
{
    for (uint32_t i = 0; i < graph->function_count; i++) {
        const cv_node *node = &graph->nodes[graph->order[i]];
        if (!(node->self >= 0 && node->self <= node->total && node->total <= graph->total))
            abort();
    }
}

static void describe_for_people(cv_graph *graph, cv_grouping grouping)
{
    cv_graphs_filter(&graph, 1, &(cv_filters){.depth = -1, .grouping = grouping}, NULL);
    check_invariants(graph);
    cv_report report = {.graph = graph, .newest = graph, .title = ""};
    cv_pruning pruning = {.node_share = 0.005, .edge_share = 0.001, .max_nodes = 40};
    cv_terminal terminal = {.width = 80};
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GArray) warnings = cv_warnings_create();
    g_autoptr(GArray) functions = cv_choose_for_source(graph, 5);
    g_autoptr(GArray) excerpts =
        cv_annotate_source(graph, functions, pruning.node_share, &(cv_source_search){0}, warnings);
    cv_write_source(out, &report, excerpts, &pruning, &terminal);
    cv_write_callers(out, &report, 3, &pruning, &terminal);
    cv_write_tree(out, &report, &pruning, &terminal);
    g_autoptr(cv_source_costs) costs = cv_graph_lines(graph);
    cv_write_digest(out, &report, costs, &terminal);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static cv_symbol_files *files;
    if (!files)
        files = cv_symbol_files_create(NULL);
    cv_symbols *symbols = cv_symbol_files_open(files, g_getenv("FUZZ_EXECUTABLE"), NULL);
    const cv_reader *reader = cv_reader_named(g_getenv("FUZZ_FORMAT"));
    if (!reader || !symbols)
        abort();

    g_autoptr(cv_input) input = cv_input_from_memory("input", (cv_text){(const char *)data, size});
    reader->probe(cv_input_peek(input));
    g_autoptr(GError) error = NULL;
    cv_read_options options = {.files = files, .symbols = symbols};
    g_autoptr(cv_marks) marks = NULL;
    g_autoptr(cv_profile) profile = cv_read_profile(reader, input, &options, &marks, &error);
    if (!profile == !error)
        abort();
    if (profile) {
        cv_selection selection = {
            .grain = {.inlined = size % 2 == 0, .lines = size % 3 == 0, .folds_system = true}};
        g_autoptr(cv_graph) graph = cv_graph_create(profile, &selection, NULL);
        if (marks)
            cv_marks_restore(marks, graph);
        cv_graph_diagnose(graph, &selection);
        cv_source_costs_destroy(cv_graph_lines(graph));
        check_invariants(graph);
        describe_for_people(graph,
                            selection.grain.lines ? CV_BY_FUNCTION : (cv_grouping)(size / 6 % 4));
    }
    return 0;
}
