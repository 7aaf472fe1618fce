/* Which functions are drawn. */
#include "analysis/view/builder.h"

#include <stdlib.h>

/* How much a function's total counts beside its self cost. The program's phases, just under a
 * root, count for more; so does whoever calls a hot spot. */
#define TOTAL_WEIGHT 0.12
#define PHASE_WEIGHT 0.35
#define HOT_CALLER_WEIGHT 0.2
/* A function that hands nearly all its cost to one callee says little that a dashed arrow cannot.
 */
#define RELAY_DISCOUNT 0.95
#define LIBRARY_DISCOUNT 0.4
#define NOISE_DISCOUNT 0.3

typedef struct {
    cv_id function;
    double score;
} candidate;

double cv_view_edge_weight(const cv_view_builder *builder, cv_id edge)
{
    const cv_comparison *comparison = builder->view->comparison;
    if (comparison)
        return fmax(fmax(comparison->edges[edge].before, comparison->edges[edge].after), 0);
    return cv_edge_cost(&builder->graph->edges[edge]);
}

static double size_of(const cv_change *change)
{
    return fabs(change->after - change->before);
}

static double self_weight(const cv_view_builder *builder, cv_id f)
{
    if (!builder->view->comparison)
        return builder->graph->nodes[f].self;
    const cv_change *change = &builder->view->comparison->functions[f].self;
    return size_of(change) * (change->verdict == CV_UNCHANGED ? NOISE_DISCOUNT : 1);
}

static double total_weight(const cv_view_builder *builder, cv_id f)
{
    if (!builder->view->comparison)
        return builder->graph->nodes[f].total;
    const cv_function_change *change = &builder->view->comparison->functions[f];
    /* gprof2dot marks the changes in a graph that it prunes by cost. */
    if (builder->pruning->thresholds_only)
        return MAX(change->total.before, change->total.after);
    return MAX(size_of(&change->total), size_of(&change->self));
}

static int compare_names(const cv_graph *graph, cv_id a, cv_id b)
{
    return cv_function_compare(cv_graph_function(graph, a), cv_graph_function(graph, b));
}

static bool is_better_way(const cv_view_builder *builder, cv_id edge, cv_id best)
{
    if (best == CV_NONE)
        return true;
    const cv_edge *ours = &builder->graph->edges[edge], *theirs = &builder->graph->edges[best];
    double difference = cv_view_edge_weight(builder, edge) - cv_view_edge_weight(builder, best);
    if (fabs(difference) > 1e-12 * builder->whole)
        return difference > 0;
    if (ours->count != theirs->count)
        return ours->count > theirs->count;
    return compare_names(builder->graph, ours->caller, theirs->caller) < 0;
}

static void find_ways_in(cv_view_builder *builder)
{
    const cv_graph *graph = builder->graph;
    g_autofree uint32_t *positions = cv_graph_positions(graph);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i], best = CV_NONE;
        for (uint32_t in = graph->first_in[f]; in < graph->first_in[f + 1]; in++) {
            cv_id a = graph->in_edges[in];
            if (positions[graph->edges[a].caller] < i && is_better_way(builder, a, best))
                best = a;
        }
        builder->way_in[f] = best;
        builder->root_of[f] = best == CV_NONE ? f : builder->root_of[graph->edges[best].caller];
    }
}

/* With stacks, a function's root is that of its heaviest stack. */
static void find_roots_in_tree(cv_view_builder *builder)
{
    const cv_graph *graph = builder->graph;
    g_autofree cv_id *roots = g_new0(cv_id, graph->frame_count);
    g_autofree double *heaviest = g_new0(double, graph->node_count);
    for (cv_id b = 0; b < graph->frame_count; b++) {
        const cv_frame *frame = &graph->tree[b];
        cv_id f = frame->function;
        roots[b] = frame->parent == CV_NONE ? f : roots[frame->parent];
        if (frame->total > heaviest[f] ||
            (frame->total == heaviest[f] && heaviest[f] > 0 &&
             compare_names(graph, roots[b], builder->root_of[f]) < 0)) {
            heaviest[f] = frame->total;
            builder->root_of[f] = roots[b];
        }
    }
}

