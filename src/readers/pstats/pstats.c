/* Python's saved statistics, a marshalled dictionary:
 *     (file, line, name): (outermost calls, calls, own time, total time, callers)
 * `callers` has the same keys. cProfile gives each (calls, outermost calls, own time, total time),
 * and the profile module gives only the calls. */
#include "readers/pstats/marshal.h"
#include "readers/reader.h"

#include <math.h>

typedef struct {
    cv_id caller;
    uint64_t calls;
    double total; /* NAN where the file has none */
} incoming_call;

typedef struct {
    cv_marshal *marshal;
    cv_profile *profile;
    cv_metric *metric;
    GString *name;
    GArray *incoming; /* of incoming_call, for the current entry */
    bool sampled;     /* what stand in the place of calls are counts of samples */
    bool negative_times, shared_by_calls;
} pstats_parser;

/* Only the start of the first key is looked at, since it may go on to hold a whole script. */
static cv_probe_result looks_like_pstats(cv_text head)
{
    if (!cv_scan_literal(&head, "{") && !cv_scan_literal(&head, "\xFB"))
        return CV_PROBE_NO;
    g_auto(cv_marshal) marshal;
    cv_marshal_init(&marshal, head);
    cv_marshal_value key, file;
    bool fits = cv_marshal_root(&marshal, &key) && key.kind == CV_MARSHAL_SEQUENCE &&
                key.left <= 3 && cv_marshal_next(&marshal, &key, &file) &&
                file.kind == CV_MARSHAL_STRING;
    return fits || cv_text_is(head, "0") ? CV_PROBE_YES : CV_PROBE_NO;
}

static bool take(pstats_parser *parser, cv_marshal_value *container, cv_marshal_kind kind,
                 cv_marshal_value *item)
{
    return (cv_marshal_next(parser->marshal, container, item) && item->kind == kind) ||
           cv_marshal_fail(parser->marshal, container->offset,
                           "this is not the layout of Python's statistics");
}

static bool take_count(pstats_parser *parser, cv_marshal_value *container, uint64_t *count)
{
    cv_marshal_value item;
    if (!take(parser, container, CV_MARSHAL_NUMBER, &item))
        return false;
    *count = item.count;
    return true;
}

static bool take_time(pstats_parser *parser, cv_marshal_value *container, double *time)
{
    cv_marshal_value item;
    if (!take(parser, container, CV_MARSHAL_NUMBER, &item))
        return false;
    *time = MAX(item.number, 0);
    /* Timers' rounding alone gives times a hair below zero. */
    parser->negative_times |= item.number < -1e-9;
    return isfinite(item.number) ||
           cv_marshal_fail(parser->marshal, item.offset, "a time is not a finite number");
}

/* The file's name without its folder and extension. */
static cv_text module_of(cv_text file)
{
    size_t start = file.length;
    while (start && file.start[start - 1] != '/' && file.start[start - 1] != '\\')
        start--;
    cv_text base = cv_text_after(file, start);
    const char *dot = memrchr(base.start, '.', base.length);
    return dot && dot > base.start ? cv_text_between(base.start, dot) : base;
}

static bool locate(pstats_parser *parser, cv_marshal_value key, cv_id *location)
{
    cv_marshal_value file, line, name;
    if (!take(parser, &key, CV_MARSHAL_STRING, &file) ||
        !take(parser, &key, CV_MARSHAL_NUMBER, &line))
        return false;
    if (!cv_marshal_next(parser->marshal, &key, &name) ||
        (name.kind != CV_MARSHAL_STRING && name.kind != CV_MARSHAL_CODE))
        return cv_marshal_fail(parser->marshal, key.offset, "a function has no name");
    /* `python -m profile` names its outermost call by the whole compiled script. */
    if (name.kind == CV_MARSHAL_CODE)
        name.text = cv_text_of("<code object>");
    cv_text module = module_of(file.text);
    GString *label = g_string_truncate(parser->name, 0);
    g_string_append_len(label, module.start, (gssize)module.length);
    g_string_append_printf(label, ":%.0f:", line.number);
    g_string_append_len(label, name.text.start, (gssize)name.text.length);
    *location = cv_locate(
        parser->profile,
        &(cv_frame_text){.file = file.text,
                         .name = {label->str, label->len},
                         .first_line = line.count < UINT32_MAX ? (uint32_t)line.count : 0});
    return !parser->profile->error;
}

