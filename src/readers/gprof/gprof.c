/* gprof's text report: which table and which entry each line belongs to. */
#include "readers/gprof/report.h"

#include <math.h>

typedef enum {
    IN_PREAMBLE,
    IN_HEADING,
    IN_FLAT,
    IN_GRAPH,
    IN_NAMES,
} section;

/* An arc row, held until it is clear whose caller or callee it names. */
typedef struct {
    cv_id symbol;
    bool in_cycle;
    double self;
    uint64_t calls, all_calls, line;
} held_row;

/* How far the report at hand has come. */
typedef struct {
    section section;
    bool in_entry; /* past a primary row, and before its dashes */
    cv_id entry;   /* that row's symbol; CV_NONE for a cycle as a whole */
    bool has_dashes, has_names, flat_follows_names;
    double flat_percent, flat_cost;
} progress;

typedef struct {
    cv_reading *reading;
    cv_gprof_report report;
    progress at;
    cv_gprof_heading heading; /* for the next table */
    held_row *held;
    uint32_t held_count, held_capacity;
    GArray *strays; /* numbers of the lines of text since the last row */
    GString *plain_line;
    unsigned report_count;
    bool has_heading, cut;
} parser;

static void skip_line_at(parser *p, uint64_t line, const char *cause)
{
    cv_input *input = p->reading->input;
    uint64_t current = cv_input_line_number(input);
    cv_input_set_line_number(input, line);
    cv_reading_skip_line(p->reading, cause);
    cv_input_set_line_number(input, current);
}

static void cut_short(parser *p, const char *where)
{
    if (!p->cut)
        cv_reading_cut_short(p->reading, where);
    p->cut = true;
}

static void drop_held_rows(parser *p)
{
    for (uint32_t i = 0; i < p->held_count; i++)
        skip_line_at(p, p->held[i].line, "a caller or callee of no entry");
    p->held_count = 0;
}

/* What a callee row says of a function that may turn out to have no entry. The figures beside a
 * cycle's member are the whole cycle's, except in the list of its members. */
static void learn_from_callee_row(cv_gprof_symbol *callee, const held_row *row, bool is_member)
{
    callee->called |= row->calls > 0;
    if (callee->has_self)
        return;
    if (is_member) {
        callee->has_self = true;
        callee->self = row->self;
        callee->calls = row->calls;
    } else if (!row->in_cycle && row->all_calls) {
        callee->self += row->self;
        callee->calls = row->all_calls;
        callee->charged_calls = cv_count_add(callee->charged_calls, row->calls);
    }
}

/* The first `count` held rows are the open entry's callees. */
static void close_entry(parser *p, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const held_row *row = &p->held[i];
        bool whole_cycle = p->at.entry == CV_NONE;
        learn_from_callee_row(&p->report.symbols[row->symbol], row, whole_cycle && !row->all_calls);
        if (!whole_cycle)
            cv_gprof_report_add_arc(&p->report, p->at.entry, row->symbol, row->calls);
    }
    p->held_count -= count;
    if (count && p->held_count)
        memmove(p->held, p->held + count, p->held_count * sizeof *p->held);
    p->at.in_entry = false;
}

static void end_entry(parser *p)
{
    if (p->at.in_entry)
        close_entry(p, p->held_count);
    else
        drop_held_rows(p);
}

/* Where the dashes were lost, the next entry's callers are the rows that add up to its calls. */
static void split_entries(parser *p, const cv_gprof_row *next)
{
    uint64_t wanted = next->whole_cycle ? 0 : cv_count_add(next->calls, next->recursive_calls);
    uint64_t found = 0;
    uint32_t callees = p->held_count;
    while (callees && found < wanted)
        found = cv_count_add(found, p->held[--callees].calls);
    if (found != wanted)
        drop_held_rows(p);
    close_entry(p, found == wanted ? callees : 0);
}

/* Whether there are functions that must have had an entry, and have none. */
static bool lacks_entries(const cv_gprof_report *report, bool trust_flat_rows)
{
    for (cv_id id = 0; id < report->symbol_count; id++) {
        const cv_gprof_symbol *symbol = &report->symbols[id];
        if (symbol->has_entry || symbol->suppressed)
            continue;
        bool listed = trust_flat_rows && symbol->has_flat_row &&
                      (symbol->calls != CV_UNKNOWN ||
                       (symbol->self > 0 && !cv_gprof_parse_label(symbol->label).is_line));
        if ((symbol->called || listed) && !cv_gprof_is_overhead(symbol))
            return true;
    }
    return false;
}

