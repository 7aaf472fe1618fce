/* The file that libcallviz-trace writes. callviz/trace_format.h describes it. */
#include "callviz/trace_format.h"
#include "modules.h"

#include <inttypes.h>

/* Self times are held back until a thread ends, as only their sums may be kept from going below
 * zero. */
typedef struct {
    cv_id id, entry;
    double self, total;
} traced_function;

typedef struct {
    cv_id stack; /* CV_NONE if it was folded */
    double self;
} traced_path;

typedef struct {
    cv_reading *reading;
    cv_profile *profile;
    cv_metric *metric;
    cv_trace_modules modules;
    double seconds_per_tick;
    cv_id thread;
    GArray *functions, *paths; /* this thread's */
    uint64_t mismatches, lost_calls;
} trace_reader;

static uint64_t take_count(cv_fields *record)
{
    uint64_t count = cv_take_number(record);
    return MIN(count, CV_UNKNOWN - 1);
}

static double take_seconds(const trace_reader *reader, cv_fields *record)
{
    uint64_t coded = cv_take_number(record);
    double ticks = (double)(coded >> 1);
    return (coded & 1 ? -ticks - 1 : ticks) * reader->seconds_per_tick;
}

static cv_trace_address take_address(cv_fields *record)
{
    uint64_t module = cv_take_number(record);
    return (cv_trace_address){module, cv_take_number(record)};
}

/* Where more was taken out for the tracer than there was, the estimate was too high. */
static double add_self(trace_reader *reader, cv_column *column, cv_id index, double seconds)
{
    reader->metric->overhead += MIN(seconds, 0);
    cv_profile_add_cost(reader->profile, column, index, MAX(seconds, 0));
    return MAX(seconds, 0);
}

static void finish_thread(trace_reader *reader)
{
    cv_metric *metric = reader->metric;
    for (guint i = 0; i < reader->paths->len; i++) {
        const traced_path *path = &g_array_index(reader->paths, traced_path, i);
        if (path->stack != CV_NONE)
            add_self(reader, &metric->frame_self, path->stack, path->self);
    }
    for (guint i = 0; i < reader->functions->len; i++) {
        const traced_function *function = &g_array_index(reader->functions, traced_function, i);
        if (function->entry == CV_NONE)
            continue;
        double self = add_self(reader, &metric->flat_self, function->entry, function->self);
        cv_profile_add_cost(reader->profile, &metric->flat_total, function->entry,
                            MAX(function->total, self));
    }
    g_array_set_size(reader->paths, 0);
    g_array_set_size(reader->functions, 0);
}

static bool read_process(trace_reader *reader, cv_fields *record)
{
    cv_take_number(record); /* the process id */
    uint64_t ticks = cv_take_number(record), nanoseconds = cv_take_number(record);
    reader->seconds_per_tick = ticks ? (double)nanoseconds / 1e9 / (double)ticks : 0;
    return ticks > 0;
}

static bool read_module(trace_reader *reader, cv_fields *record)
{
    cv_modules *table = reader->reading->modules;
    cv_loaded_module module = cv_take_module(record, table);
    g_array_append_val(reader->modules.list, module);
    if (module.is_executable)
        reader->profile->title = cv_modules_name(table, module.id);
    return true;
}

static bool read_thread(trace_reader *reader, cv_fields *record)
{
    finish_thread(reader);
    reader->thread = cv_take_thread(record, reader->profile);
    reader->metric->overhead += take_seconds(reader, record);
    reader->mismatches = cv_count_add(reader->mismatches, take_count(record));
    reader->lost_calls = cv_count_add(reader->lost_calls, take_count(record));
    return reader->seconds_per_tick > 0;
}

static bool read_function(trace_reader *reader, cv_fields *record)
{
    cv_trace_address start = take_address(record), site = take_address(record);
    traced_function function = {.entry = CV_NONE, .total = take_seconds(reader, record)};
    function.id = cv_trace_locate(&reader->modules, start, site);
    g_array_append_val(reader->functions, function);
    return function.id != CV_NONE && reader->thread != CV_NONE;
}