/* Python 2.5 merged two files by joining their tuples, so there may be several groups of four. */
static bool take_measured_call(pstats_parser *parser, cv_marshal_value figures, incoming_call *call)
{
    call->total = 0;
    do {
        uint64_t calls, outermost;
        double own, total;
        if (!take_count(parser, &figures, &calls) || !take_count(parser, &figures, &outermost) ||
            !take_time(parser, &figures, &own) || !take_time(parser, &figures, &total))
            return false;
        call->calls = cv_count_add(call->calls, calls);
        call->total += total;
    } while (figures.left);
    return true;
}

static bool take_callers(pstats_parser *parser, cv_marshal_value callers)
{
    g_array_set_size(parser->incoming, 0);
    for (cv_marshal_value key, figures; cv_marshal_next(parser->marshal, &callers, &key);) {
        incoming_call call = {.calls = CV_UNKNOWN, .total = NAN};
        if (!locate(parser, key, &call.caller))
            return false;
        if (!cv_marshal_next(parser->marshal, &callers, &figures))
            return cv_marshal_fail(parser->marshal, callers.offset, "a caller has no figures");
        if (figures.kind == CV_MARSHAL_NUMBER)
            call.calls = figures.count;
        else if (!take_measured_call(parser, figures, &call))
            return false;
        /* The profile module's own frame is never timed, and would stand as a root of no cost. */
        if (strcmp(cv_function_at(parser->profile, call.caller)->name, "profile:0:profiler") != 0)
            g_array_append_val(parser->incoming, call);
    }
    return !parser->marshal->fault;
}

/* A call with no time of its own gets its share of the callee's total, by count. */
static void add_edges(pstats_parser *parser, cv_id callee, double callee_total)
{
    const incoming_call *calls = (const incoming_call *)parser->incoming->data;
    double outside_calls = 0;
    for (size_t i = 0; i < parser->incoming->len; i++)
        if (calls[i].caller != callee && calls[i].calls != CV_UNKNOWN)
            outside_calls += (double)calls[i].calls;
    for (size_t i = 0; i < parser->incoming->len; i++) {
        incoming_call call = calls[i];
        if (isnan(call.total)) {
            bool counts = call.caller != callee && call.calls != CV_UNKNOWN && call.calls > 0;
            double share = counts ? (double)call.calls / outside_calls : 0;
            call.total = share * callee_total;
            parser->shared_by_calls |= share > 0 && share < 1 && !parser->sampled;
        }
        cv_id edge = cv_profile_add_edge(parser->profile, CV_NONE, call.caller, callee,
                                         parser->sampled ? CV_UNKNOWN : call.calls);
        cv_profile_add_cost(parser->profile, &parser->metric->edge_total, edge, call.total);
    }
}

static bool add_entry(pstats_parser *parser, cv_marshal_value key, cv_marshal_value figures)
{
    cv_id location;
    uint64_t outermost, calls;
    double own, total;
    cv_marshal_value callers;
    if (!locate(parser, key, &location) || !take_count(parser, &figures, &outermost) ||
        !take_count(parser, &figures, &calls) || !take_time(parser, &figures, &own) ||
        !take_time(parser, &figures, &total) ||
        !take(parser, &figures, CV_MARSHAL_DICTIONARY, &callers) || !take_callers(parser, callers))
        return false;
    cv_profile *profile = parser->profile;
    cv_id row =
        cv_profile_add_flat(profile, CV_NONE, location, parser->sampled ? CV_UNKNOWN : calls);
    cv_profile_add_cost(profile, &parser->metric->flat_self, row, own);
    cv_profile_add_cost(profile, &parser->metric->flat_total, row, total);
    if (parser->sampled && outermost != CV_UNKNOWN)
        cv_profile_add_cost(profile, &parser->metric->flat_samples, row, (double)outermost);
    add_edges(parser, location, total);
    return true;
}

