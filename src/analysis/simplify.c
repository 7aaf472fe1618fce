/* A graph made plainer for drawing. */
#include "analysis/graph.h"

/* A profile that is mostly kernel is a study of the kernel, which is then left unfolded. */
#define MOSTLY_KERNEL 0.6
/* A start-up frame with this much self cost is worth seeing. */
#define NOTABLE 0.01

static cv_id add_group(cv_profile *profile, const char *name)
{
    /* The ordinal keeps it apart from any real function of that name. */
    cv_id id = cv_profile_add_function(profile, CV_NO_TEXT, CV_NO_TEXT, cv_text_of(name), CV_NONE);
    profile->functions[id].flags |= CV_FUNCTION_GROUP;
    return id;
}

static void make_room_for_groups(cv_graph *graph)
{
    uint32_t count = graph->profile->function_count;
    graph->vertices = g_renew(cv_vertex, graph->vertices, count);
    graph->first_out = g_renew(uint32_t, graph->first_out, count + 1);
    graph->first_in = g_renew(uint32_t, graph->first_in, count + 1);
    for (cv_id f = graph->vertex_count; f < count; f++) {
        graph->vertices[f] = (cv_vertex){.calls = CV_UNKNOWN, .cycle = CV_NONE};
        graph->first_out[f + 1] = graph->first_in[f + 1] = graph->arc_count;
    }
    graph->vertex_count = count;
}

static bool is_nameless(const char *name)
{
    return g_str_has_prefix(name, "0x") || g_str_has_prefix(name, "[unknown");
}

static bool is_negligible(const cv_graph *graph, cv_id f)
{
    return cv_graph_share(graph, graph->vertices[f].self) < NOTABLE && !graph->vertices[f].pinned;
}

/* By function: whether it is kernel code that goes into the kernel's box. NULL if none does. */
static bool *choose_folded(const cv_graph *graph, unsigned hot_kernel)
{
    g_autofree bool *folded = g_new0(bool, graph->vertex_count);
    double cost = 0;
    unsigned count = 0;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        folded[f] = cv_graph_function(graph, f)->flags & CV_FUNCTION_KERNEL;
        cost += folded[f] ? graph->vertices[f].self : 0;
        count += folded[f];
        if (folded[f] && graph->vertices[f].pinned)
            return NULL;
    }
    if (count < 2 || cv_graph_share(graph, cost) > MOSTLY_KERNEL)
        return NULL;
    g_autofree cv_id *ranked = cv_graph_rank(graph);
    for (uint32_t i = 0; i < MIN(hot_kernel, graph->function_count); i++)
        folded[ranked[i]] = false;
    return g_steal_pointer(&folded);
}

typedef struct {
    const cv_graph *graph;
    cv_id kernel, unknown;
    bool *folded;
    bool gathers_unrooted;
    cv_branch_set set;
} rewrite;

/* Where an old branch went, and what is known of its stack. */
typedef struct {
    cv_id branch, kernel;
    bool rooted, leads_to_entry, skipped;
} destination;

static cv_id add_group_branch(rewrite *r, cv_id parent, cv_id group)
{
    return cv_branch_set_add(&r->set, parent, &(cv_branch){.function = group, .calls = CV_UNKNOWN});
}

static void place_kernel_frame(rewrite *r, cv_branch branch, destination *to)
{
    if (to->kernel == CV_NONE)
        to->branch = to->kernel = add_group_branch(r, to->branch, r->kernel);
    if (r->folded[branch.function]) {
        r->set.branches[to->kernel].self += branch.self;
        r->set.branches[to->kernel].samples += branch.samples;
    } else {
        branch.indirect = true;
        to->branch = cv_branch_set_add(&r->set, to->branch, &branch);
    }
}

/* Above the first entry of a stack there is only start-up code, or rubbish. */
static bool is_scaffolding(const rewrite *r, const cv_branch *branch, const destination *to,
                           bool is_at_top)
{
    const char *name = cv_graph_function(r->graph, branch->function)->name;
    bool is_unnamed_start = is_nameless(name) && (to->leads_to_entry || to->rooted);
    return is_at_top && (cv_is_start_up(name) || is_unnamed_start) &&
           cv_graph_share(r->graph, branch->self) < NOTABLE &&
           !r->graph->vertices[branch->function].pinned;
}

static void place(rewrite *r, cv_id b, destination *all)
{
    cv_branch branch = r->graph->tree[b];
    destination from = {CV_NONE, CV_NONE, false, false, true}, *to = &all[b];
    if (branch.parent != CV_NONE)
        from = all[branch.parent];
    to->rooted = from.rooted || r->graph->vertices[branch.function].entry;
    bool starts_here = to->rooted && !from.rooted;
    to->branch = starts_here ? CV_NONE : from.branch;
    to->kernel = starts_here ? CV_NONE : from.kernel;
    to->skipped = is_scaffolding(r, &branch, to, from.skipped || starts_here);
    if (to->skipped)
        return;
    if (to->branch == CV_NONE && !to->rooted && r->gathers_unrooted)
        to->branch = add_group_branch(r, CV_NONE, r->unknown);
    if (r->folded && (cv_graph_function(r->graph, branch.function)->flags & CV_FUNCTION_KERNEL)) {
        place_kernel_frame(r, branch, to);
    } else {
        to->branch = cv_branch_set_add(&r->set, to->branch, &branch);
        to->kernel = CV_NONE;
    }
}

