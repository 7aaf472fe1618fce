#include "cli/slicer.h"

/* Shallow copies: only the graphs are its own. */
typedef struct {
    cv_slicer slicer;
    cv_analysis analysis;
    cv_options options;
    const char *own_metric;
} slices;

static bool make_slice(void *data, const char *metric, const cv_thread *thread, cv_report *slice)
{
    slices *s = data;
    s->options.selection.metric = metric ? metric : s->own_metric;
    s->options.selection.only = thread;
    cv_analysis_finish_graphs(&s->analysis);
    cv_analysis_init_graphs(&s->analysis);
    if (!cv_analysis_build_graphs(&s->analysis, (cv_needs){.audiences[CV_FOR_PEOPLE] = true}, NULL))
        return false;
    *slice = cv_analysis_report(&s->analysis, CV_FOR_PEOPLE);
    return true;
}

cv_slicer *cv_slicer_create(const cv_analysis *analysis)
{
    const char *metric = analysis->options->selection.metric;
    slices *s = g_new(slices, 1);
    *s = (slices){{make_slice, s, !metric}, *analysis, *analysis->options, metric};
    s->options.filters.may_miss = true;
    s->analysis.options = &s->options;
    cv_analysis_init_graphs(&s->analysis);
    return &s->slicer;
}

void cv_slicer_destroy(cv_slicer *slicer)
{
    slices *s = slicer->data;
    cv_analysis_finish_graphs(&s->analysis);
    g_free(s);
}
