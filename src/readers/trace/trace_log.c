/* Logs from home-made -finstrument-functions hooks: replays their entries and exits as a tree. */
#include "log_events.h"
#include "log_line.h"
#include "modules.h"

#include <inttypes.h>

/* Frames are known by their depth, from 1, with 0 for none. */
typedef struct {
    const cv_log_event *entry;
    cv_id stack, function;
    uint32_t same_function, same_caller; /* the nearest such frames below */
    /* An inlined function is given its host's return address, so a run of frames with one caller
     * is taken to be one frame of the machine's. Its first knows its last, and all the first. */
    uint32_t host, last_guest;
} frame;

typedef struct {
    const cv_log *log;
    cv_profile *profile;
    cv_metric *metric;
    cv_id *functions, *holders;        /* the profile's function for each address, or CV_NONE */
    uint32_t *by_function, *by_caller; /* the innermost frame for a function, and for an address */
    GArray *stack;
    bool repairing;
    uint64_t missing_exits, stray_exits;
} replay;

static frame *frame_at(const replay *r, uint32_t depth)
{
    return &g_array_index(r->stack, frame, depth - 1);
}

static void push(replay *r, const cv_log_event *entry)
{
    uint32_t depth = r->stack->len + 1;
    const frame *below = depth > 1 ? frame_at(r, depth - 1) : NULL;
    frame added = {.entry = entry, .function = r->functions[entry->function], .host = depth};
    added.stack = cv_profile_add_frame(r->profile, CV_NONE, below ? below->stack : CV_NONE,
                                       added.function, 1);
    added.same_function = r->by_function[added.function];
    r->by_function[added.function] = depth;
    if (entry->caller != CV_NONE) {
        added.same_caller = r->by_caller[entry->caller];
        r->by_caller[entry->caller] = depth;
        if (below && below->entry->caller == entry->caller && below->function != added.function)
            added.host = below->host;
    }
    g_array_append_val(r->stack, added);
    frame_at(r, added.host)->last_guest = depth;
    if (!r->log->has_times)
        cv_profile_add_cost(r->profile, &r->metric->frame_self, added.stack, 1);
}

static void pop(replay *r)
{
    const frame *top = frame_at(r, r->stack->len);
    r->by_function[top->function] = top->same_function;
    if (top->entry->caller != CV_NONE)
        r->by_caller[top->entry->caller] = top->same_caller;
    frame_at(r, top->host)->last_guest = r->stack->len - 1;
    g_array_set_size(r->stack, r->stack->len - 1);
}

static void drop_above(replay *r, uint32_t depth)
{
    for (; r->stack->len > depth; r->missing_exits++)
        pop(r);
}

/* The call's return address shows which function made it, and so which calls must have ended. */
static void drop_ended_calls(replay *r, const cv_log_event *entry)
{
    if (entry->caller == CV_NONE)
        return;
    cv_id function = r->functions[entry->function], holder = r->holders[entry->caller];
    uint32_t same_site = r->by_caller[entry->caller];
    bool repeats = same_site && frame_at(r, same_site)->function == function;
    if (same_site && same_site == r->stack->len && !repeats && r->log->has_exits)
        return; /* inlined */
    uint32_t holder_depth = holder == CV_NONE ? 0 : r->by_function[holder];
    if (holder_depth)
        drop_above(r, frame_at(r, frame_at(r, holder_depth)->host)->last_guest);
    else if (repeats && (same_site == 1 || !r->log->has_exits))
        drop_above(r, same_site - 1); /* such as main, where the log of another run begins */
}

static void leave(replay *r, const cv_log_event *exit)
{
    cv_id function = r->functions[exit->function];
    uint32_t depth = r->by_function[function];
    /* After a jump out of recursion, the return address tells which of the calls this is. */
    uint32_t same_site = r->repairing && exit->caller != CV_NONE ? r->by_caller[exit->caller] : 0;
    if (same_site && frame_at(r, same_site)->function == function)
        depth = same_site;
    r->stray_exits += depth == 0;
    if (depth) {
        drop_above(r, depth);
        pop(r);
    }
}

static bool is_call(const replay *r, const cv_log_event *event)
{
    return r->functions[event->function] != CV_NONE;
}

static void replay_events(replay *r)
{
    double unit = r->log->seconds_per_unit > 0 ? r->log->seconds_per_unit : 1;
    for (guint i = 0; i < r->log->events->len && !r->profile->error; i++) {
        const cv_log_event *event = &g_array_index(r->log->events, cv_log_event, i);
        if (r->log->has_times && r->stack->len > 0)
            cv_profile_add_cost(r->profile, &r->metric->frame_self,
                                frame_at(r, r->stack->len)->stack, event->elapsed * unit);
        if (!is_call(r, event))
            continue;
        if (event->is_exit) {
            leave(r, event);
        } else {
            if (r->repairing)
                drop_ended_calls(r, event);
            push(r, event);
        }
    }
}

/* With neither exits nor callers, nothing shows who called whom. */
static void count_events(replay *r)
{
    for (guint i = 0; i < r->log->events->len; i++) {
        const cv_log_event *event = &g_array_index(r->log->events, cv_log_event, i);
        if (is_call(r, event) && !event->is_exit) {
            cv_id row = cv_profile_add_flat(r->profile, CV_NONE, r->functions[event->function], 1);
            cv_profile_add_cost(r->profile, &r->metric->flat_self, row, 1);
        }
    }
    cv_profile_warn(r->profile, "unbalanced-trace",
                    "the log has no exits and no callers, so it only shows how often each function "
                    "was called; log from __cyg_profile_func_exit too");
}

