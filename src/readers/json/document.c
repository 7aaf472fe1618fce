/* The keys of both JSON formats. */
#include "readers/json/document.h"

/* Each is compared with all before it. */
#define MAX_WARNINGS 1000

/* clang-format off */
#define FIELD(type, member, shape) {#member, offsetof(type, member), &(shape), 0}
#define TOP(member, shape, dialect) {#member, offsetof(cv_json_document, member), &(shape), dialect}
#define OBJECT(record, table) {.type = CV_JSON_OBJECT, .size = sizeof(record), .fields = (table)}
#define LIST(item, most) \
    {.type = CV_JSON_LIST, .size = sizeof(GArray *), .element = &(item), .limit = (most)}
/* clang-format on */

static const cv_json_shape string = {.type = CV_JSON_STRING, .size = sizeof(char *)};
static const cv_json_shape number = {.type = CV_JSON_NUMBER, .size = sizeof(double)};
static const cv_json_shape cost = {.type = CV_JSON_COST, .size = sizeof(double)};
static const cv_json_shape count = {.type = CV_JSON_COUNT, .size = sizeof(uint64_t)};
static const cv_json_shape truth = {.type = CV_JSON_TRUTH, .size = sizeof(cv_json_truth)};
static const cv_json_shape costs = LIST(cost, CV_MAX_FRAMES);
static const cv_json_shape strings = LIST(string, CV_MAX_FUNCTIONS);
static const cv_json_shape counts = LIST(count, CV_MAX_FRAMES);

static const cv_json_field function_fields[] = {
    FIELD(cv_json_function, id, count),
    FIELD(cv_json_function, name, string),
    FIELD(cv_json_function, file, string),
    FIELD(cv_json_function, line, count),
    FIELD(cv_json_function, module, string),
    FIELD(cv_json_function, ordinal, count),
    FIELD(cv_json_function, self, cost),
    FIELD(cv_json_function, total, cost),
    FIELD(cv_json_function, estimated, truth),
    FIELD(cv_json_function, samples, cost),
    FIELD(cv_json_function, calls, count),
    FIELD(cv_json_function, cycle, count),
    FIELD(cv_json_function, outermost, cost),
    FIELD(cv_json_function, entry, truth),
    FIELD(cv_json_function, pinned, truth),
    FIELD(cv_json_function, process, string),
    FIELD(cv_json_function, kernel, truth),
    FIELD(cv_json_function, one_line, truth),
    FIELD(cv_json_function, group, truth),
    FIELD(cv_json_function, uncertain, truth),
    {0},
};
static const cv_json_shape function = OBJECT(cv_json_function, function_fields);
static const cv_json_shape functions = LIST(function, CV_MAX_FUNCTIONS);

static const cv_json_field call_fields[] = {
    FIELD(cv_json_call, caller, count),
    FIELD(cv_json_call, callee, count),
    FIELD(cv_json_call, count, count),
    FIELD(cv_json_call, total, cost),
    FIELD(cv_json_call, indirect, truth),
    FIELD(cv_json_call, inlined, truth),
    {0},
};
static const cv_json_shape call = OBJECT(cv_json_call, call_fields);
static const cv_json_shape calls = LIST(call, CV_MAX_EDGES);

static const cv_json_field line_fields[] = {
    FIELD(cv_json_line, function, count), FIELD(cv_json_line, file, string),
    FIELD(cv_json_line, line, count),     FIELD(cv_json_line, self, cost),
    FIELD(cv_json_line, total, cost),     {0},
};
static const cv_json_shape line = OBJECT(cv_json_line, line_fields);
static const cv_json_shape lines = LIST(line, CV_MAX_EDGES);

static const cv_json_field line_call_fields[] = {
    FIELD(cv_json_line_call, from, count),
    FIELD(cv_json_line_call, callee, count),
    FIELD(cv_json_line_call, count, count),
    FIELD(cv_json_line_call, total, cost),
    {0},
};
static const cv_json_shape line_call = OBJECT(cv_json_line_call, line_call_fields);
static const cv_json_shape line_calls = LIST(line_call, CV_MAX_EDGES);

