/* gprof's text report: which table each line belongs to. */
#include "readers/gprof/entry.h"

typedef enum {
    IN_PREAMBLE,
    IN_HEADING,
    IN_FLAT,
    IN_GRAPH,
    IN_NAMES,
} section;

/* How far the report at hand has come. */
typedef struct {
    section section;
    bool has_dashes, has_names, flat_follows_names;
    double flat_percent;
} progress;

typedef struct {
    cv_reading *reading;
    cv_gprof_report report;
    progress at;
    cv_gprof_heading heading; /* for the next table */
    cv_gprof_entry entry;
    GArray *strays; /* numbers of the lines of text since the last row */
    GString *plain_line;
    unsigned report_count;
    bool has_heading, has_rows, has_prefixed_rows, cut;
} parser;

static void cut_short(parser *p, const char *where)
{
    if (!p->cut)
        cv_reading_cut_short(p->reading, where);
    p->cut = true;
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

/* Whether flat rows that add up to `percent` lack more than rounding explains. */
static bool falls_short(const parser *p, double percent)
{
    return percent > 0 && percent < 99 - MIN(0.05 * p->report.flat_count, 4);
}

static void check_flat_end(parser *p)
{
    double percent = p->at.flat_percent;
    if (!falls_short(p, percent))
        return;
    cut_short(p, "inside the flat profile, whose rows do not reach 100%");
    p->report.unlisted_flat_cost = p->report.flat_cost * (100 / percent - 1);
}

static void finish_report(parser *p)
{
    cv_gprof_report *report = &p->report;
    bool open =
        p->entry.is_open ? p->at.has_dashes || report->entry_count == 1 : p->entry.held_count > 0;
    if (p->at.section == IN_GRAPH && open)
        cut_short(p, "inside an entry of the call graph");
    if (p->at.section == IN_FLAT)
        check_flat_end(p);
    cv_gprof_entry_end_report(&p->entry);
    p->has_rows |= report->flat_count || report->entry_count;

    cv_gprof_report_use_spare_arcs(report);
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
        cv_reading_skip_line_at(p->reading, g_array_index(p->strays, uint64_t, i),
                                "not a row of gprof's tables");
    g_array_set_size(p->strays, 0);
}

static void enter_section(parser *p, section next, cv_gprof_heading *heading)
{
    cv_gprof_entry_end(&p->entry);
    g_array_set_size(p->strays, 0);
    p->at.section = next;
    if (heading) {
        *heading = p->heading;
        p->heading = (cv_gprof_heading){0};
    }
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
    double self = cv_gprof_scaled(row->self, &report->flat_heading);
    p->at.flat_percent += row->percent;
    report->flat_cost += self;
    report->flat_cumulative = cv_gprof_scaled(row->cumulative, &report->flat_heading);
    report->flat_rows =
        cv_array_grow(report->flat_rows, report->flat_count, sizeof *report->flat_rows);
    cv_text whole = {row->label.start, row->whole_length};
    report->flat_rows[report->flat_count++] = (cv_gprof_flat_row){
        .label = cv_gprof_report_keep(report, row->label),
        .whole_label = row->index == CV_NONE ? NULL : cv_gprof_report_keep(report, whole).start,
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

/* Whether it is a row but for its first word, as in a quoted mail or a log. */
static bool is_prefixed_row(cv_text line)
{
    cv_text prefix;
    cv_gprof_row row;
    cv_scan_word(&line, &prefix);
    cv_gprof_parse_row(line, &row);
    return row.shape == CV_GPROF_FLAT || row.shape == CV_GPROF_PRIMARY;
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
        cv_gprof_entry_add_arc_row(&p->entry, row);
        break;
    case CV_GPROF_PRIMARY:
        return reach_graph(p, error) &&
               (cv_gprof_entry_open(&p->entry, row) || fail_as_mixed(p, error));
    case CV_GPROF_SEPARATOR:
    case CV_GPROF_NO_CALLER:
        p->at.has_dashes |= p->entry.is_open && row->shape == CV_GPROF_SEPARATOR;
        cv_gprof_entry_end(&p->entry);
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

/* A pasted flat profile often lacks its last line end. A name in the row shows that its figures are
 * whole, but only an index or a closing bracket shows that the name is. */
static bool keeps_last_flat_row(parser *p, const cv_gprof_row *row)
{
    double percent = p->at.flat_percent + row->percent;
    if (row->index != CV_NONE)
        return true;
    if (falls_short(p, percent))
        return false;
    bool has_no_sequel = row->percent > 0 && row->calls == CV_UNKNOWN && percent > 99.9;
    if (has_no_sequel || cv_text_ends_with(row->label, ")"))
        return true;
    g_autoptr(GError) message = NULL;
    cv_input_fail(p->reading->input, &message,
                  "the last row has no line end; it is kept, but its name may be cut and more may "
                  "have followed; if the report is whole, end the line");
    cv_profile_warn(p->reading->profile, "truncated-input", "%s", message->message);
    return true;
}

/* For a last line with no line end: whether it may have lost something that matters. */
static bool may_be_cut(parser *p, cv_text line, const cv_gprof_row *row)
{
    switch (row->shape) {
    case CV_GPROF_FLAT:
        return !keeps_last_flat_row(p, row);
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
    if (MAX(p->report.arc_count, p->report.spare_count) + p->entry.held_count > CV_MAX_EDGES)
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
        if (!cv_gprof_parse_fixed_row(line, &row)) {
            line = cv_plain_spaces(line, p->plain_line);
            cv_gprof_parse_row(line, &row);
        }
        if (p->at.section <= IN_HEADING)
            p->has_prefixed_rows |= is_prefixed_row(line);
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
    if (p->has_prefixed_rows && !p->has_rows)
        return cv_input_fail(input, error,
                             "gprof's rows have other text before them, such as quote marks, line "
                             "numbers or time stamps; remove it");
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

static void forget_entry(void *entry)
{
    cv_gprof_entry_end(entry);
}

static bool read_gprof(cv_reading *reading, GError **error)
{
    g_autoptr(GArray) strays = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GString) plain_line = g_string_new(NULL);
    parser p = {.reading = reading, .strays = strays, .plain_line = plain_line};
    p.entry = (cv_gprof_entry){.reading = reading, .report = &p.report};
    cv_gprof_report_init(&p.report);
    cv_reading_on_loss(reading, forget_entry, &p.entry);
    bool ok = read_lines(&p, error) && check_result(&p, error);
    cv_gprof_report_finish(&p.report);
    g_free(p.entry.held);
    return ok;
}

/* Rows alone are not enough to be sure, as VTune's look the same. */
static cv_probe_result probe_gprof(cv_text head)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    cv_gprof_heading heading = {0};
    unsigned headings = 0, rows = 0;
    cv_text whole = head;
    for (cv_text line; cv_scan_line(&head, &line);) {
        cv_gprof_row row;
        line = cv_text_trim(cv_plain_spaces(line, buffer));
        cv_gprof_parse_row(line, &row);
        if (row.shape == CV_GPROF_TEXT)
            headings += cv_gprof_parse_heading(line, &heading);
        rows += row.shape == CV_GPROF_PRIMARY || row.shape == CV_GPROF_FLAT;
        bool counted_arc = row.shape == CV_GPROF_ARC && row.all_calls;
        if (counted_arc || (headings && headings + rows > 2))
            return CV_PROBE_YES;
    }
    return headings || rows || cv_text_find(whole, "Each sample counts as") ? CV_PROBE_MAYBE
                                                                            : CV_PROBE_NO;
}

const cv_reader cv_gprof_reader = {
    .format = {.name = "prof",
               .label = "gprof report",
               .if_no_samples = CV_GPROF_IF_NO_SAMPLES,
               .if_no_calls = CV_GPROF_IF_NO_CALLS,
               .if_only_counts =
                   "give callviz the whole report, with its call graph (gprof without -p)",
               .calls_enter_first_line = true,
               .run_measures_totals = true},
    .alias = "gprof",
    .probe = probe_gprof,
    .read = read_gprof};