static int compare_candidates(const void *left, const void *right, void *graph)
{
    const candidate *a = left, *b = right;
    /* Sums in another order differ in their last bits, which must not change the picture. */
    if ((float)a->score != (float)b->score)
        return a->score > b->score ? -1 : 1;
    return compare_names(graph, a->function, b->function);
}

/* Keeps the best few in order, which spares sorting them all. */
static void shortlist(const cv_view_builder *builder, candidate *best, candidate next)
{
    for (size_t i = 0; next.score > 0 && i < CV_ALWAYS_SHOWN; i++)
        if (best[i].score == 0 || compare_candidates(&next, &best[i], (void *)builder->graph) < 0) {
            candidate displaced = best[i];
            best[i] = next;
            next = displaced;
        }
}

static bool is_library(const char *name)
{
    const char *arguments = strpbrk(name, "<(");
    size_t length = arguments ? (size_t)(arguments - name) : strlen(name);
    return g_strstr_len(name, (gssize)length, "std::") ||
           g_strstr_len(name, (gssize)length, "__gnu_cxx::") || g_str_has_prefix(name, "core::") ||
           g_str_has_prefix(name, "[unknown");
}

static double score_by_cost(const cv_view_builder *builder, cv_id f, const candidate *hottest)
{
    const cv_graph *graph = builder->graph;
    double relayed = 0, to_hot_spots = 0, total = total_weight(builder, f);
    for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++) {
        cv_id callee = graph->edges[a].callee;
        double weight = MIN(cv_view_edge_weight(builder, a), total_weight(builder, callee));
        if (callee == f)
            continue;
        relayed = MAX(relayed, MIN(weight, total));
        for (size_t i = 0; i < CV_ALWAYS_SHOWN; i++)
            if (hottest[i].score > 0 && hottest[i].function == callee)
                to_hot_spots += MIN(weight, hottest[i].score);
    }
    cv_id way_in = builder->way_in[f];
    bool is_phase = way_in != CV_NONE && graph->edges[way_in].caller == builder->root_of[f];
    double structure =
        is_phase ? PHASE_WEIGHT * total : TOTAL_WEIGHT * (total - RELAY_DISCOUNT * relayed);
    structure += HOT_CALLER_WEIGHT * to_hot_spots;
    if (is_library(cv_graph_function(graph, f)->name))
        structure *= LIBRARY_DISCOUNT;
    return self_weight(builder, f) + structure;
}

/* Without any cost: what is near a root and leads to much, then what is called often. */
static double *score_by_structure(const cv_view_builder *builder)
{
    const cv_graph *graph = builder->graph;
    double *scores = g_new0(double, graph->node_count);
    g_autofree uint32_t *depths = g_new0(uint32_t, graph->node_count);
    for (uint32_t i = graph->function_count; i-- > 0;) {
        cv_id f = graph->order[i];
        scores[f]++;
        if (builder->way_in[f] != CV_NONE)
            scores[graph->edges[builder->way_in[f]].caller] += scores[f];
    }
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        if (builder->way_in[f] != CV_NONE)
            depths[f] = depths[graph->edges[builder->way_in[f]].caller] + 1;
        uint64_t calls = graph->nodes[f].calls;
        scores[f] += calls == CV_UNKNOWN ? 0 : log10(1 + (double)calls) / 2;
        scores[f] /= 1 + depths[f];
    }
    return scores;
}

static GArray *rank_candidates(const cv_view_builder *builder, const candidate *hottest)
{
    const cv_graph *graph = builder->graph;
    g_autofree double *structure = builder->whole > 0 ? NULL : score_by_structure(builder);
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(candidate));
    double least = builder->pruning->node_share * builder->whole * (1 - 1e-12);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        if (total_weight(builder, f) < least)
            continue;
        candidate next = {f, structure ? structure[f] : score_by_cost(builder, f, hottest)};
        g_array_append_val(candidates, next);
    }
    g_array_sort_with_data(candidates, (GCompareDataFunc)compare_candidates, (void *)graph);
    return candidates;
}

