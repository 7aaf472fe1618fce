/* -Ttree: an indented call tree. With stacks it is exact. Without them each function is opened
 * once, under the heaviest call to it that is met. */
#include "output/terminal/columns.h"

#include <math.h>

/* Deeper rows give their depth as a number, so that a long chain does not fill the screen. */
enum { DEEPEST_INDENT = 40 };
/* More levels of a recursion would only push what it calls off the screen. */
enum { RECURSION_LEVELS = 4 };
enum { TOTAL_SHARE, TOTAL, SELF_SHARE, CALLS };

typedef struct {
    cv_id function, frame; /* `frame` is CV_NONE without stacks */
    cv_id parent, first_child, next_sibling, last_child;
    double total, self, weight;
    double below; /* the sum of the rows under it */
    uint64_t calls;
    const char *note;
    uint32_t depth;
} item;

typedef struct {
    const cv_report *report;
    const cv_graph *graph;
    const cv_pruning *pruning;
    cv_call_tree tree;
    const bool *is_deeper; /* by frame: it holds the rest of its recursion */
    GArray *items;         /* the first stands above the roots */
    GSequence *waiting;    /* of items not yet placed, heaviest first */
    cv_id *first_frame;    /* by frame, and last for the roots: its children, as a list */
    cv_id *next_frame;
    bool *opened; /* by function */
    bool is_cut, has_larger_child, has_deeper;
    bool takes_any_root; /* none reaches the threshold */
} outline;

static int compare_items(const void *left, const void *right, void *graph)
{
    const item *a = left, *b = right;
    if ((float)a->weight != (float)b->weight)
        return a->weight > b->weight ? -1 : 1;
    if (a->weight == 0 && a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    if (a->calls != b->calls)
        return a->calls > b->calls ? -1 : 1;
    int order = cv_function_compare(cv_graph_function(graph, a->function),
                                    cv_graph_function(graph, b->function));
    return order ? order : (a->parent > b->parent) - (a->parent < b->parent);
}

static double weight_of(const outline *o, const item *next, const cv_change *change)
{
    if (!change)
        return cv_graph_share(o->graph, isnan(next->total) ? 0 : next->total);
    const cv_comparison *comparison = o->report->comparison;
    double whole =
        comparison->options.shares ? 1 : MAX(comparison->whole.before, comparison->whole.after);
    return whole > 0 ? fmax(fmax(change->before, change->after), 0) / whole : 0;
}

static void offer(outline *o, item next, cv_id parent, const cv_change *change)
{
    next.parent = parent;
    next.depth = g_array_index(o->items, item, parent).depth + 1;
    next.weight = weight_of(o, &next, change);
    bool is_small = next.weight < o->pruning->node_share * (1 - 1e-12);
    if (is_small && o->graph->total > 0 && !isnan(next.total) &&
        !(parent == 0 && o->takes_any_root))
        o->is_cut = true;
    else
        g_sequence_insert_sorted(o->waiting, g_memdup2(&next, sizeof next), compare_items,
                                 (void *)o->graph);
}

/* Where library code is folded, the tree starts at the user's own. */
static bool is_left_out(const cv_graph *graph, cv_id f)
{
    return graph->nodes[f].start_up && graph->first_out[f] < graph->first_out[f + 1];
}

static void offer_frames(outline *o, cv_id parent, cv_id above)
{
    for (cv_id b = o->first_frame[MIN(above, o->tree.count)]; b != CV_NONE; b = o->next_frame[b]) {
        const cv_frame *frame = &o->tree.frames[b];
        offer(o,
              (item){.function = frame->function,
                     .frame = b,
                     .total = frame->total,
                     .self = frame->self,
                     .calls = frame->calls,
                     .note = o->is_deeper[b] ? " ↻" : NULL},
              parent, NULL);
    }
}

static void offer_call(outline *o, cv_id parent, cv_id a)
{
    const cv_graph *graph = o->graph;
    const cv_comparison *comparison = o->report->comparison;
    const cv_edge *edge = &graph->edges[a];
    const cv_node *callee = &graph->nodes[edge->callee];
    double part = callee->total > 0 ? edge->total / callee->total : 0;
    offer(o,
          (item){.function = edge->callee,
                 .frame = CV_NONE,
                 .total = edge->total,
                 .self = part * callee->self,
                 .calls = edge->count},
          parent, comparison ? &comparison->edges[a] : NULL);
}

static void offer_callees(outline *o, cv_id parent, cv_id f)
{
    for (cv_id a = o->graph->first_out[f]; a < o->graph->first_out[f + 1]; a++)
        offer_call(o, parent, a);
}

static void offer_roots(outline *o)
{
    const cv_graph *graph = o->graph;
    const cv_comparison *comparison = o->report->comparison;
    g_autofree bool *is_called = g_new0(bool, graph->node_count + 1);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        const cv_node *node = &graph->nodes[f];
        if (!is_called[f] && is_left_out(graph, f))
            continue;
        /* A thread may start in a function that other code calls too. */
        for (uint32_t in = graph->first_in[f]; is_called[f] && in < graph->first_in[f + 1]; in++) {
            cv_id caller = graph->edges[graph->in_edges[in]].caller;
            if (!node->library && !is_called[caller] && is_left_out(graph, caller))
                offer_call(o, 0, graph->in_edges[in]);
        }
        if (!is_called[f])
            offer(o,
                  (item){.function = f,
                         .frame = CV_NONE,
                         .total = node->total,
                         .self = node->self,
                         .calls = node->calls},
                  0, comparison ? &comparison->functions[f].total : NULL);
        for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++)
            is_called[graph->edges[a].callee] = true;
    }
}

