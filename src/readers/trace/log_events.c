#include "log_events.h"

#include "log_line.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    cv_log *log;
    cv_reading *reading;
    cv_index index;
    cv_log_line previous; /* the last that was certainly an event */
    cv_log_time first_time, last_time;
    double smallest_step, span;
    uint64_t backward_steps;
} log_scanner;

static cv_log_address *address_at(const cv_log *log, cv_id id)
{
    return &g_array_index(log->addresses, cv_log_address, id);
}

static cv_id add_address(log_scanner *scanner, uint64_t value)
{
    GArray *addresses = scanner->log->addresses;
    cv_index_search search = cv_index_start(&scanner->index, cv_hash_numbers(value, 0));
    for (cv_id id; (id = cv_index_next(&scanner->index, &search)) != CV_NONE;)
        if (address_at(scanner->log, id)->value == value)
            return id;
    cv_index_insert(&scanner->index, &search, addresses->len);
    g_array_append_vals(addresses, &(cv_log_address){.value = value}, 1);
    return addresses->len - 1;
}

static double advance_clock(log_scanner *scanner, const cv_log_time *time)
{
    cv_log_time last = scanner->last_time.length ? scanner->last_time : *time;
    if (!scanner->first_time.length)
        scanner->first_time = *time;
    scanner->last_time = *time;
    double wholes = time->whole >= last.whole ? (double)(time->whole - last.whole)
                                              : -(double)(last.whole - time->whole);
    double step = wholes + (time->fraction - last.fraction);
    scanner->backward_steps += step < 0;
    if (step <= 0)
        return 0;
    scanner->smallest_step = MIN(scanner->smallest_step, step);
    scanner->span += step;
    return step;
}

static bool has_fields_of(const cv_log_line *line, const cv_log_line *other)
{
    return !line->caller == !other->caller && !line->time.length == !other->time.length;
}

static bool has_fewer_digits(uint64_t address, uint64_t other)
{
    return address < other / 8;
}

/* Whether a last line with no line end is as long as its like. */
static bool looks_complete(const log_scanner *scanner, const cv_log_line *line)
{
    const cv_log_line *previous = &scanner->previous;
    return !cv_input_was_cut(scanner->reading->input) && has_fields_of(line, previous) &&
           line->time.length >= previous->time.length &&
           !has_fewer_digits(line->function, previous->function) &&
           !has_fewer_digits(line->caller, MIN(line->function, previous->caller));
}

static void add_event(log_scanner *scanner, const cv_log_line *line)
{
    cv_log *log = scanner->log;
    cv_log_event event = {
        .function = add_address(scanner, line->function),
        .caller = line->caller ? add_address(scanner, line->caller) : CV_NONE,
        .elapsed = line->time.length ? advance_clock(scanner, &line->time) : 0,
        .is_exit = line->is_exit,
    };
    g_array_append_val(log->events, event);
    address_at(log, event.function)->is_mentioned = true;
    if (line->after_output)
        return;
    scanner->previous = *line;
    address_at(log, event.function)->is_function = true;
    if (event.caller != CV_NONE)
        address_at(log, event.caller)->is_caller = true;
    log->has_exits |= event.is_exit;
    log->has_callers |= event.caller != CV_NONE;
}

static void read_line(log_scanner *scanner, cv_text text)
{
    cv_log_line line;
    cv_log_line_kind kind = cv_log_line_parse(text, &line);
    if (kind == CV_LOG_OUTPUT)
        return;
    bool has_model = scanner->previous.function != 0;
    if (cv_input_line_is_unfinished(scanner->reading->input) &&
        (kind == CV_LOG_BROKEN || (has_model && !looks_complete(scanner, &line))))
        cv_reading_cut_short(scanner->reading, "inside a line");
    else if (kind == CV_LOG_BROKEN)
        cv_reading_skip_line(scanner->reading,
                             "it starts like a call, but does not go on like one");
    else if (!line.after_output || !has_model || has_fields_of(&line, &scanner->previous))
        add_event(scanner, &line);
}

/* Times show their unit by being a date. A count of nanoseconds since the machine started can look
 * like milliseconds or microseconds since 1970, but is whole, and never moves by so few. */
static double infer_unit(const log_scanner *scanner)
{
    const double year_2000 = 946684800, year_2100 = 4102444800;
    static const double units[] = {1, 1e-3, 1e-6, 1e-9};
    bool is_whole = !scanner->first_time.has_fraction;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        double date = (double)scanner->first_time.whole * units[i];
        bool may_be_nanoseconds = is_whole && (i == 1 || i == 2) && scanner->smallest_step >= 20;
        if (date >= year_2000 && date < year_2100 && !may_be_nanoseconds)
            return units[i];
    }
    return is_whole ? 0 : 1;
}

static void settle_times(const log_scanner *scanner)
{
    cv_log *log = scanner->log;
    cv_profile *profile = scanner->reading->profile;
    log->has_times = scanner->span > 0 && log->has_exits;
    log->seconds_per_unit = infer_unit(scanner);
    if (scanner->first_time.length && scanner->span == 0)
        cv_profile_warn(profile, "coarse-times",
                        "all the log's times are the same, so functions are weighed by their "
                        "calls; log a finer clock, such as clock_gettime's");
    if (log->has_times && log->seconds_per_unit == 1 && scanner->smallest_step >= 1 &&
        scanner->span < 30)
        cv_profile_warn(profile, "coarse-times",
                        "the log's times are whole seconds and span only %.0f, so they say little; "
                        "log a finer clock, such as clock_gettime's",
                        scanner->span);
    if (scanner->backward_steps)
        cv_profile_warn(profile, "unbalanced-trace",
                        "the log's time goes backwards %" PRIu64 " times, so costs may be wrong; "
                        "give each thread its own log, and pad fractions with zeros",
                        scanner->backward_steps);
}

bool cv_log_read(cv_log *log, cv_reading *reading, GError **error)
{
    *log = (cv_log){.events = g_array_new(false, false, sizeof(cv_log_event)),
                    .addresses = g_array_new(false, false, sizeof(cv_log_address))};
    log_scanner scanner = {.log = log, .reading = reading, .smallest_step = INFINITY};
    for (cv_text text;
         log->events->len < CV_MAX_LOG_EVENTS && cv_reading_next_line(reading, &text);)
        read_line(&scanner, text);
    cv_index_finish(&scanner.index);
    if (log->events->len == CV_MAX_LOG_EVENTS)
        return cv_input_fail(reading->input, error,
                             "the log reaches the limit of %d events; use callviz run, whose "
                             "trace does not grow with the calls",
                             CV_MAX_LOG_EVENTS);
    /* What is left to say is about the whole log. */
    cv_input_set_line_number(reading->input, 0);
    if (scanner.previous.function == 0)
        return cv_input_fail(reading->input, error,
                             "no calls found; a trace log has lines like \"e 0x401136\" and "
                             "\"x 0x401136\"");
    settle_times(&scanner);
    return cv_log_addresses_resolve(reading, address_at(log, 0), log->addresses->len, error);
}

void cv_log_finish(cv_log *log)
{
    g_array_free(log->events, true);
    g_array_free(log->addresses, true);
}
