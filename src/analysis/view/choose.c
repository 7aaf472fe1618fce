/* Which functions are drawn. */
#include "analysis/view/builder.h"
#include "callviz/names.h"

#include <stdlib.h>

/* How much a function's total counts beside its self cost. The program's phases, just under a
 * root, count for more; so does whoever calls a hot spot. */
#define TOTAL_WEIGHT 0.12
#define PHASE_WEIGHT 0.35
#define HOT_CALLER_WEIGHT 0.2
/* Where boxes are few, the head of a branch stands for all of it. */
#define BRANCH_WEIGHT 0.15
/* A function that hands nearly all its cost to one callee says little that a dashed arrow cannot.
 */
#define RELAY_DISCOUNT 0.95
#define LIBRARY_DISCOUNT 0.4
#define NOISE_DISCOUNT 0.3

/* A self cost is worth a box at this part of the hottest, but within these shares of the whole. */
#define PART_OF_HOTTEST 0.2
#define LEAST_NOTABLE 0.01
#define ALWAYS_NOTABLE 0.02
/* A total must be this many times that, and a phase's total a little less. */
#define NOTABLE_TOTAL 2.5
#define NOTABLE_PHASE 1.5
/* A call that takes this much of a function's total is all that the function does. */
#define NEARLY_ALL 0.9
#define MUCH 0.25
enum { FEWEST_SAMPLES = 3, SMALL_GRAPH = 10 };

typedef struct {
    cv_id function;
    double score;
} candidate;

static double size_of(const cv_change *change)
{
    return fabs(change->after - change->before);
}

static bool ignores_noise(const cv_view_builder *builder)
{
    return builder->pruning->selective && builder->graph->function_count > SMALL_GRAPH;
}

static double self_weight(const cv_view_builder *builder, cv_id f)
{
    if (!builder->view->comparison)
        return builder->graph->nodes[f].self;
    const cv_change *change = &builder->view->comparison->functions[f].self;
    if (change->verdict != CV_UNCHANGED)
        return size_of(change);
    return ignores_noise(builder) ? 0 : NOISE_DISCOUNT * size_of(change);
}

static double total_weight(const cv_view_builder *builder, cv_id f)
{
    if (!builder->view->comparison)
        return builder->graph->nodes[f].total;
    const cv_function_change *change = &builder->view->comparison->functions[f];
    /* gprof2dot marks the changes in a graph that it prunes by cost. */
    if (builder->pruning->thresholds_only)
        return MAX(change->total.before, change->total.after);
    if (ignores_noise(builder) && change->total.verdict == CV_UNCHANGED)
        return self_weight(builder, f);
    return MAX(size_of(&change->total), size_of(&change->self));
}

static int compare_candidates(const void *left, const void *right, void *graph)
{
    const candidate *a = left, *b = right;
    /* Sums in another order differ in their last bits, which must not change the picture. */
    if ((float)a->score != (float)b->score)
        return a->score > b->score ? -1 : 1;
    return cv_view_compare_names(graph, a->function, b->function);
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

/* By its name too, for a graph that is not folded. */
static bool is_library(const cv_graph *graph, cv_id f)
{
    if (graph->nodes[f].library)
        return true;
    if (cv_after_activity(cv_graph_function(graph, f)))
        return false;
    const char *name = cv_graph_function(graph, f)->name;
    const char *arguments = strpbrk(name, "<(");
    size_t length = arguments ? (size_t)(arguments - name) : strlen(name);
    return g_strstr_len(name, (gssize)length, "std::") ||
           g_strstr_len(name, (gssize)length, "__gnu_cxx::") || g_str_has_prefix(name, "core::") ||
           g_str_has_prefix(name, "[unknown");
}

/* The most that passes by one of a function's calls. */
static double heaviest_call(const cv_view_builder *builder, cv_id f)
{
    const cv_graph *graph = builder->graph;
    double most = 0;
    for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++)
        if (graph->edges[a].callee != f)
            most = MAX(most, MIN(cv_view_edge_weight(builder, a),
                                 total_weight(builder, graph->edges[a].callee)));
    return MIN(most, total_weight(builder, f));
}

static double cost_of_hot_callees(const cv_view_builder *builder, cv_id f, const candidate *hottest)
{
    const cv_graph *graph = builder->graph;
    double cost = 0;
    for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++)
        for (size_t i = 0; i < CV_ALWAYS_SHOWN; i++)
            if (hottest[i].function == graph->edges[a].callee && hottest[i].function != f)
                cost += MIN(cv_view_edge_weight(builder, a), hottest[i].score);
    return cost;
}