/* Python's sampling profiler adds this key, after all the functions. */
static bool is_sampling_mark(cv_marshal *marshal, cv_marshal_value key)
{
    cv_marshal_value word;
    return key.left == 1 && cv_marshal_next(marshal, &key, &word) &&
           cv_text_is(word.text, "__sampled__");
}

static bool has_sampling_mark(cv_text bytes)
{
    g_auto(cv_marshal) marshal;
    cv_marshal_init(&marshal, bytes);
    cv_marshal_value root, item;
    if (!cv_text_find(bytes, "__sampled__") || !cv_marshal_root(&marshal, &root))
        return false;
    while (cv_marshal_next(&marshal, &root, &item))
        if (is_sampling_mark(&marshal, item))
            return true;
    return false;
}

static void add_entries(pstats_parser *parser)
{
    cv_marshal *marshal = parser->marshal;
    cv_marshal_value root, key, figures;
    if (!cv_marshal_root(marshal, &root) || root.kind != CV_MARSHAL_DICTIONARY) {
        cv_marshal_fail(marshal, 0, "this is not a marshalled dictionary");
        return;
    }
    while (cv_marshal_next(marshal, &root, &key)) {
        if (!cv_marshal_next(marshal, &root, &figures))
            cv_marshal_fail(marshal, root.offset, "a function has no figures");
        else if (!is_sampling_mark(marshal, key) && !add_entry(parser, key, figures))
            return;
    }
    if (root.offset < marshal->bytes.length)
        cv_marshal_fail(marshal, root.offset, "more data follows the statistics");
}

static void warn(const pstats_parser *parser)
{
    if (parser->negative_times)
        cv_profile_warn(parser->profile, "negative-times",
                        "some times are negative, and were taken as zero; calibrate the profiler "
                        "with a smaller bias, or record with cProfile");
    if (parser->shared_by_calls)
        cv_profile_warn(parser->profile, "estimated-edges",
                        "the file times functions but not their callers, so edges share each total "
                        "by call count; record with cProfile to measure them");
}

static bool read_pstats(cv_reading *reading, GError **error)
{
    cv_text bytes;
    if (!cv_input_read_all(reading->input, &bytes, error))
        return false;
    g_auto(cv_marshal) marshal;
    cv_marshal_init(&marshal, bytes);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GArray) incoming = g_array_new(false, false, sizeof(incoming_call));
    cv_profile *profile = reading->profile;
    pstats_parser parser = {
        .marshal = &marshal,
        .profile = profile,
        .metric = cv_profile_add_metric(profile, cv_text_of("wall time"), cv_text_of("seconds")),
        .name = name,
        .incoming = incoming,
        .sampled = has_sampling_mark(bytes),
    };
    parser.metric->totals = CV_TOTALS_GIVEN;
    parser.metric->sampled = parser.sampled;
    add_entries(&parser);

    if (!cv_reading_ok(reading))
        return true;
    if (marshal.fault)
        return cv_input_fail(reading->input, error,
                             "at byte %zu, %s; save the profile again with python -m cProfile -o",
                             marshal.fault_offset, marshal.fault);
    if (profile->flat_count == 0)
        return cv_input_fail(reading->input, error, "%s",
                             marshal.cut ? "the input ends inside its first function; copy it again"
                                         : "the statistics are empty; enable the profiler before "
                                           "the code runs");
    if (marshal.cut)
        cv_reading_cut_short(reading, "inside the table of functions");
    warn(&parser);
    return true;
}

const cv_reader cv_pstats_reader = {
    .format.name = "pstats", .probe = looks_like_pstats, .read = read_pstats};
