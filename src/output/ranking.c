/* The order of the rows in every table of functions. */
#include "callviz/output.h"

#include <math.h>

double cv_calls_gained(const cv_report *report, cv_id f)
{
    uint64_t before = report->comparison->functions[f].calls_before;
    uint64_t after = report->graph->nodes[f].calls;
    return before == CV_UNKNOWN || after == CV_UNKNOWN ? NAN : (double)after - (double)before;
}

/* Coarse, so that the rounding in a long sum neither counts as a change nor breaks a tie. */
static double size_of(const cv_change *change)
{
    double size = fabs(change->after - change->before);
    return size > 1e-12 * change->before ? (float)size : 0;
}

static int larger_first(double a, double b)
{
    a = fmax(fabs(a), 0); /* an unknown one counts as nothing */
    b = fmax(fabs(b), 0);
    return (a < b) - (a > b);
}

static int by_change(const void *left, const void *right, void *data)
{
    const cv_report *report = data;
    cv_id f = *(const cv_id *)left, g = *(const cv_id *)right;
    const cv_function_change *a = &report->comparison->functions[f];
    const cv_function_change *b = &report->comparison->functions[g];
    int order = larger_first(size_of(&a->self), size_of(&b->self));
    if (!order)
        order = larger_first(size_of(&a->total), size_of(&b->total));
    return order ? order : larger_first(cv_calls_gained(report, f), cv_calls_gained(report, g));
}

cv_id *cv_report_rank(const cv_report *report)
{
    cv_id *functions = cv_graph_rank(report->graph);
    if (!report->comparison || !functions)
        return functions;
    /* This sort is stable, so functions that changed alike stay hottest first. */
    GArray *ranked = g_array_new(FALSE, FALSE, sizeof(cv_id));
    g_array_append_vals(ranked, functions, report->graph->function_count);
    g_array_sort_with_data(ranked, by_change, (void *)report);
    g_free(functions);
    return (void *)g_array_free(ranked, FALSE);
}

typedef enum { REGRESSION, IMPROVEMENT, PASSED_ON, UNMARKED, CHANGE_KINDS } change_kind;

/* A total that only follows a callee's is no change of the function's own. */
static change_kind kind_of_change(const cv_report *report, cv_id f)
{
    const cv_graph *graph = report->graph;
    const cv_function_change *changes = report->comparison->functions;
    if (changes[f].self.verdict != CV_UNCHANGED)
        return changes[f].self.verdict == CV_SLOWER ? REGRESSION : IMPROVEMENT;
    cv_verdict verdict = changes[f].total.verdict;
    if (verdict == CV_UNCHANGED)
        return UNMARKED;
    for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++)
        if (graph->edges[a].callee != f && changes[graph->edges[a].callee].total.verdict == verdict)
            return PASSED_ON;
    return verdict == CV_SLOWER ? REGRESSION : IMPROVEMENT;
}

uint32_t cv_report_arrange(const cv_report *report, cv_id *ranked, uint32_t count, uint32_t most)
{
    most = MIN(most, count);
    if (!report->comparison || !most)
        return most;
    g_autofree cv_id *given = g_memdup2(ranked, count * sizeof *ranked);
    g_autofree change_kind *kinds = g_new(change_kind, count);
    uint32_t improvements = 0, placed = 0;
    for (uint32_t i = 0; i < count; i++) {
        kinds[i] = kind_of_change(report, given[i]);
        improvements += kinds[i] == IMPROVEMENT;
    }
    for (change_kind kind = 0; kind < CHANGE_KINDS; kind++) {
        uint32_t end = kind == REGRESSION ? most - MIN(improvements, most / 2) : most;
        for (uint32_t i = 0; i < count && placed < end; i++)
            if (kinds[i] == kind)
                ranked[placed++] = given[i];
    }
    return placed;
}