static void place(outline *o, item next)
{
    const cv_graph *graph = o->graph;
    cv_id id = o->items->len, f = next.function;
    item *parent = &g_array_index(o->items, item, next.parent);
    *(parent->last_child ? &g_array_index(o->items, item, parent->last_child).next_sibling
                         : &parent->first_child) = id;
    parent->last_child = id;
    parent->below += isnan(next.total) ? 0 : next.total;
    o->has_larger_child |= next.parent && !graph->tree && parent->below > 1.05 * parent->total;
    o->has_deeper |= next.note != NULL;
    bool is_repeat = !graph->tree && o->opened[f];
    if (is_repeat && graph->first_out[f] < graph->first_out[f + 1])
        next.note = isnan(next.total) ? " ↻" : " (opened elsewhere)";
    g_array_append_val(o->items, next);
    o->opened[f] = true;
    if (graph->tree)
        offer_frames(o, id, next.frame);
    else if (!is_repeat)
        offer_callees(o, id, f);
}

static void grow(outline *o)
{
    const cv_graph *graph = o->graph;
    memset(o->first_frame, 0xFF, (o->tree.count + 1) * sizeof(cv_id));
    g_autofree bool *is_skipped = g_new0(bool, o->tree.count + 1);
    is_skipped[o->tree.count] = true;
    for (cv_id b = 0; b < o->tree.count; b++) {
        cv_id parent = MIN(o->tree.frames[b].parent, o->tree.count);
        if ((is_skipped[b] = is_skipped[parent] && is_left_out(graph, o->tree.frames[b].function)))
            continue;
        cv_id *first = &o->first_frame[is_skipped[parent] ? o->tree.count : parent];
        o->next_frame[b] = *first;
        *first = b;
    }
    g_array_set_size(o->items, 1);
    for (int pass = 0; pass < 2 && g_sequence_is_empty(o->waiting); pass++) {
        o->takes_any_root = pass;
        if (graph->tree)
            offer_frames(o, 0, CV_NONE);
        else
            offer_roots(o);
    }
    while (!g_sequence_is_empty(o->waiting)) {
        if (o->pruning->max_nodes && o->items->len > o->pruning->max_nodes) {
            o->is_cut = true;
            return;
        }
        GSequenceIter *first = g_sequence_get_begin_iter(o->waiting);
        item next = *(item *)g_sequence_get(first);
        g_sequence_remove(first);
        place(o, next);
    }
}

static char *lead_for(const item *items, cv_id id)
{
    const item *own = &items[id];
    if (own->depth > DEEPEST_INDENT)
        return g_strdup_printf("%*s[%u] ", 2 * (DEEPEST_INDENT - 1), "", own->depth);
    GString *lead = g_string_new(own->depth == 1 ? "" : own->next_sibling ? "├ " : "└ ");
    for (const item *above = &items[own->parent]; above->depth > 1; above = &items[above->parent])
        g_string_prepend(lead, above->next_sibling ? "│ " : "  ");
    return g_string_free(lead, FALSE);
}

