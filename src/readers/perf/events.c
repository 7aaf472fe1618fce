#include "readers/perf/events.h"

#include "readers/reader.h"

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

cv_metric *cv_perf_events_metric(cv_perf_events *events, cv_profile *profile, cv_text name,
                                 uint64_t period)
{
    cv_perf_event *event = find_event(events, profile, name, period);
    event->period_varies |= period != event->period;
    return event->metric;
}

static void to_seconds(cv_column *column)
{
    for (uint32_t i = 0; i < column->length; i++)
        column->values[i] /= NANOSECONDS;
}

/* "cycles:u" for "cpu_atom/cycles/u" or "cpu_atom/cycles:u/", for g_free. NULL unless the event is
 * that of one kind of core. A raw number may mean something else on another kind. */
static char *name_on_any_core(const char *name)
{
    const char *open = strchr(name, '/'), *close = strrchr(name, '/');
    bool is_core = g_str_has_prefix(name, "cpu_") || g_str_has_prefix(name, "armv") ||
                   g_str_has_prefix(name, "apple_");
    if (!is_core || close - open < 2 || strstr(open, "event=") || strstr(open, "config="))
        return NULL;
    return g_strdup_printf("%.*s%s%s", (int)(close - open - 1), open + 1, close[1] ? ":" : "",
                           close + 1);
}

static void add_metric_to(cv_profile *profile, cv_metric *sum, const cv_metric *part)
{
    cv_profile_add_column(profile, &sum->flat_self, &part->flat_self, 1);
    cv_profile_add_column(profile, &sum->flat_samples, &part->flat_samples, 1);
    cv_profile_add_column(profile, &sum->frame_self, &part->frame_self, 1);
    cv_profile_add_column(profile, &sum->frame_samples, &part->frame_samples, 1);
    sum->period = sum->period == part->period ? sum->period : 0;
}

void cv_perf_add_up_cores(cv_profile *profile)
{
    g_autoptr(GPtrArray) sums = g_ptr_array_new();
    for (cv_id i = 0, count = profile->metric_count; i < count; i++) {
        const cv_metric *part = profile->metrics[i];
        g_autofree char *name = name_on_any_core(part->name);
        cv_id known = profile->metric_count;
        if (!name || known == CV_MAX_METRICS)
            continue;
        cv_metric *sum = cv_profile_add_metric(profile, cv_text_of(name), cv_text_of(part->unit));
        if (profile->metric_count > known) {
            g_ptr_array_add(sums, sum);
            sum->sampled = part->sampled;
            sum->period = part->period;
        }
        if (g_ptr_array_find(sums, sum, NULL))
            add_metric_to(profile, sum, part);
    }
}

static double sum_of(const cv_column *column)
{
    double sum = 0;
    for (uint32_t i = 0; i < column->length; i++)
        sum += column->values[i];
    return sum;
}

static void choose_default(cv_profile *profile, cv_id first_sum)
{
    double most = 0;
    for (cv_id i = 0; i < profile->metric_count; i++) {
        const cv_metric *metric = profile->metrics[i];
        double samples = sum_of(&metric->flat_samples) + sum_of(&metric->frame_samples);
        /* A sum stands in for its parts, even if only one kind of core ran. */
        if (samples > most ||
            (samples == most && i >= first_sum && profile->default_metric < first_sum)) {
            profile->default_metric = i;
            most = samples;
        }
    }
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
        g_free(event->name);
    }
    events->count = 0;
    cv_id first_sum = profile->metric_count;
    cv_perf_add_up_cores(profile);
    choose_default(profile, first_sum);
}
