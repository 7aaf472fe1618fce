/* Which code is the user's own to change, and which of that is hot. */
#include "callviz/source.h"

/* Functions under this share of the hottest one are not listed unless asked for. */
#define NOTABLE 0.05

static int compare_weights(const void *left, const void *right, void *data)
{
    const double *weights = data;
    double a = weights[*(const cv_id *)left], b = weights[*(const cv_id *)right];
    return (a < b) - (a > b);
}

/* The part of its path that names the installed library which a file belongs to, or else nothing.
 */
static cv_text library_of(const char *file)
{
    static const char *const parents[] = {"/usr/include/", "/usr/local/include/", "-packages/",
                                          "/node_modules/"};
    static const char *const stores[] = {"/.cargo/", "/pkg/mod/"};
    for (size_t i = 0; file && i < G_N_ELEMENTS(parents); i++) {
        const char *parent = g_strrstr(file, parents[i]);
        if (parent)
            return (cv_text){parent + strlen(parents[i]),
                             strcspn(parent + strlen(parents[i]), "/")};
    }
    for (size_t i = 0; file && i < G_N_ELEMENTS(stores); i++)
        if (strstr(file, stores[i]))
            return cv_text_of(stores[i]);
    return CV_NO_TEXT;
}

/* Code that the user calls, but is not likely to change. */
static bool is_foreign(const cv_graph *graph, const cv_source_costs *costs, cv_id f)
{
    uint32_t count = 0;
    const cv_source_line *lines = cv_source_lines_of(costs, f, &count);
    const char *file = cv_graph_function(graph, f)->file;
    return graph->nodes[f].library || !count || library_of(file ? file : lines->file).length;
}

/* A function's own cost, and that of the foreign code which it calls. */
static double *weigh_functions(const cv_graph *graph, const bool *foreign)
{
    double *weights = g_new0(double, graph->node_count);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        weights[f] = graph->nodes[f].self;
        for (cv_id a = graph->first_out[f]; !foreign[f] && a < graph->first_out[f + 1]; a++) {
            const cv_edge *edge = &graph->edges[a];
            const cv_node *callee = &graph->nodes[edge->callee];
            if (foreign[edge->callee] && edge->total > 0)
                weights[f] += edge->total * (callee->library ? callee->self / callee->total : 1);
        }
    }
    return weights;
}

GArray *cv_choose_for_source(const cv_graph *graph, uint32_t most)
{
    g_autoptr(cv_source_costs) costs = cv_graph_lines(graph);
    g_autofree bool *foreign = g_new0(bool, graph->node_count);
    bool any_chosen = false;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        foreign[graph->order[i]] = is_foreign(graph, costs, graph->order[i]);
        any_chosen |= graph->nodes[graph->order[i]].chosen;
    }
    g_autofree double *weights = weigh_functions(graph, foreign);
    g_autofree cv_id *ranked = cv_graph_rank(graph);
    GArray *chosen = g_array_new(false, false, sizeof(cv_id));
    /* Where none of the code is the user's own, any hot function will do. */
    for (int pass = 0; pass < 2 && !chosen->len; pass++)
        for (uint32_t i = 0; i < graph->function_count; i++) {
            cv_id f = ranked[i];
            bool is_hot = weights[f] > 0 && (pass || !most || !foreign[f]);
            if (any_chosen ? graph->nodes[f].chosen : is_hot)
                g_array_append_val(chosen, f);
        }
    g_array_sort_with_data(chosen, compare_weights, weights);
    const cv_id *ids = (const cv_id *)(void *)chosen->data;
    unsigned count = any_chosen || !most ? chosen->len : 0;
    while (count < MIN(chosen->len, most) && weights[ids[count]] >= NOTABLE * weights[ids[0]])
        count++;
    return g_array_set_size(chosen, count);
}

bool cv_has_own_lines(const cv_graph *graph, const cv_source_costs *costs)
{
    for (cv_id l = 0; costs && l < costs->line_count; l++)
        if (!graph->nodes[costs->lines[l].function].library)
            return true;
    return false;
}

char *cv_library_worth_folding(const cv_graph *graph)
{
    g_autofree bool *folded = g_new0(bool, graph->node_count);
    for (cv_id f = 0; f < graph->node_count; f++)
        folded[f] = graph->nodes[f].library;
    g_autofree double *weights = weigh_functions(graph, folded);
    g_autoptr(GHashTable) sums = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        cv_text library = library_of(cv_graph_function(graph, f)->file);
        if (folded[f] || !library.length)
            continue;
        char *name = g_strndup(library.start, library.length);
        const double *known = g_hash_table_lookup(sums, name);
        double sum = weights[f] + (known ? *known : 0);
        if (sum > graph->total / 2)
            return name;
        g_hash_table_insert(sums, name, g_memdup2(&sum, sizeof sum));
    }
    return NULL;
}