static void add_item(cv_text_table *table, const outline *o, cv_id id, const char *name)
{
    const item *items = &g_array_index(o->items, item, 0), *own = &items[id];
    const cv_comparison *comparison = o->report->comparison;
    cv_words cells[CV_MAX_COLUMNS] = {[CALLS] = cv_calls_cell(own->calls)};
    /* A call's cost is a part of its caller's total. */
    bool uncertain = o->graph->nodes[own->function].uncertain ||
                     (own->parent && o->graph->nodes[items[own->parent].function].uncertain);
    const char *note = own->note ? own->note : "";
    if (comparison) {
        const cv_function_change *change = &comparison->functions[own->function];
        cells[TOTAL] = cv_mark_uncertain(cv_format_change(comparison, &change->total), uncertain);
        note = change->added ? " (new)" : change->removed ? " (removed)" : note;
    } else if (o->graph->total > 0 && !isnan(own->total)) {
        cells[TOTAL_SHARE] = cv_format_total_share(cv_graph_share(o->graph, own->total), uncertain);
        cells[TOTAL] =
            cv_mark_uncertain(cv_format_cost(own->total, o->graph->metric->unit), uncertain);
        cells[SELF_SHARE] = cv_format_share(cv_graph_share(o->graph, own->self));
    }
    g_autofree char *lead = lead_for(items, id);
    cv_text_table_add(table, cells, cv_tint_of(o->report, own->function, own->self), lead, name,
                      note);
}

static void write_items(GString *out, const outline *o, const cv_terminal *terminal)
{
    g_autofree cv_id *functions = g_new0(cv_id, o->graph->node_count + 1);
    g_autofree cv_id *name_of = g_new0(cv_id, o->graph->node_count + 1);
    uint32_t count = 0;
    for (cv_id f = 0; f < o->graph->node_count; f++)
        if (o->opened[f])
            functions[name_of[f] = count++] = f;
    g_auto(GStrv) names = cv_terminal_names(o->report, functions, count);

    const cv_column_plan plans[] = {{"total%", 9},
                                    {o->report->comparison ? "function's total" : "total", 2},
                                    {"self%", 5},
                                    {"calls", 1}};
    cv_text_table table;
    cv_text_table_init(&table, plans, G_N_ELEMENTS(plans));
    const item *items = &g_array_index(o->items, item, 0);
    for (cv_id id = items[0].first_child; id;) {
        add_item(&table, o, id, names[name_of[items[id].function]]);
        if (items[id].first_child) {
            id = items[id].first_child;
            continue;
        }
        while (id && !items[id].next_sibling)
            id = items[id].parent;
        id = items[id].next_sibling;
    }
    cv_text_table_write(&table, out, terminal);
}

void cv_write_tree(GString *out, const cv_report *report, const cv_pruning *pruning,
                   const cv_terminal *terminal)
{
    const cv_graph *graph = report->graph;
    g_autoptr(GArray) items = g_array_new(FALSE, TRUE, sizeof(item));
    g_autoptr(GSequence) waiting = g_sequence_new(g_free);
    g_autofree cv_id *first_frame = g_new(cv_id, graph->frame_count + 1);
    g_autofree cv_id *next_frame = g_new(cv_id, graph->frame_count + 1);
    g_autofree bool *opened = g_new0(bool, graph->node_count + 1);
    g_autofree bool *is_deeper = NULL;
    cv_call_tree tree =
        cv_graph_limit_recursion(graph, pruning->node_share > 0 ? RECURSION_LEVELS : 0, &is_deeper);
    outline o = {report, graph,   pruning,     tree,       is_deeper,
                 items,  waiting, first_frame, next_frame, .opened = opened};
    grow(&o);
    cv_write_summary(out, report, terminal);
    write_items(out, &o, terminal);
    bool is_explained = o.has_larger_child && !report->comparison;
    g_free(tree.frames);
    if (o.is_cut || o.has_deeper || is_explained)
        g_string_append_c(out, '\n');
    if (is_explained)
        cv_write_paragraph(out,
                           "Without stacks, the rows under a function are for all its callers, and "
                           "so may exceed its own.",
                           terminal);
    if (o.has_deeper)
        cv_write_paragraph(out, "↻ holds the deeper levels of its recursion; -n0 opens them.",
                           terminal);
    if (o.is_cut)
        cv_write_paragraph(out, "Lighter calls are left out; -n0 shows them all.", terminal);
}