/* The node gets the count too, unless that would put it on another edge. */
static void count_folded_calls(trace_reader *reader, cv_id parent, cv_id target, uint64_t calls)
{
    cv_profile *profile = reader->profile;
    cv_profile_frame stack = profile->frames[target];
    cv_id caller = profile->frames[parent].location;
    if (stack.parent != CV_NONE && profile->frames[stack.parent].location == caller)
        cv_profile_add_frame(profile, reader->thread, stack.parent, stack.location, calls);
    else
        cv_profile_add_edge(profile, reader->thread, caller, stack.location, calls);
}

static bool read_path(trace_reader *reader, cv_fields *record)
{
    const traced_path *parent = cv_take_reference(record, reader->paths);
    const traced_function *function = cv_take_reference(record, reader->functions);
    uint64_t calls = take_count(record);
    traced_path path = {CV_NONE, take_seconds(reader, record)};
    traced_path *target = cv_take_reference(record, reader->paths);
    if (!function || record->overrun || (parent && parent->stack == CV_NONE))
        return false;
    if (!target) {
        path.stack = cv_profile_add_frame(reader->profile, reader->thread,
                                          parent ? parent->stack : CV_NONE, function->id, calls);
    } else if (parent && target->stack != CV_NONE &&
               reader->profile->frames[target->stack].location == function->id) {
        count_folded_calls(reader, parent->stack, target->stack, calls);
        target->self += path.self;
    } else {
        return false;
    }
    g_array_append_val(reader->paths, path);
    return true;
}

static bool read_edge(trace_reader *reader, cv_fields *record)
{
    const traced_function *caller = cv_take_reference(record, reader->functions);
    traced_function *callee = cv_take_reference(record, reader->functions);
    if (!callee)
        return false;
    uint64_t calls = take_count(record);
    callee->self += take_seconds(reader, record);
    double total = take_seconds(reader, record);
    callee->entry = cv_profile_add_flat(reader->profile, reader->thread, callee->id, calls);
    if (caller) {
        cv_id edge =
            cv_profile_add_edge(reader->profile, reader->thread, caller->id, callee->id, calls);
        cv_profile_add_cost(reader->profile, &reader->metric->edge_total, edge, MAX(total, 0));
    }
    reader->metric->totals = CV_TOTALS_GIVEN;
    return true;
}

/* False if the record makes no sense. */
static bool read_record(trace_reader *reader, uint64_t kind, cv_fields record)
{
    static bool (*const readers[])(trace_reader *, cv_fields *) = {
        [CV_TRACE_PROCESS] = read_process, [CV_TRACE_MODULE] = read_module,
        [CV_TRACE_THREAD] = read_thread,   [CV_TRACE_FUNCTION] = read_function,
        [CV_TRACE_PATH] = read_path,       [CV_TRACE_EDGE] = read_edge,
    };
    return kind >= G_N_ELEMENTS(readers) || (readers[kind](reader, &record) && !record.overrun);
}

static bool fail_damaged(const trace_reader *reader, uint64_t offset, GError **error)
{
    return cv_input_fail(reader->reading->input, error,
                         "the trace is damaged at byte %" PRIu64
                         "; copy it again as a binary file, or trace the program again",
                         offset);
}

static bool read_records(trace_reader *reader, uint64_t offset, GError **error)
{
    cv_input *input = reader->reading->input;
    while (cv_reading_ok(reader->reading)) {
        cv_record record;
        cv_record_state state = cv_peek_record(input, &record);
        if (state == CV_RECORD_CUT) {
            cv_reading_cut_short(reader->reading, "before the trace's last record");
            break;
        }
        if (state == CV_RECORD_DAMAGED ||
            (record.kind != CV_TRACE_END && !read_record(reader, record.kind, record.fields)))
            return fail_damaged(reader, offset, error);
        cv_input_skip(input, record.size);
        offset += record.size;
        if (record.kind == CV_TRACE_END)
            return cv_input_window(input, 1).length == 0 ||
                   cv_input_fail(input, error,
                                 "more follows the end of the trace, at byte %" PRIu64
                                 "; give each trace as a file of its own",
                                 offset);
    }
    return true;
}