static void check_flat_end(parser *p)
{
    double percent = p->at.flat_percent;
    if (percent <= 0 || percent >= 99 - MIN(0.05 * p->report.flat_count, 4))
        return;
    cut_short(p, "inside the flat profile, whose rows do not reach 100%");
    p->report.unlisted_flat_cost = p->at.flat_cost * (100 / percent - 1);
}

static void finish_report(parser *p)
{
    cv_gprof_report *report = &p->report;
    bool open = p->at.in_entry ? p->at.has_dashes || report->entry_count == 1 : p->held_count > 0;
    if (p->at.section == IN_GRAPH && open)
        cut_short(p, "inside an entry of the call graph");
    if (p->at.section == IN_FLAT)
        check_flat_end(p);
    close_entry(p, p->at.in_entry ? p->held_count : 0);
    p->held_count = 0;

    cv_gprof_match_flat_rows(report);
    if (report->entry_count && !p->at.has_names && lacks_entries(report, true))
        cut_short(p, "before the last entries of the call graph");
    else if (p->at.has_names && lacks_entries(report, false))
        cv_profile_warn(p->reading->profile, "missing-entries",
                        "some called functions have no entry in the call graph, so calls that they "
                        "make may be missing; give gprof's report as it was printed");
    if (report->symbol_count) {
        cv_gprof_add_facts(report, p->reading);
        p->report_count++;
    }
    cv_gprof_report_finish(report);
    cv_gprof_report_init(report);
    p->at = (progress){.section = IN_HEADING};
}

/* Text between two rows of one table is no heading or explanation. */
static void continue_table(parser *p)
{
    for (guint i = 0; i < p->strays->len; i++)
        skip_line_at(p, g_array_index(p->strays, uint64_t, i), "not a row of gprof's tables");
    g_array_set_size(p->strays, 0);
}

static void enter_section(parser *p, section next, cv_gprof_heading *heading)
{
    end_entry(p);
    g_array_set_size(p->strays, 0);
    p->at.section = next;
    if (heading) {
        *heading = p->heading;
        p->heading = (cv_gprof_heading){0};
    }
}

static double scaled(double cost, const cv_gprof_heading *heading)
{
    return heading->scale > 0 ? round(cost * heading->scale) : cost;
}

static void read_flat_row(parser *p, const cv_gprof_row *row)
{
    cv_gprof_report *report = &p->report;
    if (p->at.section != IN_FLAT && report->flat_count && row->cumulative > row->self) {
        enter_section(p, IN_FLAT, NULL); /* the heading was that of a new page */
    } else if (p->at.section != IN_FLAT) {
        if (report->flat_count)
            finish_report(p);
        p->at.flat_follows_names = p->at.has_names;
        enter_section(p, IN_FLAT, &report->flat_heading);
    } else if (p->strays->len) {
        continue_table(p);
    }
    double self = scaled(row->self, &report->flat_heading);
    p->at.flat_percent += row->percent;
    p->at.flat_cost += self;
    report->flat_rows =
        cv_array_grow(report->flat_rows, report->flat_count, sizeof *report->flat_rows);
    report->flat_rows[report->flat_count++] = (cv_gprof_flat_row){
        .label = cv_gprof_report_keep(report, row->label),
        .self = self,
        .percent = row->percent,
        .calls = row->calls,
        .index = row->index,
        .suppressed = row->suppressed,
    };
}

static bool fail_as_mixed(const parser *p, GError **error)
{
    return cv_input_fail(p->reading->input, error,
                         "another gprof report starts here, and cannot be told from the one "
                         "before; give each report as a file of its own");
}

static inline bool reach_graph(parser *p, GError **error)
{
    if (p->at.section == IN_GRAPH) {
        if (p->strays->len)
            continue_table(p);
        return true;
    }
    if (p->report.entry_count) {
        if (p->at.flat_follows_names)
            return fail_as_mixed(p, error);
        finish_report(p);
    }
    enter_section(p, IN_GRAPH, &p->report.graph_heading);
    return true;
}

