/* Cost lines, and the calls that some of them belong to. */
#include "readers/callgrind/callgrind.h"

#include "readers/frames.h"

/* A number, which "+", "-" or "*" makes relative to the line before. */
typedef struct {
    char sign; /* 0 for none */
    uint64_t number;
} field;

/* It relies on the NUL that follows every line. */
static inline bool scan_field(cv_text *text, field *found)
{
    const char *at = text->start, *end = at + text->length;
    *found = (field){0};
    if (*at == '+' || *at == '-' || *at == '*')
        found->sign = *at++;
    if (found->sign != '*') {
        const char *digits = at;
        for (; cv_is_digit(*at) && at - digits < 18; at++)
            found->number = found->number * 10 + (uint64_t)(*at - '0');
        if (G_UNLIKELY(at == digits || *at > ' ')) {
            cv_text rest = cv_text_between(digits, end);
            /* Cachegrind may write zero as a dot. */
            if (!cv_cg_scan_number(&rest, &found->number) && !cv_scan_literal(&rest, "."))
                return false;
            at = rest.start;
        }
    }
    if (at != end && *at != ' ' && *at != '\t')
        return false;
    while (*at == ' ' || *at == '\t')
        at++;
    *text = cv_text_between(at, end);
    return true;
}

static inline bool scan_positions(const cv_cg_reader *reader, cv_text *text, uint64_t *positions)
{
    for (unsigned i = 0; i < reader->part.position_count; i++) {
        field found;
        if (!scan_field(text, &found))
            return false;
        uint64_t base = found.sign ? reader->positions[i] : 0;
        positions[i] = found.sign == '-' ? base - found.number : base + found.number;
    }
    return true;
}

/* The format has no signed costs. Xdebug writes them where memory was freed, and some converters
 * compress costs as they do positions. */
static double signed_cost(cv_cg_reader *reader, field found, unsigned event)
{
    double previous = reader->costs[event];
    double change = found.sign == '-' ? -(double)found.number : (double)found.number;
    if (reader->dialect != CV_CG_XDEBUG && previous + change >= 0 &&
        (found.sign != '-' || reader->has_relative_costs)) {
        reader->has_relative_costs = true;
        return previous + change;
    }
    reader->part.metrics[event]->had_negatives |= change < 0;
    return MAX(change, 0);
}

static bool scan_costs(cv_cg_reader *reader, cv_text text)
{
    unsigned i = 0;
    for (field found; i < reader->part.event_count && text.length; i++) {
        if (!scan_field(&text, &found))
            return false;
        reader->costs[i] = found.sign ? signed_cost(reader, found, i) : (double)found.number;
    }
    for (; i < reader->part.event_count; i++)
        reader->costs[i] = 0;
    return text.length == 0;
}

static uint32_t line_among(const cv_cg_reader *reader, const uint64_t *positions)
{
    const cv_cg_part *part = &reader->part;
    uint64_t line = part->line_position < part->position_count ? positions[part->line_position] : 0;
    return line <= INT32_MAX ? (uint32_t)line : 0;
}

static void add_edge(cv_cg_reader *reader, cv_id caller, cv_id callee, uint64_t count)
{
    cv_profile *profile = reader->reading->profile;
    cv_id edge = cv_profile_add_edge(profile, reader->part.thread, caller, callee, count);
    for (unsigned i = 0; i < reader->part.event_count; i++)
        cv_profile_add_cost(profile, &reader->part.metrics[i]->edge_total, edge, reader->costs[i]);
}

static cv_id add_flat(cv_cg_reader *reader, cv_id location)
{
    return cv_profile_add_flat(reader->reading->profile, reader->part.thread, location, CV_UNKNOWN);
}

static void add_self(cv_cg_reader *reader, cv_id entry, const double *costs)
{
    for (unsigned i = 0; i < reader->part.event_count; i++)
        cv_profile_add_cost(reader->reading->profile, &reader->part.metrics[i]->flat_self, entry,
                            costs[i]);
}