static void warn(const trace_reader *reader)
{
    if (reader->mismatches)
        cv_profile_warn(reader->profile, "unbalanced-trace",
                        "%" PRIu64
                        " calls ended out of turn, so some calls and time may be charged "
                        "to the wrong caller; unless the program uses coroutines, build it with "
                        "-fno-inline and link it dynamically",
                        reader->mismatches);
    if (reader->lost_calls)
        cv_profile_warn(reader->profile, "unbalanced-trace",
                        "%" PRIu64 " calls could not be recorded, for lack of memory or because "
                        "they interrupted the tracer; install signal handlers with sigaction",
                        reader->lost_calls);
    if (reader->metric->totals == CV_TOTALS_GIVEN)
        cv_profile_warn(reader->profile, "too-many-paths",
                        "a thread had too many distinct call paths to keep: its counts and times "
                        "are exact, but it has no call tree, so filters can only estimate; trace "
                        "a shorter run to get one");
}

static bool read_body(cv_reading *reading, uint64_t offset, GError **error)
{
    cv_profile *profile = reading->profile;
    trace_reader reader = {
        .reading = reading,
        .profile = profile,
        .metric = cv_profile_add_metric(profile, cv_text_of("wall time"), cv_text_of("seconds")),
        .modules = {reading, g_array_new(false, false, sizeof(cv_loaded_module)), false, CV_NONE},
        .thread = CV_NONE,
        .functions = g_array_new(false, false, sizeof(traced_function)),
        .paths = g_array_new(false, false, sizeof(traced_path)),
    };
    bool ok =
        read_records(&reader, offset, error) && cv_trace_modules_check(&reader.modules, error);
    if (ok) {
        finish_thread(&reader);
        reader.metric->overhead = MAX(reader.metric->overhead, 0);
        warn(&reader);
    }
    if (ok && profile->frame_count == 0 && profile->flat_count == 0)
        ok = cv_input_fail(reading->input, error,
                           "the trace ends before its first call; trace the program again");
    g_array_free(reader.modules.list, true);
    g_array_free(reader.functions, true);
    g_array_free(reader.paths, true);
    return ok;
}

static cv_probe_result looks_like_trace(cv_text head)
{
    return cv_text_starts_with(head, CV_TRACE_MAGIC) ? CV_PROBE_YES : CV_PROBE_NO;
}

static bool read_trace(cv_reading *reading, GError **error)
{
    cv_text window = cv_input_window(reading->input, sizeof CV_TRACE_MAGIC + CV_MAX_NUMBER_BYTES);
    cv_fields header = {window, false};
    if (!cv_scan_literal(&header.rest, CV_TRACE_MAGIC)) {
        if (reading->options.symbols)
            return cv_trace_log_reader.read(reading, error);
        return cv_input_fail(reading->input, error,
                             "this is not a file from callviz's tracer; if it is a log of "
                             "addresses, name its executable before it");
    }
    uint64_t version = cv_take_number(&header);
    if (version > CV_TRACE_VERSION)
        return cv_input_fail(reading->input, error,
                             "the trace is in format version %" PRIu64
                             ", and this callviz reads up to version %d; use a newer callviz",
                             version, CV_TRACE_VERSION);
    if (version == 0)
        return cv_input_fail(reading->input, error,
                             "the trace has no valid version; trace the program again");
    size_t size = window.length - header.rest.length;
    cv_input_skip(reading->input, size);
    return read_body(reading, size, error);
}

const cv_reader cv_trace_reader = {
    .format = {.name = "trace", .verb = "traced", .counts_by_address = true},
    .probe = looks_like_trace,
    .read = read_trace};
