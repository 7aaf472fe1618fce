#include "callviz/stacks.h"

#include "analysis/graph.h"
#include "analysis/paths.h"

typedef struct {
    cv_profile *stacks;
    bool detailed;
    const cv_graph *graph;
    cv_metric *metric;
    cv_id *functions; /* by node, once added */
    uint64_t steps;   /* in the synthetic stacks so far */
} builder;

static bool is_line(const builder *b, cv_id node)
{
    return cv_graph_function(b->graph, node)->flags & CV_FUNCTION_LINE;
}

/* A node that is one line becomes its function again. */
static cv_id function_of(builder *b, cv_id node)
{
    if (b->functions[node] != CV_NONE)
        return b->functions[node];
    cv_function_text text = cv_function_text_of(cv_graph_function(b->graph, node));
    if (is_line(b, node)) {
        text.flags &= ~(uint32_t)CV_FUNCTION_LINE;
        text.line = text.ordinal = 0;
    }
    return b->functions[node] = cv_profile_add_function(b->stacks, &text);
}

/* An inlined function shares a frame with its caller. */
static cv_id add_step(builder *b, cv_id parent, cv_path_step step)
{
    cv_profile *stacks = b->stacks;
    cv_id inlined_into = CV_NONE;
    if (is_line(b, step.function)) {
        step.file = cv_graph_function(b->graph, step.function)->file;
        step.line = cv_graph_function(b->graph, step.function)->line;
    } else if (!b->detailed) {
        step.line = 0;
    }
    if (b->detailed && step.inlined && parent != CV_NONE) {
        inlined_into = stacks->frames[parent].location;
        parent = stacks->frames[parent].parent;
    }
    const char *file = step.line ? cv_profile_intern(stacks, cv_text_of(step.file)) : NULL;
    cv_id location = cv_profile_add_location(stacks, function_of(b, step.function), file, step.line,
                                             inlined_into);
    return cv_profile_add_frame(stacks, CV_NONE, parent, location, CV_UNKNOWN);
}

static void add_cost(builder *b, cv_id frame, double cost, double samples)
{
    cv_profile_add_cost(b->stacks, &b->metric->frame_self, frame, cost);
    if (b->metric->sampled)
        cv_profile_add_cost(b->stacks, &b->metric->frame_samples, frame, samples);
}

static void add_tree(builder *b)
{
    const cv_graph *graph = b->graph;
    cv_call_tree tree = cv_graph_finest_tree(graph);
    g_autofree cv_id *frames = cv_ids_create(tree.count);
    g_autofree cv_node *rest = g_memdup2(graph->nodes, graph->node_count * sizeof(cv_node));
    for (cv_id i = 0; i < tree.count; i++) {
        const cv_frame *frame = &tree.frames[i];
        cv_path_step step = {.function = frame->function, .inlined = frame->inlined};
        if (frame->location != CV_NONE) {
            step.file = graph->profile->locations[frame->location].file;
            step.line = graph->profile->locations[frame->location].line;
        }
        frames[i] = add_step(b, frame->parent == CV_NONE ? CV_NONE : frames[frame->parent], step);
        add_cost(b, frames[i], frame->self, frame->samples);
        rest[frame->function].self -= frame->self;
        rest[frame->function].samples -= frame->samples;
    }
    /* Some of the inputs may have had no stacks. */
    for (cv_id f = 0; f < graph->node_count; f++)
        if (rest[f].present && rest[f].self > 1e-9 * graph->nodes[f].self)
            add_cost(b, add_step(b, CV_NONE, (cv_path_step){.function = f}), rest[f].self,
                     MAX(rest[f].samples, 0));
}

/* In a graph by line, calls arrive at a function's node, and edges lead on to its lines. */
static bool leads_to_own_line(const builder *b, cv_id node, cv_id next)
{
    return is_line(b, next) &&
           cv_graph_function(b->graph, node)->name == cv_graph_function(b->graph, next)->name;
}

static bool add_path(void *data, const cv_path *path)
{
    builder *b = data;
    const cv_path_step *steps = path->steps;
    cv_id frame = CV_NONE;
    for (uint32_t i = path->depth; i-- > 0;)
        if (i == 0 || !leads_to_own_line(b, steps[i].function, steps[i - 1].function))
            frame = add_step(b, frame, steps[i]);
    add_cost(b, frame, path->cost, path->samples);
    return !b->stacks->error;
}

static bool count_steps(void *data, const cv_path *path)
{
    builder *b = data;
    b->steps += path->depth;
    return b->steps <= CV_MAX_FRAMES;
}

/* They may grow as the square of the graph, so they are measured before any is stored. */
static bool add_synthetic_stacks(builder *b, GError **error)
{
    cv_graph_decompose(b->graph, count_steps, b);
    if (b->steps > CV_MAX_FRAMES)
        return cv_fail(error, CV_TOO_MANY_FRAMES);
    cv_graph_decompose(b->graph, add_path, b);
    return true;
}

cv_profile *cv_stacks_create(const cv_graph *const *graphs, size_t count, bool detailed,
                             GError **error)
{
    g_autoptr(cv_profile) stacks = cv_profile_create();
    builder b = {.stacks = stacks, .detailed = detailed};
    for (size_t i = 0; i < count; i++) {
        g_autofree cv_id *functions = cv_ids_create(graphs[i]->node_count);
        b.graph = graphs[i];
        b.functions = functions;
        b.metric = cv_profile_add_metric_like(stacks, b.graph->metric);
        if (b.graph->tree)
            add_tree(&b);
        else if (!add_synthetic_stacks(&b, error))
            return NULL;
    }
    if (stacks->error) {
        g_propagate_error(error, g_error_copy(stacks->error));
        return NULL;
    }
    return g_steal_pointer(&stacks);
}