static void read_arc_row(parser *p, const cv_gprof_row *row)
{
    /* Some tools list a cycle as a whole among the callees, beside its members. */
    if (row->whole_cycle)
        return;
    cv_id symbol = cv_gprof_report_add_symbol(&p->report, row->index, row->label);
    if (row->suppressed)
        p->report.symbols[symbol].suppressed = true;
    if (p->held_count == p->held_capacity)
        p->held = cv_array_grow(p->held, p->held_capacity++, sizeof *p->held);
    p->held[p->held_count++] = (held_row){
        .symbol = symbol,
        .in_cycle = row->in_cycle,
        .self = scaled(row->self, &p->report.graph_heading),
        .calls = row->calls,
        .all_calls = row->all_calls,
        .line = cv_input_line_number(p->reading->input),
    };
}

static bool read_primary_row(parser *p, const cv_gprof_row *row, GError **error)
{
    cv_gprof_report *report = &p->report;
    if (p->at.in_entry)
        split_entries(p, row);
    report->entry_count++;
    p->at.in_entry = true;
    p->at.entry = CV_NONE;
    if (row->whole_cycle) {
        p->held_count = 0;
        return true;
    }

    cv_id id = p->at.entry = cv_gprof_report_add_symbol(report, row->index, row->label);
    cv_gprof_symbol *symbol = &report->symbols[id];
    if (symbol->has_entry)
        return fail_as_mixed(p, error);
    symbol->has_entry = symbol->has_self = true;
    symbol->self = scaled(row->self, &report->graph_heading);
    symbol->calls = row->calls;
    if (row->recursive_calls)
        cv_gprof_report_add_arc(report, id, id, cv_count_add(0, row->recursive_calls));
    for (uint32_t i = 0; i < p->held_count; i++)
        cv_gprof_report_add_arc(report, p->held[i].symbol, id, p->held[i].calls);
    p->held_count = 0;
    return true;
}

static bool in_table(const parser *p)
{
    return p->at.section == IN_FLAT || p->at.section == IN_GRAPH;
}

static void reach_names(parser *p)
{
    if (p->at.section != IN_NAMES)
        enter_section(p, IN_NAMES, NULL);
    p->at.has_names = true;
}

static void read_text(parser *p, cv_text line)
{
    if (cv_gprof_parse_heading(line, &p->heading)) {
        p->has_heading = true;
        enter_section(p, IN_HEADING, NULL);
    } else if (cv_text_is(cv_text_trim(line), "Index by function name")) {
        reach_names(p);
    } else if (in_table(p)) {
        uint64_t number = cv_input_line_number(p->reading->input);
        g_array_append_val(p->strays, number);
    }
}

static bool read_row(parser *p, cv_text line, const cv_gprof_row *row, GError **error)
{
    switch (row->shape) {
    case CV_GPROF_ARC:
        if (!reach_graph(p, error))
            return false;
        read_arc_row(p, row);
        break;
    case CV_GPROF_PRIMARY:
        return reach_graph(p, error) && read_primary_row(p, row, error);
    case CV_GPROF_SEPARATOR:
    case CV_GPROF_NO_CALLER:
        p->at.has_dashes |= p->at.in_entry && row->shape == CV_GPROF_SEPARATOR;
        end_entry(p);
        break;
    case CV_GPROF_FLAT:
        read_flat_row(p, row);
        break;
    case CV_GPROF_NAMES:
        if (p->report.entry_count) {
            reach_names(p);
            cv_gprof_report_add_names(&p->report, line);
        }
        break;
    case CV_GPROF_DAMAGED:
        if (in_table(p) || p->at.section == IN_HEADING)
            cv_reading_skip_line(p->reading, "not a row of gprof's tables");
        break;
    case CV_GPROF_TEXT:
        read_text(p, line);
        break;
    case CV_GPROF_BLANK:
        break;
    }
    return true;
}

/* Whether this is the row that takes the table to 100%, in a profile that has no calls to follow.
 */
static bool ends_flat_profile(const parser *p, const cv_gprof_row *row)
{
    return row->percent > 0 && row->calls == CV_UNKNOWN && p->at.flat_percent + row->percent > 99.9;
}

