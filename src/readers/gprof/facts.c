/* From a report's symbols and arcs to the profile's functions, flat entries and edges. */
#include "readers/gprof/report.h"

#include <math.h>
#include <stdlib.h>

/* gprof prints costs and percentages to two decimals. */
static const double ROUNDING = 0.005;

typedef struct {
    cv_gprof_place place;
    cv_id symbol;
    bool called;
} source_line;

typedef struct {
    cv_gprof_report *report;
    cv_profile *profile;
    cv_id *locations;             /* by symbol; CV_NONE for the profiler's own */
    const cv_gprof_arc *next_arc; /* in the arcs by callee */
    bool edges_are_new; /* no two symbols are one function, and the profile had no edges */
} conversion;

/* Adds a function that is none of those added for this report before. */
static cv_id add_distinct(conversion *from, cv_gprof_place place)
{
    /* AIX and ppc64 put a dot before every function's symbol. */
    cv_text name = cv_text_after(place.name, cv_text_starts_with(place.name, "._Z"));
    return cv_locate(from->profile, &(cv_frame_text){.file = place.file,
                                                     .name = name,
                                                     .first_line = place.line,
                                                     .distinct = true});
}

static int compare_lines(const void *left, const void *right)
{
    const source_line *a = left, *b = right;
    size_t a_length = a->place.name.length, b_length = b->place.name.length;
    if (a_length != b_length)
        return a_length < b_length ? -1 : 1;
    int order = memcmp(a->place.name.start, b->place.name.start, a_length);
    if (order)
        return order;
    if (a->place.address != b->place.address)
        return a->place.address < b->place.address ? -1 : 1;
    return a->symbol < b->symbol ? -1 : 1;
}

/* Calls arrive at a function's first line, so a further line with calls starts a namesake. Files
 * alone cannot tell, as inlined code brings in lines of other files. */
static bool continues_function(const source_line *first, const source_line *line)
{
    return cv_text_equals(first->place.name, line->place.name) &&
           (!line->called ||
            (!first->called && cv_text_equals(first->place.file, line->place.file)));
}

static void merge_lines(conversion *from, GArray *all)
{
    g_array_sort(all, compare_lines);
    const source_line *lines = (const source_line *)(void *)all->data;
    for (guint start = 0, end; start < all->len; start = end) {
        const source_line *first = &lines[start];
        for (end = start + 1; end < all->len && continues_function(first, &lines[end]); end++)
            if (lines[end].called)
                first = &lines[end];
        cv_gprof_place place = first->place;
        place.line = first->called ? place.line : 0;
        cv_id whole = add_distinct(from, place),
              function = from->profile->locations[whole].function;
        for (guint i = start; i < end; i++)
            from->locations[lines[i].symbol] = cv_profile_add_location(
                from->profile, function, cv_profile_intern(from->profile, lines[i].place.file),
                lines[i].place.line, CV_NONE);
    }
}

static bool has_calls(const cv_gprof_symbol *symbol)
{
    return symbol->calls != CV_UNKNOWN && symbol->calls > 0;
}

static void add_functions(conversion *from)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(source_line));
    for (cv_id id = 0; id < from->report->symbol_count; id++) {
        const cv_gprof_symbol *symbol = &from->report->symbols[id];
        cv_gprof_place place = cv_gprof_parse_label(symbol->label);
        from->edges_are_new &= !place.is_line;
        if (cv_gprof_is_overhead(symbol)) {
            from->locations[id] = CV_NONE;
        } else if (!place.is_line) {
            place.file = place.file.length ? place.file : cv_text_of(symbol->file);
            from->locations[id] = add_distinct(from, place);
        } else {
            source_line line = {place, id, has_calls(symbol)};
            g_array_append_val(lines, line);
        }
    }
    merge_lines(from, lines);
}

/* The granularity line gives the period only to a few digits, so it can confirm a usual clock rate
 * but not reveal another. */
