/* Which functions are drawn. */
#include "analysis/view/draft.h"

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

double cv_draft_arc_weight(const cv_draft *draft, cv_id arc)
{
    const cv_comparison *comparison = draft->view->comparison;
    if (comparison)
        return fmax(fmax(comparison->arcs[arc].before, comparison->arcs[arc].after), 0);
    return cv_arc_cost(&draft->graph->arcs[arc]);
}

static double size_of(const cv_change *change)
{
    return fabs(change->after - change->before);
}

static double self_weight(const cv_draft *draft, cv_id f)
{
    if (!draft->view->comparison)
        return draft->graph->vertices[f].self;
    const cv_change *change = &draft->view->comparison->functions[f].self;
    return size_of(change) * (change->verdict == CV_UNCHANGED ? NOISE_DISCOUNT : 1);
}

static double total_weight(const cv_draft *draft, cv_id f)
{
    if (!draft->view->comparison)
        return draft->graph->vertices[f].total;
    const cv_function_change *change = &draft->view->comparison->functions[f];
    /* gprof2dot marks the changes in a graph that it prunes by cost. */
    if (draft->pruning->thresholds_only)
        return MAX(change->total.before, change->total.after);
    return MAX(size_of(&change->total), size_of(&change->self));
}

static int compare_names(const cv_graph *graph, cv_id a, cv_id b)
{
    return cv_function_compare(cv_graph_function(graph, a), cv_graph_function(graph, b));
}

static bool is_better_way(const cv_draft *draft, cv_id arc, cv_id best)
{
    if (best == CV_NONE)
        return true;
    const cv_arc *ours = &draft->graph->arcs[arc], *theirs = &draft->graph->arcs[best];
    double difference = cv_draft_arc_weight(draft, arc) - cv_draft_arc_weight(draft, best);
    if (fabs(difference) > 1e-12 * draft->whole)
        return difference > 0;
    if (ours->count != theirs->count)
        return ours->count > theirs->count;
    return compare_names(draft->graph, ours->caller, theirs->caller) < 0;
}

static void find_ways_in(cv_draft *draft)
{
    const cv_graph *graph = draft->graph;
    g_autofree uint32_t *positions = cv_graph_positions(graph);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i], best = CV_NONE;
        for (uint32_t in = graph->first_in[f]; in < graph->first_in[f + 1]; in++) {
            cv_id a = graph->in_arcs[in];
            if (positions[graph->arcs[a].caller] < i && is_better_way(draft, a, best))
                best = a;
        }
        draft->way_in[f] = best;
        draft->root_of[f] = best == CV_NONE ? f : draft->root_of[graph->arcs[best].caller];
    }
}