static const cv_json_field cycle_fields[] = {
    FIELD(cv_json_cycle, id, count),
    FIELD(cv_json_cycle, total, cost),
    {0},
};
static const cv_json_shape cycle = OBJECT(cv_json_cycle, cycle_fields);
static const cv_json_shape cycles = LIST(cycle, CV_MAX_FUNCTIONS);

static const cv_json_field frame_fields[] = {
    FIELD(cv_json_frame, parent, count),   FIELD(cv_json_frame, function, count),
    FIELD(cv_json_frame, self, cost),      FIELD(cv_json_frame, samples, cost),
    FIELD(cv_json_frame, calls, count),    FIELD(cv_json_frame, total, cost),
    FIELD(cv_json_frame, indirect, truth), {0},
};
static const cv_json_shape frame = OBJECT(cv_json_frame, frame_fields);
static const cv_json_shape tree = LIST(frame, CV_MAX_FRAMES);

static const cv_json_field warning_fields[] = {
    FIELD(cv_json_warning, code, string),
    FIELD(cv_json_warning, message, string),
    FIELD(cv_json_warning, derived, truth),
    {0},
};
static const cv_json_shape warning = OBJECT(cv_json_warning, warning_fields);
static const cv_json_shape warnings = LIST(warning, MAX_WARNINGS);

static const cv_json_field run_fields[] = {
    FIELD(cv_json_run, status, number),        FIELD(cv_json_run, wall_seconds, cost),
    FIELD(cv_json_run, user_seconds, cost),    FIELD(cv_json_run, system_seconds, cost),
    FIELD(cv_json_run, peak_rss_bytes, count), {0},
};
static const cv_json_shape run = OBJECT(cv_json_run, run_fields);

static const cv_json_field thread_fields[] = {
    FIELD(cv_json_thread, name, string),
    FIELD(cv_json_thread, id, count),
    {0},
};
static const cv_json_shape thread = OBJECT(cv_json_thread, thread_fields);
static const cv_json_shape threads = LIST(thread, CV_MAX_FUNCTIONS);

static const cv_json_field metric_fields[] = {
    FIELD(cv_json_metric, name, string),        FIELD(cv_json_metric, unit, string),
    FIELD(cv_json_metric, totals_from, string), FIELD(cv_json_metric, estimated, truth),
    FIELD(cv_json_metric, sampled, truth),      FIELD(cv_json_metric, had_negatives, truth),
    FIELD(cv_json_metric, period, cost),        FIELD(cv_json_metric, omitted, cost),
    FIELD(cv_json_metric, overhead, cost),      FIELD(cv_json_metric, row_self, costs),
    FIELD(cv_json_metric, row_samples, costs),  FIELD(cv_json_metric, row_total, costs),
    FIELD(cv_json_metric, edge_total, costs),   FIELD(cv_json_metric, node_self, costs),
    FIELD(cv_json_metric, node_samples, costs), {0},
};
static const cv_json_shape metric = OBJECT(cv_json_metric, metric_fields);
static const cv_json_shape metrics = LIST(metric, CV_MAX_METRICS);

