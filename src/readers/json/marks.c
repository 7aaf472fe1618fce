/* What filters left on a saved graph. */
#include "readers/json/document.h"

#include <math.h>

static void read_cycles(const cv_json_document *document, cv_marks *marks)
{
    marks->cycle_count = cv_json_length(document->cycles);
    marks->cycle_totals = g_new0(double, marks->cycle_count + 1);
    for (uint32_t i = 0; i < marks->cycle_count; i++) {
        const cv_json_cycle *cycle = &g_array_index(document->cycles, cv_json_cycle, i);
        marks->cycle_totals[MIN(cycle->id, marks->cycle_count)] = cv_json_or_zero(cycle->total);
    }
}

static void read_functions(const cv_json_document *document, cv_marks *marks)
{
    marks->functions = g_new(cv_function_mark, cv_json_length(document->functions) + 1);
    for (cv_id f = 0; f < cv_json_length(document->functions); f++) {
        const cv_json_function *function = &g_array_index(document->functions, cv_json_function, f);
        marks->functions[f] = (cv_function_mark){
            .outermost = cv_json_or_zero(function->outermost),
            .cycle = function->cycle < marks->cycle_count ? (cv_id)function->cycle : CV_NONE,
            .estimated = function->estimated == CV_JSON_TRUE,
            .entry = function->entry == CV_JSON_TRUE,
            .pinned = function->pinned == CV_JSON_TRUE};
    }
}

static void read_calls(const cv_json_document *document, cv_marks *marks)
{
    marks->call_count = cv_json_length(document->calls);
    marks->calls = g_new(cv_call_mark, marks->call_count);
    for (uint32_t i = 0; i < marks->call_count; i++) {
        const cv_json_call *call = &g_array_index(document->calls, cv_json_call, i);
        marks->calls[i] = (cv_call_mark){(cv_id)call->caller, (cv_id)call->callee,
                                         call->indirect == CV_JSON_TRUE, isnan(call->total)};
    }
}

static void read_tree(const cv_json_document *document, cv_marks *marks)
{
    marks->tree = g_new0(cv_frame, marks->frame_count);
    for (cv_id b = marks->frame_count; b-- > 0;) {
        const cv_json_frame *given = &g_array_index(document->tree, cv_json_frame, b);
        cv_frame *frame = &marks->tree[b];
        double self = cv_json_or_zero(given->self);
        *frame = (cv_frame){.parent = (cv_id)MIN(given->parent, CV_NONE),
                            .function = (cv_id)given->function,
                            .self = self,
                            .total = isnan(given->total) ? self + frame->total : given->total,
                            .samples = cv_json_or_zero(given->samples),
                            .calls = given->calls,
                            .indirect = given->indirect == CV_JSON_TRUE};
        if (frame->parent != CV_NONE)
            marks->tree[frame->parent].total += frame->total;
    }
}

void cv_json_read_marks(const cv_json_document *document, uint32_t frame_count)
{
    cv_marks *marks = &document->reading->profile->marks;
    *marks = (cv_marks){.frame_count = frame_count,
                        .samples = document->samples,
                        .unrooted = cv_json_or_zero(document->unrooted),
                        .trimmed = document->trimmed == CV_JSON_TRUE};
    read_cycles(document, marks);
    read_functions(document, marks);
    read_calls(document, marks);
    read_tree(document, marks);
}