static cv_id caller_of(const cv_view_builder *builder, cv_id f)
{
    return builder->way_in[f] == CV_NONE ? CV_NONE
                                         : builder->graph->edges[builder->way_in[f]].caller;
}

/* Whether `f` is one of several things that its caller does, and so names a part of the work. */
static bool starts_branch(const cv_view_builder *builder, cv_id f)
{
    cv_id caller = caller_of(builder, f);
    if (caller == CV_NONE)
        return true;
    double call = MIN(cv_view_edge_weight(builder, builder->way_in[f]), total_weight(builder, f));
    return call < NEARLY_ALL * total_weight(builder, caller);
}

/* Much of the work meets here, so one box saves an arrow from each caller to all that is below. */
static bool joins_callers(const cv_view_builder *builder, cv_id f)
{
    const cv_graph *graph = builder->graph;
    double total = total_weight(builder, f);
    if (total < MUCH * builder->whole || is_library(graph, f))
        return false;
    unsigned callers = 0;
    for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++)
        callers += !cv_edge_is_recursive(graph, &graph->edges[graph->in_edges[i]]) &&
                   cv_view_edge_weight(builder, graph->in_edges[i]) >= (1 - NEARLY_ALL) * total;
    return callers > 1;
}

static bool is_phase(const cv_view_builder *builder, cv_id f)
{
    return caller_of(builder, f) == builder->root_of[f];
}

static double score_by_cost(const cv_view_builder *builder, cv_id f, const candidate *hottest)
{
    double total = total_weight(builder, f);
    double structure = is_phase(builder, f)
                           ? PHASE_WEIGHT * total
                           : TOTAL_WEIGHT * (total - RELAY_DISCOUNT * heaviest_call(builder, f));
    if (builder->pruning->selective && starts_branch(builder, f))
        structure += BRANCH_WEIGHT * total;
    structure += HOT_CALLER_WEIGHT * cost_of_hot_callees(builder, f, hottest);
    if (is_library(builder->graph, f))
        structure *= LIBRARY_DISCOUNT;
    return self_weight(builder, f) + structure;
}

/* The cure for a hot spot in a library lies with its caller. */
static bool calls_hot_library(const cv_view_builder *builder, cv_id f, const candidate *hottest,
                              double least)
{
    candidate libraries[CV_ALWAYS_SHOWN] = {{0}};
    for (size_t i = 0; i < CV_ALWAYS_SHOWN && hottest[i].score > 0; i++)
        if (is_library(builder->graph, hottest[i].function))
            libraries[i] = hottest[i];
    return cost_of_hot_callees(builder, f, libraries) >= least;
}