static double infer_period(const cv_gprof_heading *heading)
{
    static const double rates[] = {100, 1000, 128, 60, 1024, 250, 10000};
    if (heading->sample_share <= 0 || heading->total <= 0)
        return 0;
    double low = (heading->sample_share - ROUNDING / 100) * (heading->total - ROUNDING);
    double high = (heading->sample_share + ROUNDING / 100) * (heading->total + ROUNDING);
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++)
        if (low <= 1 / rates[i] && 1 / rates[i] <= high)
            return 1 / rates[i];
    return 0;
}

static double find_period(const cv_gprof_report *report)
{
    if (report->flat_heading.period > 0)
        return report->flat_heading.period;
    double period = infer_period(&report->graph_heading);
    return period > 0 ? period : infer_period(&report->flat_heading);
}

static cv_metric *add_metric(const cv_gprof_report *report, cv_profile *profile, double period)
{
    const char *unit = report->flat_heading.unit;
    if (!unit[0])
        unit = report->graph_heading.scale > 0 ? "cycles" : "seconds";
    const char *name = strcmp(unit, "seconds") == 0 ? "cpu time" : unit;
    uint32_t known = profile->metric_count;
    cv_metric *metric = cv_profile_add_metric(profile, cv_text_of(name), cv_text_of(unit));
    bool first = profile->metric_count > known;
    metric->sampled = period > 0 && (first || metric->sampled);
    metric->period = first || metric->period == period ? period : 0;
    return metric;
}

/* The last place of the percentages, as a share. BSD's layout has one decimal. */
static double percent_step(const cv_gprof_report *report)
{
    for (cv_id id = 0; id < report->symbol_count; id++)
        if (fmod(round(100 * report->symbols[id].percent), 10) != 0)
            return 1e-4;
    return 1e-3;
}

static bool are_whole_samples(const cv_gprof_report *report, double count, double step)
{
    for (cv_id id = 0; id < report->symbol_count; id++) {
        double samples = count * report->symbols[id].percent / 100;
        if (fabs(samples - round(samples)) > count * step * 0.501)
            return false;
    }
    return true;
}

/* The last cumulative figure is rounded too. Of the counts of samples that it allows, this takes
 * the nearest that gives every row a whole number. */
static double whole_of_flat_profile(const cv_gprof_report *report, double period)
{
    double stated = report->flat_cumulative, step = percent_step(report);
    if (report->unlisted_flat_cost > 0)
        return stated * (1 + report->unlisted_flat_cost / report->flat_cost);
    double middle = round(stated / period), reach = MIN(ROUNDING / period, 1 / step);
    for (int away = 0; away <= reach && report->symbol_count <= 1 / step; away++)
        for (int side = -1; side <= 1; side += 2) {
            double count = middle + side * away;
            if (count > 0 && are_whole_samples(report, count, step))
                return count * period;
        }
    return stated;
}

/* The whole that the flat profile's percentages are of; 0 if its costs need no sharpening. */
static double whole_to_sharpen(const cv_gprof_report *report, double period)
{
    const cv_gprof_heading *graph = &report->graph_heading;
    /* With a fast clock, a short run's costs all print as 0.00 or so. */
    if (period > 0 && period < 2 * ROUNDING) {
        double whole = graph->sample_share > 0 && graph->total < graph->sample_share * 100
                           ? period / graph->sample_share
                           : graph->total;
        /* The graph may be missing, or leave out the profiler's own time. */
        bool fits = whole > 0 && whole > report->flat_cumulative - 2 * ROUNDING;
        return fits ? whole : whole_of_flat_profile(report, period);
    }
    /* Small functions and lines often share a sample, and the rounding of many halves adds up. */
    bool misses = fabs(report->flat_cost - report->flat_cumulative) > ROUNDING;
    return period > 0 && misses && report->unlisted_flat_cost == 0 ? report->flat_cumulative : 0;
}