static void simplify_tree(cv_graph *graph, cv_id kernel, cv_id unknown, unsigned hot_kernel)
{
    g_autofree bool *folded = choose_folded(graph, hot_kernel);
    g_autofree destination *all = g_new0(destination, graph->branch_count);
    for (cv_id b = graph->branch_count; b-- > 0;) {
        const cv_branch *branch = &graph->tree[b];
        const char *name = cv_graph_function(graph, branch->function)->name;
        if (branch->parent != CV_NONE && 2 * branch->total > graph->tree[branch->parent].total)
            all[branch->parent].leads_to_entry =
                all[b].leads_to_entry || cv_is_main(name) || cv_is_start_up(name);
    }
    rewrite r = {graph, kernel, unknown, folded, graph->unrooted > 0, {0}};
    for (cv_id b = 0; b < graph->branch_count; b++)
        place(&r, b, all);
    if (r.set.count)
        cv_graph_replace_tree(graph, &r.set);
}

static bool is_called(const cv_graph *graph, cv_id f)
{
    for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++) {
        cv_id caller = graph->arcs[graph->in_arcs[i]].caller;
        if (caller != f)
            return true;
    }
    return false;
}

/* Marks main's callers that are start-up code or have no names, and whatever calls those. */
static void mark_start_up(const cv_graph *graph, cv_id main_function, bool *marked)
{
    g_autofree cv_id *queue = g_new(cv_id, graph->vertex_count + 1);
    queue[0] = main_function;
    for (uint32_t i = 0, length = 1; i < length; i++)
        for (uint32_t in = graph->first_in[queue[i]]; in < graph->first_in[queue[i] + 1]; in++) {
            cv_id caller = graph->arcs[graph->in_arcs[in]].caller;
            const char *name = cv_graph_function(graph, caller)->name;
            if (!marked[caller] && caller != main_function &&
                ((i > 0 && graph->vertices[caller].cycle == CV_NONE) || cv_is_start_up(name) ||
                 is_nameless(name)) &&
                is_negligible(graph, caller)) {
                marked[caller] = true;
                queue[length++] = caller;
            }
        }
}

/* gprof's "spontaneous" functions: library code and callbacks, which have time but no calls. */
static void gather_uncalled(cv_graph *graph, cv_id main_function, cv_id unknown,
                            const bool *start_up)
{
    cv_vertex *group = &graph->vertices[unknown];
    g_autofree uint32_t *positions = cv_graph_positions(graph);
    g_autofree bool *leads_to_main = g_new0(bool, graph->vertex_count);
    leads_to_main[main_function] = true;
    for (uint32_t i = positions[main_function]; i-- > 0;)
        for (cv_id a = graph->first_out[graph->order[i]]; a < graph->first_out[graph->order[i] + 1];
             a++)
            leads_to_main[graph->order[i]] |= leads_to_main[graph->arcs[a].callee];

    graph->arcs = g_renew(cv_arc, graph->arcs, graph->arc_count + graph->function_count);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        if (leads_to_main[f] || start_up[f] || graph->vertices[f].total == 0 || is_called(graph, f))
            continue;
        graph->arcs[graph->arc_count++] =
            (cv_arc){unknown, f, CV_UNKNOWN, graph->vertices[f].total, false};
        group->total += graph->vertices[f].total;
        group->present = true;
    }
    if (!group->present)
        return;
    graph->order = g_renew(cv_id, graph->order, graph->function_count + 1);
    memmove(graph->order + 1, graph->order, graph->function_count++ * sizeof(cv_id));
    graph->order[0] = unknown;
    graph->trimmed = true;
    cv_graph_link(graph);
}

static void simplify_arcs(cv_graph *graph, cv_id unknown)
{
    cv_id main_function = CV_NONE;
    for (uint32_t i = 0; i < graph->function_count && main_function == CV_NONE; i++)
        if (cv_is_main(cv_graph_function(graph, graph->order[i])->name))
            main_function = graph->order[i];
    if (main_function == CV_NONE || !graph->arc_count)
        return;
    g_autofree bool *start_up = g_new0(bool, graph->vertex_count);
    mark_start_up(graph, main_function, start_up);
    if (graph->metric->totals == CV_TOTALS_FROM_COUNTS && !graph->filtered &&
        !(cv_graph_function(graph, main_function)->flags & CV_FUNCTION_LINE))
        gather_uncalled(graph, main_function, unknown, start_up);
    cv_graph_trim(graph, start_up);
}

cv_graph *cv_graph_simplify(const cv_graph *graph, unsigned hot_kernel)
{
    cv_graph *plain = cv_graph_copy(graph);
    cv_id kernel = add_group(graph->profile, "kernel");
    cv_id unknown = add_group(graph->profile, "caller unknown");
    graph->profile->functions[kernel].flags |= CV_FUNCTION_KERNEL;
    make_room_for_groups(plain);
    if (!plain->tree)
        simplify_arcs(plain, unknown);
    else if (!plain->trimmed)
        simplify_tree(plain, kernel, unknown, hot_kernel);
    return plain;
}