static void add_node(cv_view_builder *builder, cv_id f)
{
    cv_view *view = builder->view;
    view->nodes = cv_array_grow(view->nodes, view->node_count, sizeof(cv_view_node));
    view->nodes[view->node_count] = (cv_view_node){.function = f};
    builder->node_of[f] = view->node_count++;
}

/* A function comes with its root, or not at all. */
static void show(cv_view_builder *builder, cv_id f, bool *counted)
{
    cv_view *view = builder->view;
    cv_id root = builder->pruning->thresholds_only ? f : builder->root_of[f];
    view->candidate_count += (uint32_t)(!counted[f] + (root != f && !counted[root]));
    counted[f] = counted[root] = true;
    bool needs_root = root != f && builder->node_of[root] == CV_NONE;
    uint32_t budget = builder->pruning->max_nodes ? builder->pruning->max_nodes : UINT32_MAX;
    if (builder->node_of[f] != CV_NONE || view->node_count + 1 + needs_root > MAX(budget, 1))
        return;
    if (needs_root)
        add_node(builder, root);
    add_node(builder, f);
}

static void show_essentials(cv_view_builder *builder, const candidate *hottest, bool *counted)
{
    const cv_graph *graph = builder->graph;
    candidate pinned[CV_ALWAYS_SHOWN] = {{0}}, costliest[CV_ALWAYS_SHOWN] = {{0}};
    cv_id main_function = CV_NONE;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        const cv_node *node = &graph->nodes[f];
        if (node->pinned)
            shortlist(builder, pinned, (candidate){f, 1 + cv_graph_share(graph, node->total)});
        if (builder->view->comparison)
            shortlist(builder, costliest, (candidate){f, node->self});
        if (main_function == CV_NONE && (node->total > 0 || builder->whole == 0) &&
            cv_is_main(cv_graph_function(graph, f)->name))
            main_function = f;
    }
    const candidate *lists[] = {hottest, pinned, costliest};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (size_t i = 0; i < CV_ALWAYS_SHOWN && lists[list][i].score > 0; i++)
            show(builder, lists[list][i].function, counted);
    if (main_function != CV_NONE &&
        total_weight(builder, main_function) >= builder->pruning->node_share * builder->whole)
        show(builder, main_function, counted);
}

static void tag_hot_spots(cv_view_builder *builder, const candidate *hottest)
{
    for (unsigned i = 0; i < 3 && !builder->view->comparison; i++)
        if (hottest[i].score > 0 && hottest[i].score >= 0.05 * builder->whole * (1 - 1e-12) &&
            builder->node_of[hottest[i].function] != CV_NONE)
            builder->view->nodes[builder->node_of[hottest[i].function]].hot_rank = i + 1;
}

void cv_view_choose_nodes(cv_view_builder *builder)
{
    const cv_graph *graph = builder->graph;
    find_ways_in(builder);
    if (cv_graph_has_stacks(builder->graph))
        find_roots_in_tree(builder);
    candidate hottest[CV_ALWAYS_SHOWN] = {{0}};
    for (uint32_t i = 0; i < graph->function_count; i++)
        if (!cv_function_is_placeholder(cv_graph_function(graph, graph->order[i])))
            shortlist(builder, hottest,
                      (candidate){graph->order[i], self_weight(builder, graph->order[i])});

    g_autofree bool *counted = g_new0(bool, graph->node_count + 1);
    if (!builder->pruning->thresholds_only)
        show_essentials(builder, hottest, counted);
    g_autoptr(GArray) candidates = rank_candidates(builder, hottest);
    /* A root that is nothing in itself comes with its callees, or else last. */
    for (unsigned pass = 0; pass < 2; pass++)
        for (unsigned i = 0; i < candidates->len; i++) {
            cv_id f = g_array_index(candidates, candidate, i).function;
            bool is_bare_root =
                builder->root_of[f] == f && 2 * self_weight(builder, f) < total_weight(builder, f);
            if (pass || !is_bare_root || builder->pruning->thresholds_only)
                show(builder, f, counted);
        }
    if (!builder->view->node_count && candidates->len)
        add_node(builder, hottest[0].score > 0 ? hottest[0].function : graph->order[0]);
    tag_hot_spots(builder, hottest);
}
