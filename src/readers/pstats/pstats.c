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
    /* If so, a key has the line that was running. These are the lowest, by file and name. */
    GHashTable *lowest_lines;
    double whole, largest_total;
    bool negative_times, shared_by_calls, threads_mixed;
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

static bool take_key(pstats_parser *parser, cv_marshal_value key, cv_frame_text *frame,
                     double *number)
{
    cv_marshal_value file, line, name;
    if (!take(parser, &key, CV_MARSHAL_STRING, &file) ||
        !take(parser, &key, CV_MARSHAL_NUMBER, &line))
        return false;
    if (!cv_marshal_next(parser->marshal, &key, &name) ||
        (name.kind != CV_MARSHAL_STRING && name.kind != CV_MARSHAL_CODE)) {
        cv_marshal_fail(parser->marshal, key.offset, "a function has no name");
        return false;
    }
    /* `python -m profile` names its outermost call by the whole compiled script. */
    *frame = (cv_frame_text){.file = file.text,
                             .name = name.kind == CV_MARSHAL_CODE ? cv_text_of("<code object>")
                                                                  : name.text,
                             .first_line = line.count < UINT32_MAX ? (uint32_t)line.count : 0};
    *number = line.number;
    return true;
}

/* The lowest line that the frame's function has had so far, this one included. */
static uint32_t note_line(pstats_parser *parser, const cv_frame_text *frame)
{
    char *key =
        g_strdup_printf("%p %p", (const void *)cv_profile_intern(parser->profile, frame->file),
                        (const void *)cv_profile_intern(parser->profile, frame->name));
    uint32_t lowest = GPOINTER_TO_UINT(g_hash_table_lookup(parser->lowest_lines, key));
    if (!lowest || (frame->first_line && frame->first_line < lowest))
        lowest = frame->first_line;
    g_hash_table_insert(parser->lowest_lines, key, GUINT_TO_POINTER(lowest));
    return lowest;
}

static bool locate(pstats_parser *parser, cv_marshal_value key, cv_id *location)
{
    cv_frame_text frame;
    double line;
    if (!take_key(parser, key, &frame, &line))
        return false;
    if (parser->sampled) {
        frame.line = frame.first_line;
        line = frame.first_line = note_line(parser, &frame);
    }
    cv_text module = module_of(frame.file);
    /* It runs before a thread's own profiler can start, so only one for all threads sees it. */
    parser->threads_mixed |=
        cv_text_is(frame.name, "_bootstrap_inner") && cv_text_is(module, "threading");
    GString *label = g_string_truncate(parser->name, 0);
    g_string_append_len(label, module.start, (gssize)module.length);
    g_string_append_printf(label, ":%.0f:", line);
    g_string_append_len(label, frame.name.start, (gssize)frame.name.length);
    frame.name = (cv_text){label->str, label->len};
    *location = cv_locate(parser->profile, &frame);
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
    /* The call was entered from this caller, but another thread's return was taken for its own. */
    parser->threads_mixed |= call->calls == 0;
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
            parser->shared_by_calls |= share > 0 && share < 1;
        }
        cv_id edge = cv_profile_add_edge(parser->profile, CV_NONE, call.caller, callee, call.calls);
        cv_profile_add_cost(parser->profile, &parser->metric->edge_total, edge, call.total);
    }
}

/* A function's lines may be on the stack together, so their totals cannot be added up. Its callers'
 * counts are of samples, which gives measured edges. */
static void add_sampled_line(pstats_parser *parser, cv_id location, uint64_t samples, double own,
                             double period)
{
    cv_profile *profile = parser->profile;
    cv_id entry = cv_profile_add_flat(profile, CV_NONE, location, CV_UNKNOWN);
    cv_profile_add_cost(profile, &parser->metric->flat_self, entry, own);
    if (samples != CV_UNKNOWN)
        cv_profile_add_cost(profile, &parser->metric->flat_samples, entry, (double)samples);
    for (guint i = 0; i < parser->incoming->len; i++) {
        incoming_call call = g_array_index(parser->incoming, incoming_call, i);
        cv_id edge = cv_profile_add_edge(profile, CV_NONE, call.caller,
                                         cv_function_at(profile, location)->location, CV_UNKNOWN);
        if (call.calls != CV_UNKNOWN)
            cv_profile_add_cost(profile, &parser->metric->edge_total, edge,
                                (double)call.calls * period);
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
    if (parser->sampled) {
        add_sampled_line(parser, location, outermost, own, calls ? total / (double)calls : 0);
        return true;
    }
    cv_profile *profile = parser->profile;
    parser->whole += own;
    /* strip_dirs() adds up the nested imports of all files that are called __init__.py. */
    if (!g_str_has_suffix(cv_function_at(profile, location)->name, ":<module>"))
        parser->largest_total = MAX(parser->largest_total, total);
    cv_id row = cv_profile_add_flat(profile, CV_NONE, location, calls);
    cv_profile_add_cost(profile, &parser->metric->flat_self, row, own);
    cv_profile_add_cost(profile, &parser->metric->flat_total, row, total);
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

/* Its faults are left for the reading proper to find. */
static void note_all_lines(pstats_parser parser)
{
    g_auto(cv_marshal) marshal;
    cv_marshal_init(&marshal, parser.marshal->bytes);
    parser.marshal = &marshal;
    cv_marshal_value root, key, figures;
    cv_frame_text frame;
    double line;
    if (!cv_marshal_root(&marshal, &root))
        return;
    while (cv_marshal_next(&marshal, &root, &key) && cv_marshal_next(&marshal, &root, &figures))
        if (!is_sampling_mark(&marshal, key) && take_key(&parser, key, &frame, &line))
            note_line(&parser, &frame);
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
    bool overruns = !parser->marshal->cut && parser->largest_total > 1.01 * parser->whole + 1e-3;
    if (!parser->sampled && (parser->threads_mixed || overruns))
        cv_profile_warn(parser->profile, "inconsistent-input",
                        "the statistics mix the calls of several threads, as cProfile's do from "
                        "Python 3.12 on, so callers and times may be wrong; profile one thread "
                        "alone, or sample with py-spy");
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
    g_autoptr(GHashTable) lowest_lines =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cv_profile *profile = reading->profile;
    pstats_parser parser = {
        .marshal = &marshal,
        .profile = profile,
        .metric = cv_profile_add_metric(profile, cv_text_of("wall time"), cv_text_of("seconds")),
        .name = name,
        .incoming = incoming,
        .sampled = has_sampling_mark(bytes),
        .lowest_lines = lowest_lines,
    };
    parser.metric->totals = parser.sampled ? CV_TOTALS_FROM_EDGES : CV_TOTALS_GIVEN;
    parser.metric->sampled = parser.sampled;
    if (parser.sampled)
        note_all_lines(parser);
    add_entries(&parser);

    if (!cv_reading_ok(reading))
        return true;
    if (marshal.fault)
        return cv_input_fail(reading->input, error,
                             "at byte %zu, %s; save the profile again with python -m cProfile -o",
                             marshal.fault_offset, marshal.fault);
    if (profile->flat_count == 0 && marshal.cut)
        return cv_input_fail(reading->input, error,
                             "the input ends inside its first function; copy it again");
    if (profile->flat_count == 0)
        return cv_input_fail_as_empty(
            reading->input, error,
            "the statistics are empty; enable the profiler before the code runs");
    if (marshal.cut)
        cv_reading_cut_short(reading, "inside the table of functions");
    warn(&parser);
    return true;
}

const cv_reader cv_pstats_reader = {
    .format.name = "pstats", .probe = looks_like_pstats, .read = read_pstats};