void cv_cg_flush(cv_cg_reader *reader)
{
    if (reader->function == CV_NONE)
        return;
    cv_profile *profile = reader->reading->profile;
    cv_id entry = add_flat(reader, profile->functions[reader->function].location);
    add_self(reader, entry, reader->without_line);
    for (unsigned i = 0; i < reader->part.event_count; i++) {
        /* The first level of a recursion includes all the others. */
        if (!reader->place.function.is_nested)
            cv_profile_add_cost(profile, &reader->part.metrics[i]->flat_total, entry,
                                reader->without_line[i] + reader->rest[i]);
        reader->without_line[i] = reader->rest[i] = 0;
    }
    reader->function = CV_NONE;
}

static void enter_function(cv_cg_reader *reader)
{
    reader->function = cv_cg_function_at(reader, &reader->place);
    cv_function *function = &reader->reading->profile->functions[reader->function];
    if (function->line == 0 && function->file && function->file == reader->source.text)
        function->line = line_among(reader, reader->positions);
}

static cv_id locate(cv_cg_reader *reader, uint32_t line)
{
    return cv_profile_add_location(reader->reading->profile, reader->function, reader->source.text,
                                   line, CV_NONE);
}

static void add_call(cv_cg_reader *reader)
{
    cv_cg_call *call = &reader->call;
    cv_id callee = call->callee = cv_cg_callee(reader);
    cv_function *target = &reader->reading->profile->functions[callee];
    if (call->line && target->file)
        target->line = (uint32_t)call->line;
    add_edge(reader, locate(reader, line_among(reader, reader->positions)), target->location,
             call->count);
    if (callee != reader->function || call->target.function.is_nested)
        for (unsigned i = 0; i < reader->part.event_count; i++)
            reader->rest[i] += reader->costs[i];
}

static inline void add_own_cost(cv_cg_reader *reader)
{
    reader->part.sum += reader->costs[0];
    uint32_t line = line_among(reader, reader->positions);
    if (line)
        add_self(reader, add_flat(reader, locate(reader, line)), reader->costs);
    double *sums = line ? reader->rest : reader->without_line;
    sums[0] += reader->costs[0];
    for (unsigned i = 1; i < reader->part.event_count; i++)
        sums[i] += reader->costs[i];
}

/* Returns what is wrong, or NULL. */
static const char *parse_cost_line(cv_cg_reader *reader, cv_text line)
{
    if (!scan_positions(reader, &line, reader->positions))
        return "a cost line with a bad position";
    if (reader->part.event_count == 0)
        return "a cost line before the \"events:\" line";
    if (!scan_costs(reader, line))
        return "a cost line that does not hold one whole number for each event";
    return reader->has_function ? NULL : "a cost line before any \"fn=\" line";
}

void cv_cg_read_cost_line(cv_cg_reader *reader, cv_text line)
{
    const char *fault = parse_cost_line(reader, line);
    cv_cg_call *call = &reader->call;
    if (fault) {
        cv_reading_skip_line(reader->reading, fault);
    } else {
        if (reader->function == CV_NONE)
            enter_function(reader);
        if (!call->is_due)
            add_own_cost(reader);
        else if (call->is_usable)
            add_call(reader);
    }
    if (call->is_due)
        call->is_due = call->is_begun = call->has_object = call->has_file = false;
}

/* Returns `at` itself if there is no number, or a very long one. */
static inline const char *scan_plain_number(const char *at, uint64_t *number)
{
    *number = (uint64_t)(*at - '0');
    if (*number > 9)
        return at;
    const char *end = at + 1;
    for (; cv_is_digit(*end); end++)
        *number = *number * 10 + (uint64_t)(*end - '0');
    return end - at > 18 ? at : end;
}