/* With stacks, a function's root is that of its heaviest stack. */
static void find_roots_in_tree(cv_draft *draft)
{
    const cv_graph *graph = draft->graph;
    g_autofree cv_id *roots = g_new0(cv_id, graph->branch_count);
    g_autofree double *heaviest = g_new0(double, graph->vertex_count);
    for (cv_id b = 0; b < graph->branch_count; b++) {
        const cv_branch *branch = &graph->tree[b];
        cv_id f = branch->function;
        roots[b] = branch->parent == CV_NONE ? f : roots[branch->parent];
        if (branch->total > heaviest[f] ||
            (branch->total == heaviest[f] && heaviest[f] > 0 &&
             compare_names(graph, roots[b], draft->root_of[f]) < 0)) {
            heaviest[f] = branch->total;
            draft->root_of[f] = roots[b];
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
static void shortlist(const cv_draft *draft, candidate *best, candidate next)
{
    for (size_t i = 0; next.score > 0 && i < CV_ALWAYS_SHOWN; i++)
        if (best[i].score == 0 || compare_candidates(&next, &best[i], (void *)draft->graph) < 0) {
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

static double score_by_cost(const cv_draft *draft, cv_id f, const candidate *hottest)
{
    const cv_graph *graph = draft->graph;
    double relayed = 0, to_hot_spots = 0, total = total_weight(draft, f);
    for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++) {
        cv_id callee = graph->arcs[a].callee;
        double weight = MIN(cv_draft_arc_weight(draft, a), total_weight(draft, callee));
        if (callee == f)
            continue;
        relayed = MAX(relayed, MIN(weight, total));
        for (size_t i = 0; i < CV_ALWAYS_SHOWN; i++)
            if (hottest[i].score > 0 && hottest[i].function == callee)
                to_hot_spots += MIN(weight, hottest[i].score);
    }
    cv_id way_in = draft->way_in[f];
    bool is_phase = way_in != CV_NONE && graph->arcs[way_in].caller == draft->root_of[f];
    double structure =
        is_phase ? PHASE_WEIGHT * total : TOTAL_WEIGHT * (total - RELAY_DISCOUNT * relayed);
    structure += HOT_CALLER_WEIGHT * to_hot_spots;
    if (is_library(cv_graph_function(graph, f)->name))
        structure *= LIBRARY_DISCOUNT;
    return self_weight(draft, f) + structure;
}

/* Without any cost: what is near a root and leads to much, then what is called often. */
static double *score_by_structure(const cv_draft *draft)
{
    const cv_graph *graph = draft->graph;
    double *scores = g_new0(double, graph->vertex_count);
    g_autofree uint32_t *depths = g_new0(uint32_t, graph->vertex_count);
    for (uint32_t i = graph->function_count; i-- > 0;) {
        cv_id f = graph->order[i];
        scores[f]++;
        if (draft->way_in[f] != CV_NONE)
            scores[graph->arcs[draft->way_in[f]].caller] += scores[f];
    }
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        if (draft->way_in[f] != CV_NONE)
            depths[f] = depths[graph->arcs[draft->way_in[f]].caller] + 1;
        uint64_t calls = graph->vertices[f].calls;
        scores[f] += calls == CV_UNKNOWN ? 0 : log10(1 + (double)calls) / 2;
        scores[f] /= 1 + depths[f];
    }
    return scores;
}

static GArray *rank_candidates(const cv_draft *draft, const candidate *hottest)
{
    const cv_graph *graph = draft->graph;
    g_autofree double *structure = draft->whole > 0 ? NULL : score_by_structure(draft);
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(candidate));
    double least = draft->pruning->node_share * draft->whole * (1 - 1e-12);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        if (total_weight(draft, f) < least)
            continue;
        candidate next = {f, structure ? structure[f] : score_by_cost(draft, f, hottest)};
        g_array_append_val(candidates, next);
    }
    g_array_sort_with_data(candidates, (GCompareDataFunc)compare_candidates, (void *)graph);
    return candidates;
}

static void add_node(cv_draft *draft, cv_id f)
{
    cv_view *view = draft->view;
    view->nodes = cv_array_grow(view->nodes, view->node_count, sizeof(cv_view_node));
    view->nodes[view->node_count] = (cv_view_node){.function = f};
    draft->node_of[f] = view->node_count++;
}

/* A function comes with its root, or not at all. */
static void show(cv_draft *draft, cv_id f, bool *counted)
{
    cv_view *view = draft->view;
    cv_id root = draft->pruning->thresholds_only ? f : draft->root_of[f];
    view->candidate_count += (uint32_t)(!counted[f] + (root != f && !counted[root]));
    counted[f] = counted[root] = true;
    bool needs_root = root != f && draft->node_of[root] == CV_NONE;
    uint32_t budget = draft->pruning->max_nodes ? draft->pruning->max_nodes : UINT32_MAX;
    if (draft->node_of[f] != CV_NONE || view->node_count + 1 + needs_root > MAX(budget, 1))
        return;
    if (needs_root)
        add_node(draft, root);
    add_node(draft, f);
}

static void show_essentials(cv_draft *draft, const candidate *hottest, bool *counted)
{
    const cv_graph *graph = draft->graph;
    candidate pinned[CV_ALWAYS_SHOWN] = {{0}}, costliest[CV_ALWAYS_SHOWN] = {{0}};
    cv_id main_function = CV_NONE;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        const cv_vertex *vertex = &graph->vertices[f];
        if (vertex->pinned)
            shortlist(draft, pinned, (candidate){f, 1 + cv_graph_share(graph, vertex->total)});
        if (draft->view->comparison)
            shortlist(draft, costliest, (candidate){f, vertex->self});
        if (main_function == CV_NONE && (vertex->total > 0 || draft->whole == 0) &&
            cv_is_main(cv_graph_function(graph, f)->name))
            main_function = f;
    }
    const candidate *lists[] = {hottest, pinned, costliest};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (size_t i = 0; i < CV_ALWAYS_SHOWN && lists[list][i].score > 0; i++)
            show(draft, lists[list][i].function, counted);
    if (main_function != CV_NONE &&
        total_weight(draft, main_function) >= draft->pruning->node_share * draft->whole)
        show(draft, main_function, counted);
}

static void tag_hot_spots(cv_draft *draft, const candidate *hottest)
{
    for (unsigned i = 0; i < 3 && !draft->view->comparison; i++)
        if (hottest[i].score > 0 && hottest[i].score >= 0.05 * draft->whole * (1 - 1e-12) &&
            draft->node_of[hottest[i].function] != CV_NONE)
            draft->view->nodes[draft->node_of[hottest[i].function]].hot_rank = i + 1;
}

void cv_draft_choose_nodes(cv_draft *draft)
{
    const cv_graph *graph = draft->graph;
    find_ways_in(draft);
    if (cv_draft_has_stacks(draft))
        find_roots_in_tree(draft);
    candidate hottest[CV_ALWAYS_SHOWN] = {{0}};
    for (uint32_t i = 0; i < graph->function_count; i++)
        if (!(cv_graph_function(graph, graph->order[i])->flags & CV_FUNCTION_GROUP))
            shortlist(draft, hottest,
                      (candidate){graph->order[i], self_weight(draft, graph->order[i])});

    g_autofree bool *counted = g_new0(bool, graph->vertex_count + 1);
    if (!draft->pruning->thresholds_only)
        show_essentials(draft, hottest, counted);
    g_autoptr(GArray) candidates = rank_candidates(draft, hottest);
    /* A root that is nothing in itself comes with its callees, or else last. */
    for (unsigned pass = 0; pass < 2; pass++)
        for (unsigned i = 0; i < candidates->len; i++) {
            cv_id f = g_array_index(candidates, candidate, i).function;
            bool is_bare_root =
                draft->root_of[f] == f && 2 * self_weight(draft, f) < total_weight(draft, f);
            if (pass || !is_bare_root || draft->pruning->thresholds_only)
                show(draft, f, counted);
        }
    if (!draft->view->node_count && candidates->len)
        add_node(draft, hottest[0].score > 0 ? hottest[0].function : graph->order[0]);
    tag_hot_spots(draft, hottest);
}