/* A box is earned by self cost, or by heading a part of the program's own work. */
static bool earns_place(const cv_view_builder *builder, cv_id f, const candidate *hottest)
{
    const cv_graph *graph = builder->graph;
    bool is_own = !is_library(graph, f);
    double least = ALWAYS_NOTABLE * builder->whole, total = total_weight(builder, f);
    if (is_own)
        least = CLAMP(PART_OF_HOTTEST * hottest[0].score, LEAST_NOTABLE * builder->whole, least);
    if (graph->samples > 0)
        least = MAX(least, (FEWEST_SAMPLES - 0.5) * builder->whole / graph->samples);
    if (self_weight(builder, f) >= least)
        return true;
    if (total < least * (is_phase(builder, f) && is_own ? NOTABLE_PHASE : NOTABLE_TOTAL))
        return false;
    cv_id caller = caller_of(builder, f);
    if (!is_own && caller != CV_NONE && is_library(graph, caller))
        return total - heaviest_call(builder, f) >= NOTABLE_TOTAL * least;
    if (starts_branch(builder, f) || joins_callers(builder, f))
        return true;
    if (is_own && calls_hot_library(builder, f, hottest, least))
        return true;
    /* A chain's head stands for it all, unless its end is where much of the work divides. */
    return heaviest_call(builder, f) < NEARLY_ALL * total &&
           (total >= MUCH * builder->whole || cost_of_hot_callees(builder, f, hottest) >= least);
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

static double least_total(const cv_view_builder *builder)
{
    return builder->pruning->node_share * builder->whole * (1 - 1e-12);
}

/* A program that is taken in at a glance is better shown whole. */
static bool is_small(const cv_view_builder *builder)
{
    double least = least_total(builder);
    uint32_t count = 0;
    for (uint32_t i = 0; i < builder->graph->function_count && count <= SMALL_GRAPH; i++)
        count += total_weight(builder, builder->graph->order[i]) >= least;
    return count <= SMALL_GRAPH;
}

static GArray *rank_candidates(const cv_view_builder *builder, const candidate *hottest)
{
    const cv_graph *graph = builder->graph;
    g_autofree double *structure = builder->whole > 0 ? NULL : score_by_structure(builder);
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(candidate));
    double least = least_total(builder);
    bool is_picky = builder->pruning->selective && !structure && !is_small(builder);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        if (total_weight(builder, f) < least || (is_picky && !earns_place(builder, f, hottest)))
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
static void show(cv_view_builder *builder, cv_id f)
{
    cv_view *view = builder->view;
    cv_id root = builder->pruning->thresholds_only ? f : builder->root_of[f];
    bool needs_root = root != f && builder->node_of[root] == CV_NONE;
    uint32_t budget = builder->pruning->max_nodes ? builder->pruning->max_nodes : UINT32_MAX;
    if (builder->node_of[f] != CV_NONE || view->node_count + 1 + needs_root > MAX(budget, 1))
        return;
    if (needs_root)
        add_node(builder, root);
    add_node(builder, f);
}

static void show_essentials(cv_view_builder *builder, const candidate *hottest)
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
            show(builder, lists[list][i].function);
    if (main_function != CV_NONE &&
        total_weight(builder, main_function) >= builder->pruning->node_share * builder->whole)
        show(builder, main_function);
    for (cv_id n = 0; n < builder->view->node_count; n++)
        builder->view->nodes[n].essential = true;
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
    candidate hottest[CV_ALWAYS_SHOWN] = {{0}};
    for (uint32_t i = 0; i < graph->function_count; i++)
        if (!cv_function_is_placeholder(cv_graph_function(graph, graph->order[i])))
            shortlist(builder, hottest,
                      (candidate){graph->order[i], self_weight(builder, graph->order[i])});

    if (!builder->pruning->thresholds_only)
        show_essentials(builder, hottest);
    g_autoptr(GArray) candidates = rank_candidates(builder, hottest);
    /* A root that is nothing in itself comes with its callees, or else last. */
    for (unsigned pass = 0; pass < 2; pass++)
        for (unsigned i = 0; i < candidates->len; i++) {
            cv_id f = g_array_index(candidates, candidate, i).function;
            bool is_bare_root =
                builder->root_of[f] == f && 2 * self_weight(builder, f) < total_weight(builder, f);
            if (pass || !is_bare_root || builder->pruning->thresholds_only)
                show(builder, f);
        }
    if (!builder->view->node_count && candidates->len)
        add_node(builder, hottest[0].score > 0 ? hottest[0].function : graph->order[0]);
    for (unsigned i = 0; i < candidates->len; i++) {
        candidate ranked = g_array_index(candidates, candidate, i);
        if (builder->node_of[ranked.function] != CV_NONE)
            builder->view->nodes[builder->node_of[ranked.function]].importance =
                ranked.score / (builder->whole > 0 ? builder->whole : 1);
    }
    tag_hot_spots(builder, hottest);
}

bool cv_view_find_relays(const cv_view_builder *builder, bool *keep)
{
    const cv_view *view = builder->view;
    if (!builder->pruning->selective || builder->whole == 0 || is_small(builder))
        return false;
    enum { TAKES_ALL = 1, GIVES_ALL = 2 };
    g_autofree unsigned *marks = g_new0(unsigned, view->node_count + 1);
    for (cv_id e = 0; e < view->edge_count; e++) {
        const cv_view_edge *edge = &view->edges[e];
        cv_id from = view->nodes[edge->from].function, to = view->nodes[edge->to].function;
        if (!edge->primary || !(edge->total >= NEARLY_ALL * view->graph->nodes[from].total))
            continue;
        marks[edge->to] |= TAKES_ALL;
        if (is_library(view->graph, from) || !is_library(view->graph, to))
            marks[edge->from] |= GIVES_ALL;
    }
    bool has_any = false;
    for (cv_id n = 0; n < view->node_count; n++) {
        keep[n] = marks[n] != (TAKES_ALL | GIVES_ALL) || view->nodes[n].essential ||
                  joins_callers(builder, view->nodes[n].function) ||
                  self_weight(builder, view->nodes[n].function) >= LEAST_NOTABLE * builder->whole;
        has_any |= !keep[n];
    }
    return has_any;
}
