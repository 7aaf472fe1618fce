/* Fuzzes the reader that FUZZ_FORMAT names, and the analysis of whatever it accepts. */
#include "callviz/analysis.h"
#include "callviz/readers.h"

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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static cv_symbols *symbols;
    if (!symbols)
        symbols = cv_symbols_open(g_getenv("FUZZ_EXECUTABLE"), NULL);
    const cv_reader *reader = cv_reader_named(g_getenv("FUZZ_FORMAT"));
    if (!reader || !symbols)
        abort();

    g_autoptr(cv_input) input = cv_input_from_memory("input", (cv_text){(const char *)data, size});
    reader->probe(cv_input_peek(input));
    g_autoptr(GError) error = NULL;
    cv_read_options options = {.symbols = symbols, .lines = size % 4 == 0};
    g_autoptr(cv_profile) profile = cv_read_profile(reader, input, &options, &error);
    if (!profile == !error)
        abort();
    if (profile) {
        g_autoptr(cv_graph) graph = cv_graph_create(profile, &(cv_selection){0}, NULL);
        check_invariants(graph);
    }
    return 0;
}