/* Return addresses can mislead, so they are left alone where the exits tell the whole story. */
static bool is_balanced(const replay *r)
{
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(cv_id));
    for (guint i = 0; i < r->log->events->len; i++) {
        const cv_log_event *event = &g_array_index(r->log->events, cv_log_event, i);
        if (!is_call(r, event))
            continue;
        if (!event->is_exit)
            g_array_append_val(open, event->function);
        else if (open->len > 0 && g_array_index(open, cv_id, open->len - 1) == event->function)
            g_array_set_size(open, open->len - 1);
        else
            return false;
    }
    return open->len == 0;
}

static void warn_of_imbalance(const replay *r)
{
    if (!r->log->has_exits)
        cv_profile_warn(r->profile, "unbalanced-trace",
                        "the log has no exits, so a call that comes from a library, as from qsort, "
                        "may be charged to the wrong caller; log from __cyg_profile_func_exit too");
    else if (r->missing_exits + r->stack->len > 0)
        cv_profile_warn(r->profile, "unbalanced-trace",
                        "%" PRIu64
                        " calls have no exit in the log (%u were running at its end), as "
                        "after exit, longjmp or a crash; callviz run follows all of those",
                        r->missing_exits + r->stack->len, r->stack->len);
    if (r->stray_exits > 0)
        cv_profile_warn(r->profile, "unbalanced-trace",
                        "%" PRIu64 " exits in the log match no call, and were ignored; give each "
                        "thread and process a log of its own, or use callviz run",
                        r->stray_exits);
}

/* Text that only looked like an event, after the program's own output, is left without one. */
static void name_functions(replay *r, cv_modules *modules)
{
    cv_id module = cv_modules_add_given(modules);
    const cv_log_address *addresses = (const void *)r->log->addresses->data;
    guint count = r->log->addresses->len;
    g_autoptr(GHashTable) by_symbol = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < count; i++) {
        r->functions[i] = CV_NONE;
        if (addresses[i].function && addresses[i].is_mentioned) {
            r->functions[i] = cv_modules_locate_function(modules, module, addresses[i].function);
            g_hash_table_insert(by_symbol, (void *)addresses[i].function, &r->functions[i]);
        } else if (addresses[i].is_function) {
            r->functions[i] = cv_trace_locate_unnamed(r->profile, NULL, addresses[i].value);
        }
    }
    for (guint i = 0; i < count; i++) {
        const cv_id *holder = g_hash_table_lookup(by_symbol, addresses[i].holder);
        r->holders[i] = holder ? *holder : CV_NONE;
    }
}

static cv_metric *add_metric(cv_profile *profile, const cv_log *log)
{
    if (!log->has_times)
        return cv_profile_add_metric(profile, cv_text_of("calls"), cv_text_of("calls"));
    if (log->seconds_per_unit > 0)
        return cv_profile_add_metric(profile, cv_text_of("wall time"), cv_text_of("seconds"));
    return cv_profile_add_metric(profile, cv_text_of("time"), cv_text_of("ticks"));
}

static void build_profile(cv_reading *reading, const cv_log *log)
{
    guint count = log->addresses->len;
    g_autofree cv_id *functions = g_new(cv_id, count), *holders = g_new(cv_id, count);
    g_autofree uint32_t *by_function = g_new0(uint32_t, count);
    g_autofree uint32_t *by_caller = g_new0(uint32_t, count);
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(frame));
    replay r = {.log = log,
                .profile = reading->profile,
                .metric = add_metric(reading->profile, log),
                .functions = functions,
                .holders = holders,
                .by_function = by_function,
                .by_caller = by_caller,
                .stack = stack};
    name_functions(&r, reading->modules);
    if (!log->has_exits && !log->has_callers) {
        count_events(&r);
        return;
    }
    r.repairing = !is_balanced(&r);
    replay_events(&r);
    warn_of_imbalance(&r);
}

static bool read_log(cv_reading *reading, GError **error)
{
    cv_log log;
    bool ok = cv_log_read(&log, reading, error);
    if (ok)
        build_profile(reading, &log);
    cv_log_finish(&log);
    if (ok && reading->profile->frame_count == 0 && reading->profile->flat_count == 0)
        return cv_input_fail(
            reading->input, error,
            "the log has exits but no calls; log from __cyg_profile_func_enter too");
    return ok;
}

static cv_probe_result looks_like_log(cv_text head)
{
    enum { CONVINCING = 3 };
    int events = 0, others = 0;
    cv_log_line line;
    for (cv_text text; events < CONVINCING && cv_scan_line(&head, &text);) {
        if (cv_log_line_parse(text, &line) == CV_LOG_EVENT && !line.after_output)
            events++;
        else
            others += text.length > 0;
    }
    if (events == 0)
        return CV_PROBE_NO;
    return events == CONVINCING || others == 0 ? CV_PROBE_YES : CV_PROBE_MAYBE;
}

const cv_reader cv_trace_log_reader = {.format.name = "trace-log",
                                       .probe = looks_like_log,
                                       .read = read_log,
                                       .needs_executable = true};