/* Moves `position`, and returns what follows the one space after it; or else NULL. */
static inline const char *scan_plain_position(const char *at, uint64_t *position)
{
    char sign = *at;
    const char *digits = at + (sign == '+' || sign == '-'), *end = at + 1;
    uint64_t number;
    if (sign != '*') {
        end = scan_plain_number(digits, &number);
        *position = (digits > at ? *position : 0) + (sign == '-' ? -number : number);
    }
    return end > digits && *end == ' ' ? end + 1 : NULL;
}

void cv_cg_read_plain_lines(cv_cg_reader *reader)
{
    const cv_cg_part *part = &reader->part;
    if (part->event_count != 1 || part->line_position > 1 ||
        part->position_count != part->line_position + 1 || reader->function == CV_NONE)
        return;
    cv_input *input = reader->reading->input;
    const char *start = cv_input_window(input, 0).start, *next = start;
    uint64_t count = 0;
    for (;; count++) {
        uint64_t address = reader->positions[0], line = reader->positions[part->line_position],
                 cost;
        const char *at = part->line_position ? scan_plain_position(next, &address) : next;
        at = at ? scan_plain_position(at, &line) : NULL;
        const char *end = at ? scan_plain_number(at, &cost) : NULL;
        if (end == at || *end != '\n')
            break;
        next = end + 1;
        reader->positions[0] = address;
        reader->positions[part->line_position] = line;
        reader->costs[0] = (double)(int64_t)cost;
        add_own_cost(reader);
    }
    cv_input_skip_lines(input, (size_t)(next - start), count);
}

double cv_cg_own_cost(const cv_cg_reader *reader, cv_text line)
{
    uint64_t positions[CV_CG_MAX_POSITIONS];
    field cost;
    if (reader->call.is_due || !scan_positions(reader, &line, positions) ||
        !scan_field(&line, &cost))
        return 0;
    return (double)cost.number;
}

bool cv_cg_lacks_costs(const cv_cg_reader *reader, cv_text line)
{
    unsigned fields = 0;
    for (cv_text word; cv_scan_word(&line, &word);)
        fields++;
    return fields <
           reader->part.position_count + (reader->call.is_due ? reader->part.event_count : 1);
}

bool cv_cg_last_call_is_short(const cv_cg_reader *reader)
{
    const cv_profile *profile = reader->reading->profile;
    unsigned last = reader->part.event_count - 1;
    const cv_metric *metric = reader->part.metrics[last];
    cv_id callee = reader->call.callee;
    double unexplained = 0;
    bool has_entry = false;
    for (cv_id i = 0; i < profile->flat_count; i++)
        if (profile->locations[profile->flat[i].location].function == callee) {
            unexplained += cv_column_get(&metric->flat_self, i);
            has_entry = true;
        }
    for (cv_id i = 0; i < profile->edge_count; i++) {
        const cv_profile_edge *edge = &profile->edges[i];
        unexplained += cv_column_get(&metric->edge_total, i) *
                       ((profile->locations[edge->caller].function == callee) -
                        (profile->locations[edge->callee].function == callee));
    }
    return !has_entry || unexplained > 8 * reader->costs[last];
}

void cv_cg_read_call(cv_cg_reader *reader, cv_text text)
{
    cv_cg_call *call = &reader->call;
    cv_scan_blanks(&text);
    field count;
    call->is_due = true;
    call->is_usable = scan_field(&text, &count) && !count.sign && call->has_function;
    if (!call->is_usable) {
        cv_reading_skip_line(reader->reading, "a call without a count, or without a \"cfn=\" line");
        return;
    }
    call->count = MIN(count.number, CV_UNKNOWN - 1);
    reader->has_counts |= call->count > 0;
    uint64_t target[CV_CG_MAX_POSITIONS] = {0};
    call->line = scan_positions(reader, &text, target) ? line_among(reader, target) : 0;
    reader->borrows_header = text.length == 0; /* Xdebug adds a second position */
}