static const cv_json_field facts_fields[] = {
    FIELD(cv_json_facts, threads, threads),
    FIELD(cv_json_facts, functions, functions),
    FIELD(cv_json_facts, row_thread, counts),
    FIELD(cv_json_facts, row_function, counts),
    FIELD(cv_json_facts, row_calls, counts),
    FIELD(cv_json_facts, edge_thread, counts),
    FIELD(cv_json_facts, edge_caller, counts),
    FIELD(cv_json_facts, edge_callee, counts),
    FIELD(cv_json_facts, edge_count, counts),
    FIELD(cv_json_facts, node_thread, counts),
    FIELD(cv_json_facts, node_parent, counts),
    FIELD(cv_json_facts, node_function, counts),
    FIELD(cv_json_facts, node_calls, counts),
    FIELD(cv_json_facts, metrics, metrics),
    {"row_location", offsetof(cv_json_facts, row_function), &counts, 0},
    {"node_location", offsetof(cv_json_facts, node_function), &counts, 0},
    FIELD(cv_json_facts, files, strings),
    FIELD(cv_json_facts, location_function, counts),
    FIELD(cv_json_facts, location_file, counts),
    FIELD(cv_json_facts, location_line, counts),
    FIELD(cv_json_facts, location_inlined_into, counts),
    FIELD(cv_json_facts, location_listed, counts),
    FIELD(cv_json_facts, by_line, truth),
    FIELD(cv_json_facts, knows_inlining, truth),
    FIELD(cv_json_facts, listed_calls, count),
    FIELD(cv_json_facts, run, run),
    {0},
};
static const cv_json_shape facts = OBJECT(cv_json_facts, facts_fields);
static const cv_json_shape runs = LIST(facts, CV_MAX_RUNS);

static const cv_json_field cost_kind_fields[] = {
    FIELD(cv_json_cost, description, string),
    FIELD(cv_json_cost, unit, string),
    {0},
};
static const cv_json_shape cost_kind = OBJECT(cv_json_cost, cost_kind_fields);
static const cv_json_shape cost_kinds = LIST(cost_kind, CV_MAX_METRICS);

static const cv_json_shape callchain = LIST(count, CV_MAX_DEPTH);
static const cv_json_shape amounts = LIST(number, CV_MAX_METRICS);
static const cv_json_field event_fields[] = {
    FIELD(cv_json_event, callchain, callchain),
    FIELD(cv_json_event, cost, amounts),
    {0},
};
static const cv_json_shape event = OBJECT(cv_json_event, event_fields);
static const cv_json_shape events = {.type = CV_JSON_LIST,
                                     .size = sizeof(GArray *),
                                     .element = &event,
                                     .limit = 1,
                                     .take = cv_json_take_event};

static const cv_json_field document_fields[] = {
    TOP(functions, functions, 0),
    TOP(callviz, number, CV_JSON_SAVED),
    TOP(format, string, CV_JSON_SAVED),
    TOP(title, string, CV_JSON_SAVED),
    TOP(metric, string, CV_JSON_SAVED),
    TOP(unit, string, CV_JSON_SAVED),
    TOP(total, cost, CV_JSON_SAVED),
    TOP(omitted, cost, CV_JSON_SAVED),
    TOP(overhead, cost, CV_JSON_SAVED),
    TOP(samples, cost, CV_JSON_SAVED),
    TOP(period, cost, CV_JSON_SAVED),
    TOP(totals, string, CV_JSON_SAVED),
    TOP(totals_from, string, CV_JSON_SAVED),
    TOP(unwound, truth, CV_JSON_SAVED),
    TOP(filtered, truth, CV_JSON_SAVED),
    TOP(trimmed, truth, CV_JSON_SAVED),
    TOP(unrooted, cost, CV_JSON_SAVED),
    TOP(uncalled, cost, CV_JSON_SAVED),
    TOP(cycles, cycles, CV_JSON_SAVED),
    TOP(warnings, warnings, CV_JSON_SAVED),
    TOP(run, run, CV_JSON_SAVED),
    TOP(calls, calls, CV_JSON_SAVED),
    TOP(tree, tree, CV_JSON_SAVED),
    TOP(lines, lines, CV_JSON_SAVED),
    TOP(line_calls, line_calls, CV_JSON_SAVED),
    TOP(facts, facts, CV_JSON_SAVED),
    TOP(locations, facts, CV_JSON_SAVED),
    TOP(runs, runs, CV_JSON_SAVED),
    TOP(version, number, CV_JSON_EVENTS),
    TOP(costs, cost_kinds, CV_JSON_EVENTS),
    TOP(events, events, CV_JSON_EVENTS),
    {0},
};
const cv_json_shape cv_json_document_shape = OBJECT(cv_json_document, document_fields);
