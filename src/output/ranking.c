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
