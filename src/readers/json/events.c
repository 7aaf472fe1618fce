/* gprof2dot's schema: events, each a call chain with its costs. */
#include "readers/json/document.h"

#include <inttypes.h>
#include <math.h>

static const char *find_fault(const cv_json_event *event)
{
    if (!cv_json_length(event->callchain) || !cv_json_length(event->cost))
        return "an event needs a \"callchain\" and a \"cost\", and neither may be empty";
    for (uint32_t i = 0; i < event->callchain->len; i++)
        if (g_array_index(event->callchain, uint64_t, i) >= CV_MAX_FUNCTIONS)
            return "each item of \"callchain\" must be an index into \"functions\"";
    for (uint32_t i = 0; i < event->cost->len; i++)
        if (isnan(g_array_index(event->cost, double, i)))
            return "each item of \"cost\" must be a number";
    return NULL;
}

static cv_metric *column_at(cv_profile *stacks, uint32_t index)
{
    while (stacks->metric_count <= index) {
        g_autofree char *name = g_strdup_printf("cost %u", stacks->metric_count + 1);
        cv_profile_add_metric(stacks, cv_text_of(name), CV_NO_TEXT);
    }
    return stacks->metrics[index];
}

/* The functions may be listed after the events, so these are added up by index until the end. */
void cv_json_take_event(void *top, void *element, const char *fault)
{
    cv_json_document *document = top;
    const cv_json_event *event = element;
    cv_profile *stacks = document->stacks;
    if (fault || (fault = find_fault(event))) {
        cv_reading_skip_line(document->reading, fault);
        return;
    }
    cv_id frame = CV_NONE;
    for (uint32_t i = event->callchain->len; i-- > 0;) {
        uint64_t index = g_array_index(event->callchain, uint64_t, i);
        frame = cv_profile_add_frame(stacks, CV_NONE, frame, (cv_id)index, CV_UNKNOWN);
        if (index >= document->highest_index) {
            document->highest_index = index;
            document->highest_index_line = cv_input_line_number(document->reading->input);
        }
    }
    for (uint32_t i = 0; i < event->cost->len; i++)
        cv_profile_add_cost(stacks, &column_at(stacks, i)->frame_self, frame,
                            g_array_index(event->cost, double, i));
    if (stacks->error)
        document->reading->profile->error = g_steal_pointer(&stacks->error);
}

/* How many of `unit` make a second; 0 if it is no unit of time. */
static double per_second(const char *unit)
{
    static const struct {
        const char *names[4];
        double count;
    } units[] = {{{"s", "sec", "second", "seconds"}, 1},
                 {{"ms", "msec", "millisecond", "milliseconds"}, 1e3},
                 {{"us", "µs", "microsecond", "microseconds"}, 1e6},
                 {{"ns", "nsec", "nanosecond", "nanoseconds"}, 1e9}};
    for (size_t u = 0; unit && u < G_N_ELEMENTS(units); u++)
        for (size_t n = 0; n < G_N_ELEMENTS(units[u].names); n++)
            if (g_ascii_strcasecmp(unit, units[u].names[n]) == 0)
                return units[u].count;
    return 0;
}

static bool holds_counts(const cv_column *column)
{
    for (uint32_t i = 0; i < column->length; i++)
        if (column->values[i] != floor(column->values[i]))
            return false;
    return true;
}

static void add_metric(cv_json_document *document, uint32_t index, const cv_id *frames)
{
    cv_profile *profile = document->reading->profile;
    const cv_metric *column = column_at(document->stacks, index);
    cv_json_cost kind = index < cv_json_length(document->costs)
                            ? g_array_index(document->costs, cv_json_cost, index)
                            : (cv_json_cost){0};
    const char *measure = kind.unit ? kind.unit : kind.description;
    bool in_samples = measure && g_ascii_strcasecmp(measure, "samples") == 0;
    double divisor = per_second(kind.unit);
    cv_text unit = cv_text_of(in_samples ? "samples" : divisor > 0 ? "seconds" : kind.unit);
    g_autoptr(GString) name = g_string_new(kind.description ? kind.description : column->name);
    /* Two costs with one description must not be added up. */
    cv_metric *metric = cv_profile_add_metric(profile, cv_text_of(name->str), unit);
    while (profile->metric_count == index && !profile->error) {
        g_string_append_printf(name, " %u", index + 1);
        metric = cv_profile_add_metric(profile, cv_text_of(name->str), unit);
    }
    metric->sampled = in_samples && holds_counts(&column->frame_self);
    metric->period = metric->sampled ? 1 : 0;
    for (cv_id n = 0; n < document->stacks->frame_count; n++) {
        double cost = cv_column_get(&column->frame_self, n);
        if (frames[n] == CV_NONE)
            continue;
        cv_profile_add_cost(profile, &metric->frame_self, frames[n], cost / MAX(1, divisor));
        cv_profile_add_cost(profile, &metric->frame_samples, frames[n], metric->sampled ? cost : 0);
    }
}

/* Returns each stack's frame in the profile, or CV_NONE if it names a function that is not there.
 */
static cv_id *add_stacks(cv_json_document *document)
{
    cv_profile *profile = document->reading->profile;
    const cv_profile *stacks = document->stacks;
    cv_id *frames = g_new0(cv_id, stacks->frame_count + 1);
    for (cv_id n = 0; n < stacks->frame_count; n++) {
        const cv_profile_frame *frame = &stacks->frames[n];
        cv_id parent = frame->parent == CV_NONE ? CV_NONE : frames[frame->parent];
        bool is_known = frame->location < profile->function_count &&
                        (frame->parent == CV_NONE || parent != CV_NONE);
        frames[n] = is_known ? cv_profile_add_frame(profile, CV_NONE, parent,
                                                    profile->functions[frame->location].location,
                                                    CV_UNKNOWN)
                             : CV_NONE;
    }
    return frames;
}

bool cv_json_read_events(cv_json_document *document, GError **error)
{
    cv_reading *reading = document->reading;
    if (!cv_json_add_functions(document, document->functions, error))
        return false;
    if (document->stacks->frame_count &&
        document->highest_index >= reading->profile->function_count) {
        g_autofree char *fault =
            g_strdup_printf("there is no function %" PRIu64
                            ", and every event that names an unlisted one is left out",
                            document->highest_index);
        cv_input_set_line_number(reading->input, document->highest_index_line);
        cv_reading_skip_line(reading, fault);
    }
    g_autofree cv_id *frames = add_stacks(document);
    uint32_t count = MAX(cv_json_length(document->costs), document->stacks->metric_count);
    for (uint32_t i = 0; i < count; i++)
        add_metric(document, i, frames);
    return true;
}
