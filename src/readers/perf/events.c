#include "readers/perf/events.h"

#include "callviz/input.h"

#define NANOSECONDS 1e9

/* By a part of the name, which may also have a PMU and modifiers: "cpu_core/cycles/u". */
static const char *unit_of(cv_text name)
{
    static const struct {
        const char *part, *unit;
    } units[] = {
        {"cpu-clock", "seconds"}, {"task-clock", "seconds"}, {"misses", "misses"},
        {"cycles", "cycles"},     {"branch", "branches"},    {"instructions", "instructions"},
        {"faults", "faults"},     {"switches", "switches"},  {"references", "references"},
        {"loads", "loads"},       {"stores", "stores"},      {"migrations", "migrations"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (cv_text_find(name, units[i].part))
            return units[i].unit;
    return "events";
}

static cv_perf_event *find_event(cv_perf_events *events, cv_profile *profile, cv_text name,
                                 uint64_t period)
{
    bool has_period = period != CV_UNKNOWN;
    for (uint32_t i = 0; i < events->count; i++)
        if (events->list[i].has_period == has_period && cv_text_is(name, events->list[i].name))
            return &events->list[i];
    cv_text unit = cv_text_of(has_period ? unit_of(name) : "samples");
    cv_metric *metric = cv_profile_add_metric(profile, name, unit);
    /* Names that differ only in invalid bytes share a metric, as do all past the limit. */
    for (uint32_t i = 0; i < events->count; i++)
        if (events->list[i].metric == metric)
            return &events->list[i];
    cv_perf_event *event = &events->list[events->count++];
    *event = (cv_perf_event){.name = g_strndup(name.length ? name.start : "", name.length),
                             .metric = metric,
                             .has_period = has_period,
                             .period = period};
    return event;
}

cv_metric *cv_perf_events_count(cv_perf_events *events, cv_profile *profile, cv_text name,
                                uint64_t period)
{
    cv_perf_event *event = find_event(events, profile, name, period);
    event->samples++;
    event->period_varies |= period != event->period;
    return event->metric;
}

static void to_seconds(cv_column *column)
{
    for (uint32_t i = 0; i < column->length; i++)
        column->values[i] /= NANOSECONDS;
}

void cv_perf_events_close(cv_perf_events *events, cv_profile *profile)
{
    for (uint32_t i = 0; i < events->count; i++) {
        cv_perf_event *event = &events->list[i];
        cv_metric *metric = event->metric;
        metric->sampled = true;
        if (!event->period_varies)
            metric->period = event->has_period ? (double)event->period : 1;
        if (strcmp(metric->unit, "seconds") == 0) {
            metric->period /= NANOSECONDS;
            to_seconds(&metric->frame_self);
            to_seconds(&metric->flat_self);
        }
        if (event->samples > events->list[profile->default_metric].samples)
            profile->default_metric = i;
        g_free(event->name);
    }
    events->count = 0;
}