/* For a last line with no line end: whether it may have lost something that matters. */
static bool may_be_cut(const parser *p, cv_text line, const cv_gprof_row *row)
{
    switch (row->shape) {
    case CV_GPROF_FLAT:
        /* A flat profile that was pasted whole often lacks its last line end. */
        return row->index == CV_NONE && !ends_flat_profile(p, row);
    case CV_GPROF_DAMAGED:
        return p->at.section != IN_NAMES;
    case CV_GPROF_TEXT:
        return !p->report.entry_count && !cv_text_ends_with(line, ".");
    default:
        return false;
    }
}

static bool within_limits(const parser *p, GError **error)
{
    if (MAX(p->report.symbol_count, p->report.flat_count) > CV_MAX_FUNCTIONS)
        return cv_input_fail(p->reading->input, error,
                             "more than %d functions, which is the limit; have gprof print fewer",
                             CV_MAX_FUNCTIONS);
    if ((p->report.arc_count + p->held_count) / 2 > CV_MAX_EDGES)
        return cv_input_fail(p->reading->input, error,
                             "more than %d edges, which is the limit; have gprof print fewer",
                             CV_MAX_EDGES);
    return true;
}

static bool read_lines(parser *p, GError **error)
{
    cv_text line;
    while (cv_reading_next_line(p->reading, &line)) {
        cv_gprof_row row;
        line = cv_gprof_plain_spaces(line, p->plain_line);
        cv_gprof_parse_row(line, &row);
        if (cv_input_line_is_unfinished(p->reading->input) && may_be_cut(p, line, &row))
            cut_short(p, "in a line that has no line end and may be incomplete");
        else if (!read_row(p, line, &row, error) || !within_limits(p, error))
            return false;
    }
    if (p->at.section == IN_HEADING && !p->report.entry_count) {
        p->report.graph_heading = p->heading;
        cut_short(p, "before the rows of a table");
    }
    finish_report(p);
    return true;
}

static bool check_result(const parser *p, GError **error)
{
    cv_input *input = p->reading->input;
    if (p->report_count > 1)
        cv_profile_warn(p->reading->profile, "several-reports",
                        "%s holds %u gprof reports, which were added up; split the file to see one",
                        cv_input_name(input), p->report_count);
    if (p->report_count > 0)
        return true;
    if (!p->has_heading)
        return cv_input_fail(input, error,
                             "no flat profile or call graph of gprof's is here; make a report with "
                             "`gprof PROGRAM gmon.out`");
    if (p->cut && cv_input_line_is_unfinished(input))
        return cv_input_fail(input, error,
                             "the gprof report ends before its first whole row; copy it again");
    return cv_input_fail(input, error,
                         "the gprof report is empty; check that the program was compiled and "
                         "linked with -pg, and that gprof was given the executable that wrote "
                         "gmon.out; with MinGW or an old toolchain, link with -no-pie");
}

static bool read_gprof(cv_reading *reading, GError **error)
{
    g_autoptr(GArray) strays = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GString) plain_line = g_string_new(NULL);
    parser p = {.reading = reading, .strays = strays, .plain_line = plain_line};
    cv_gprof_report_init(&p.report);
    bool ok = read_lines(&p, error) && check_result(&p, error);
    cv_gprof_report_finish(&p.report);
    g_free(p.held);
    return ok;
}

/* Rows alone are not enough to be sure, as VTune's look the same. */
static cv_probe_result probe_gprof(cv_text head)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    cv_gprof_heading heading = {0};
    unsigned headings = 0, rows = 0;
    for (cv_text line; cv_scan_line(&head, &line);) {
        cv_gprof_row row;
        line = cv_text_trim(cv_gprof_plain_spaces(line, buffer));
        cv_gprof_parse_row(line, &row);
        if (row.shape == CV_GPROF_TEXT)
            headings += cv_gprof_parse_heading(line, &heading);
        rows += row.shape == CV_GPROF_PRIMARY || row.shape == CV_GPROF_FLAT;
        bool counted_arc = row.shape == CV_GPROF_ARC && row.all_calls;
        if (counted_arc || (headings && headings + rows > 2))
            return CV_PROBE_YES;
    }
    return headings || rows ? CV_PROBE_MAYBE : CV_PROBE_NO;
}

const cv_reader cv_gprof_reader = {.name = "prof", .probe = probe_gprof, .read = read_gprof};
