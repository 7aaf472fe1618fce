/* The two JSON formats. Either reader takes both. */
#include "readers/json/document.h"
#include "readers/json/probe.h"

#include <math.h>

static cv_probe_result looks_saved(cv_text head)
{
    return cv_json_starts_object(head) && cv_json_has_key(head, "\"callviz\"") ? CV_PROBE_YES
                                                                               : CV_PROBE_NO;
}

static cv_probe_result looks_like_json(cv_text head)
{
    if (!cv_json_starts_object(head))
        return CV_PROBE_NO;
    return cv_json_has_key(head, "\"functions\"") || cv_json_has_key(head, "\"callchain\"") ||
                   cv_json_has_key(head, "\"callee\"") || cv_json_has_key(head, "\"node_parent\"")
               ? CV_PROBE_YES
               : CV_PROBE_MAYBE;
}

static bool check_version(const cv_json_document *document, GError **error)
{
    const cv_input *input = document->reading->input;
    if (document->callviz > 1)
        return cv_input_fail(input, error,
                             "this is a version %g profile, saved by a newer callviz, and this one "
                             "reads version 1; upgrade callviz, or save the profile again with "
                             "this one",
                             document->callviz);
    if (document->callviz < 1)
        return cv_input_fail(input, error,
                             "there is no version %g of callviz's JSON; \"callviz\" must be 1",
                             document->callviz);
    if (isnan(document->callviz) && document->events && document->version > 0)
        return cv_input_fail(input, error,
                             "this is version %g of gprof2dot's schema, and callviz reads version "
                             "0; write that instead",
                             document->version);
    return true;
}

static bool read_document(cv_json_document *document, cv_json_result *result,
                          const char *if_unknown, GError **error)
{
    cv_reading *reading = document->reading;
    bool is_saved = !isnan(document->callviz);
    document->cut_short = result->cut_short;
    if (result->cut_short && !cv_json_length(document->functions))
        return cv_input_fail(reading->input, error,
                             "the JSON ends before any function is listed; copy or write it again");
    if (result->cut_short && !is_saved && !document->events)
        return cv_input_fail(reading->input, error,
                             "the JSON is cut short before any cost; copy or write it again");
    if (result->cut_short)
        cv_reading_cut_short(reading, "before the JSON is closed");
    /* What is found from here on has no one line. */
    cv_input_set_line_number(reading->input, 0);
    if (!check_version(document, error))
        return false;
    if (!is_saved && !document->events)
        return cv_input_fail(reading->input, error, "%s", if_unknown);
    GError **fault = &result->faults[(is_saved ? CV_JSON_SAVED : CV_JSON_EVENTS) - 1];
    if (*fault) {
        g_propagate_error(error, g_steal_pointer(fault));
        return false;
    }
    reading->profile->format.name =
        is_saved ? cv_saved_reader.format.name : cv_json_reader.format.name;
    if (is_saved)
        reading->skipped_lines = 0; /* "events" is no key of ours, so its faults are none either */
    return is_saved ? cv_json_read_saved(document, error) : cv_json_read_events(document, error);
}

static const char *advice_on_unknown(cv_text head)
{
    const char *advice = cv_advice_on_lookalike(head);
    if (advice)
        return advice;
    if (cv_json_has_key(head, "\"functions\""))
        return "this JSON lists functions, but has neither a version number under \"callviz\", as "
               "-Tjson writes, nor \"events\"; give the whole profile";
    return "this JSON is no profile that callviz recognises; have the profiler write folded "
           "stacks, pprof, a .cpuprofile or Chrome's trace events, or name its format with -f";
}

static bool read_json(cv_reading *reading, GError **error)
{
    const char *if_unknown = advice_on_unknown(cv_input_peek(reading->input));
    g_autoptr(cv_profile) stacks = cv_profile_create();
    cv_json_document document = {.reading = reading, .stacks = stacks};
    g_auto(cv_json_result) result = {0};
    return cv_json_parse(reading, &cv_json_document_shape, &document, &result, error) &&
           cv_reading_ok(reading) && read_document(&document, &result, if_unknown, error);
}

const cv_reader cv_saved_reader = {
    .format.name = "callviz", .probe = looks_saved, .read = read_json};
const cv_reader cv_json_reader = {
    .format.name = "json", .probe = looks_like_json, .read = read_json};