/* Takes further digits from the percentages, where those are the finer figure. */
static void sharpen_costs(cv_gprof_report *report, double period)
{
    double whole = whole_to_sharpen(report, period);
    double slack = whole > 0 ? whole * percent_step(report) / 2 : ROUNDING;
    for (cv_id id = 0; slack < ROUNDING && id < report->symbol_count; id++) {
        cv_gprof_symbol *symbol = &report->symbols[id];
        double sharp = whole * symbol->percent / 100, gap = fabs(sharp - symbol->self);
        /* A wider gap is no rounding: gprof -E reduces the costs in entries only. */
        if (symbol->has_flat_row && gap > slack && gap < 2 * ROUNDING)
            symbol->self = CLAMP(sharp, symbol->self - ROUNDING, symbol->self + ROUNDING);
    }
}

/* Without an entry or a flat row, the cost follows from the callers' shares. Scaling up a small
 * share would magnify its rounding, so that is left as a lower bound. */
static double self_cost(const cv_gprof_symbol *symbol)
{
    if (symbol->has_self || !has_calls(symbol) || symbol->charged_calls >= symbol->calls ||
        symbol->charged_calls <= symbol->calls / 4)
        return symbol->self;
    return symbol->self * (double)symbol->calls / (double)symbol->charged_calls;
}

/* For g_free. Each callee's arcs stand together, the last one read first. */
static cv_gprof_arc *sort_arcs_by_callee(const cv_gprof_report *report)
{
    g_autofree uint32_t *ends = g_new(uint32_t, report->symbol_count);
    uint32_t end = 0;
    for (cv_id id = 0; id < report->symbol_count; id++)
        ends[id] = end += report->symbols[id].arc_count;
    cv_gprof_arc *sorted = g_new0(cv_gprof_arc, report->arc_count + 1);
    for (cv_id a = 0; a < report->arc_count; a++)
        sorted[--ends[report->arcs[a].callee]] = report->arcs[a];
    return sorted;
}

/* Returns the calls that the arcs bring, recursive ones apart. `seen` is scratch, by symbol. */
static uint64_t add_edges_into(conversion *from, cv_id callee, cv_id *seen, uint64_t *recursive)
{
    const cv_gprof_report *report = from->report;
    uint64_t calls = CV_UNKNOWN;
    for (uint32_t i = 0; i < report->symbols[callee].arc_count; i++) {
        const cv_gprof_arc *arc = from->next_arc++;
        if (seen[arc->caller] == callee + 1 || from->locations[arc->caller] == CV_NONE)
            continue;
        seen[arc->caller] = callee + 1;
        cv_profile_edge edge = {CV_NONE, from->locations[arc->caller], from->locations[callee],
                                arc->count};
        if (from->edges_are_new)
            cv_profile_add_new_edge(from->profile, edge);
        else
            cv_profile_add_edge(from->profile, edge.thread, edge.caller, edge.callee, edge.count);
        if (arc->caller == callee)
            *recursive = arc->count;
        else
            calls = cv_count_add(calls, arc->count);
    }
    return calls;
}

static cv_id add_entry_and_edges(conversion *from, cv_id id, cv_id *seen)
{
    const cv_gprof_symbol *symbol = &from->report->symbols[id];
    uint64_t recursive = CV_UNKNOWN, calls = add_edges_into(from, id, seen, &recursive);
    if (has_calls(symbol) && (calls == CV_UNKNOWN || calls < symbol->calls))
        calls = symbol->calls;
    return cv_profile_add_flat(from->profile, CV_NONE, from->locations[id],
                               cv_count_add(calls, recursive));
}

/* The toolchain's start-up code is not compiled with -pg, runs once and does next to nothing. What
 * it seems to do is the work of the symbols after it, which gprof skipped. */
static bool has_neighbours_cost(const cv_gprof_symbol *symbol, cv_text name)
{
    static const char *const idle[] = {
        "frame_dummy",
        "register_tm_clones",
        "deregister_tm_clones",
        "register_frame_ctor",
        "__gcc_register_frame",
        "__gcc_deregister_frame",
        "__do_global_ctors",
        "__do_global_dtors",
        "__do_global_ctors_aux",
        "__do_global_dtors_aux",
        "__gmon_start__",
        "call_gmon_start",
        "_dl_relocate_static_pie",
        "_pei386_runtime_relocator",
    };
    if (cv_text_starts_with(name, "_GLOBAL__sub_I_"))
        return has_calls(symbol) && symbol->calls > 1;
    /* With calls, these are a Mach-O program's own init and fini. */
    if (cv_text_is(name, "_init") || cv_text_is(name, "_fini"))
        return !has_calls(symbol);
    for (size_t i = 0; i < G_N_ELEMENTS(idle); i++)
        if (name.start[0] == idle[i][0] && cv_text_is(name, idle[i]))
            return true;
    return false;
}

static void warn_if_misattributed(const conversion *from, const cv_gprof_symbol *symbol,
                                  cv_id location)
{
    /* A simulator counts every call, so it sees the one real call at start-up. */
    bool simulated = from->report->graph_heading.scale > 0 && symbol->calls == 1;
    bool busy = (symbol->self > 0 || has_calls(symbol)) && !simulated;
    const char *name = cv_function_at(from->profile, location)->name;
    if (busy && has_neighbours_cost(symbol, cv_text_of(name + (name[0] == '.'))))
        cv_profile_warn(from->profile, "misattributed",
                        "%s has the time or calls of code that gprof skipped, such as optimised "
                        "clones (f.isra.0), PLT stubs or MinGW's static functions; read gmon.out "
                        "itself, with `callviz PROGRAM gmon.out`",
                        name);
}

/* The graph's total holds the part of the overhead that has entries. */
static double omitted_cost(const cv_gprof_report *report, double listed, double overhead,
                           double overhead_in_graph, double rounding)
{
    double gap = report->unlisted_flat_cost;
    if (report->graph_heading.total > 0)
        gap = report->graph_heading.total - listed - overhead_in_graph;
    else if (report->flat_heading.total > 0)
        gap = report->flat_heading.total - listed - overhead;
    return gap > rounding ? gap : 0;
}

void cv_gprof_add_facts(cv_gprof_report *report, cv_reading *reading)
{
    cv_profile *profile = reading->profile;
    g_autofree cv_id *locations = g_new0(cv_id, report->symbol_count);
    g_autofree cv_id *seen = g_new0(cv_id, report->symbol_count);
    g_autofree cv_gprof_arc *arcs = sort_arcs_by_callee(report);
    g_clear_pointer(&report->arcs, g_free);
    conversion from = {report, profile, locations, arcs, profile->edge_count == 0};

    double period = find_period(report);
    cv_metric *metric = add_metric(report, profile, period);
    sharpen_costs(report, period);
    cv_profile_restart_ordinals(profile);
    cv_profile_expect(profile, report->symbol_count, report->arc_count);
    add_functions(&from);

    double listed = 0, overhead = 0, overhead_in_graph = 0, rounding = ROUNDING;
    for (cv_id id = 0; id < report->symbol_count && cv_reading_ok(reading); id++) {
        double self = self_cost(&report->symbols[id]);
        if (locations[id] == CV_NONE) {
            overhead += self;
            overhead_in_graph += report->symbols[id].has_entry ? self : 0;
            rounding += report->symbols[id].has_entry ? ROUNDING : 0;
            continue;
        }
        cv_id entry = add_entry_and_edges(&from, id, seen);
        warn_if_misattributed(&from, &report->symbols[id], locations[id]);
        if (self <= 0)
            continue;
        /* Fractions of a sample carry over, so that the counts add up. */
        double samples = period > 0 ? round((listed + self) / period) - round(listed / period) : 0;
        listed += self;
        rounding += ROUNDING;
        cv_profile_add_cost(profile, &metric->flat_self, entry, self);
        if (period > 0)
            cv_profile_add_cost(profile, &metric->flat_samples, entry, samples);
    }
    metric->overhead += overhead;
    metric->omitted += omitted_cost(report, listed, overhead, overhead_in_graph, rounding * 1.001);
}
