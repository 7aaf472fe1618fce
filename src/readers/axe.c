/* VTune's gprof-cc report. It is laid out like gprof's call graph, but has no call counts, its
 * costs are measured from stacks, and blank lines separate its entries. */
#include "readers/gprof/rows.h"
#include "readers/reader.h"

#include <math.h>

/* Half the last digit of a cost, and of a percentage. */
static const double COST_ROUNDING = 0.0005, PERCENT_ROUNDING = 0.005;

typedef struct {
    cv_id location;
    bool has_entry, in_cycle;
    double percent, self, total;
    double incoming;           /* over the arcs whose cost is given */
    double incoming_self;      /* the function's own part of that */
    uint32_t costless_callers; /* arcs within a cycle have no cost */
} symbol;

typedef struct {
    cv_id symbol; /* CV_NONE for <spontaneous> and a cycle as a whole */
    bool has_cost, in_cycle;
    double percent, self, children;
    uint64_t line, blanks_above;
} table_row;

typedef struct {
    cv_id caller, callee;
    table_row row;
} arc;

typedef struct {
    cv_reading *reading;
    cv_metric *metric;
    GArray *symbols, *arcs;
    GArray *held;         /* the rows since the last primary row */
    GHashTable *by_index; /* from an index to its symbol, plus one */
    table_row entry;      /* the last primary row */
    uint64_t least_gap;   /* blank lines between the rows of one entry: 0, unless double-spaced */
    bool has_entry, has_names;
} parser;

static symbol *symbol_at(const parser *p, cv_id id)
{
    return &g_array_index(p->symbols, symbol, id);
}

/* "Index  % CPU Time:Total  CPU Time:Self  CPU Time:Children  Name  Index" */
static bool parse_heading(cv_text line, cv_text *metric)
{
    line = cv_text_trim(line);
    if (!cv_scan_literal(&line, "Index") || !cv_scan_blanks(&line) || !cv_scan_literal(&line, "%"))
        return false;
    const char *end = cv_text_find(line, ":Total");
    if (!end || !cv_text_find(line, ":Children"))
        return false;
    *metric = cv_text_trim(cv_text_between(line.start, end));
    return metric->length > 0;
}

static cv_metric *add_metric(cv_profile *profile, cv_text name)
{
    const char *unit = cv_text_ends_with(name, "Time") ? "seconds" : "events";
    if (cv_text_is(name, "CPU Time"))
        name = cv_text_of("cpu time");
    cv_metric *metric = cv_profile_add_metric(profile, name, cv_text_of(unit));
    metric->totals = CV_TOTALS_GIVEN;
    return metric;
}

/* A cycle's list of members can hold negative figures, which are of no use. */
static bool scan_figure(cv_text *text, double *value)
{
    cv_text rest = *text;
    bool negative = cv_scan_literal(&rest, "-");
    if (!cv_scan_local_number(&rest, value) || *value > 1e30)
        return false;
    if (!cv_scan_literal(&rest, "s"))
        cv_scan_literal(&rest, "%");
    if (!cv_scan_blanks(&rest))
        return false;
    *value = negative ? 0 : *value;
    *text = rest;
    return true;
}

static cv_id add_symbol(parser *p, const cv_gprof_row *named)
{
    gpointer index = GUINT_TO_POINTER(named->index);
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(p->by_index, index));
    if (known)
        return known - 1;

    symbol added = {
        .location = cv_locate(p->reading->profile,
                              &(cv_frame_text){.name = named->label, .distinct = true}),
        .in_cycle = named->in_cycle,
    };
    g_array_append_val(p->symbols, added);
    g_hash_table_insert(p->by_index, index, GUINT_TO_POINTER(p->symbols->len));
    return p->symbols->len - 1;
}

static bool parse_row(parser *p, cv_text text, table_row *row, bool *primary)
{
    cv_id index;
    cv_text rest = text;
    *primary = cv_gprof_scan_index(&rest, &index) && scan_figure(&rest, &row->percent);
    text = *primary ? rest : text;
    row->has_cost = scan_figure(&text, &row->self);
    if (row->has_cost ? !scan_figure(&text, &row->children) : *primary)
        return false;

    cv_gprof_row named = {.index = CV_NONE};
    bool indexed = cv_gprof_take_label(text, &named);
    row->symbol = CV_NONE;
    row->in_cycle = named.in_cycle || named.whole_cycle;
    if (named.whole_cycle || cv_text_is(named.label, "<spontaneous>"))
        return true;
    if (!indexed || cv_is_digit(text.start[0]))
        return false;
    row->symbol = add_symbol(p, &named);
    return true;
}

static void add_arc(parser *p, cv_id caller, cv_id callee, const table_row *row)
{
    arc added = {caller, callee, *row};
    if (caller != CV_NONE && callee != CV_NONE)
        g_array_append_val(p->arcs, added);
}

/* The rows beside a cycle or its members add up to nothing in particular. */
static bool adds_up(const table_row *entry, double sum, double wanted, guint rows)
{
    return entry->in_cycle || fabs(sum - wanted) <= 2 * COST_ROUNDING * (rows + 1);
}

/* Held rows before `*first` are the last entry's callees, and those from `*last` on are the next
 * one's callers. The widest gap divides them; among equal gaps, those where the costs add up. */
static void find_division(const parser *p, const table_row *next, guint *first, guint *last)
{
    const table_row *held = (const table_row *)(void *)p->held->data;
    guint count = p->held->len, gaps = 1;
    uint64_t widest = next->blanks_above;
    double before = 0, all = 0;
    for (guint i = 0; i < count; i++) {
        all += held[i].self + held[i].children;
        gaps = held[i].blanks_above > widest ? 1 : gaps + (held[i].blanks_above == widest);
        widest = MAX(widest, held[i].blanks_above);
    }
    *first = 0;
    *last = count;
    bool found = false;
    for (guint i = 0; i <= count; i++) {
        const table_row *row = i < count ? &held[i] : next;
        bool fits = adds_up(&p->entry, before, p->entry.children, i) &&
                    adds_up(next, all - before, next->self + next->children, count - i);
        if (row->blanks_above == widest && (gaps == 1 || fits)) {
            *first = found ? *first : i;
            *last = i;
            found = true;
        }
        before += row->self + row->children;
    }
}

static void assign_held_rows(parser *p, guint first, guint last, cv_id next)
{
    for (guint i = 0; i < p->held->len; i++) {
        const table_row *row = &g_array_index(p->held, table_row, i);
        if (i < first) {
            add_arc(p, p->entry.symbol, row->symbol, row);
        } else if (i >= last) {
            add_arc(p, row->symbol, next, row);
        } else if (row->symbol != CV_NONE) {
            cv_reading_skip_line_at(p->reading, row->line,
                                    "no blank line shows which entry this row is part of");
        }
    }
    g_array_set_size(p->held, 0);
}

static bool read_primary_row(parser *p, const table_row *row, GError **error)
{
    guint first = 0, last = 0;
    if (p->has_entry)
        find_division(p, row, &first, &last);
    assign_held_rows(p, first, last, row->symbol);
    p->entry = *row;
    p->has_entry = true;
    if (row->symbol == CV_NONE)
        return true;
    symbol *own = symbol_at(p, row->symbol);
    if (own->has_entry)
        return cv_input_fail(
            p->reading->input, error,
            "this index has an entry already; give each report as a file of its own");
    own->has_entry = true;
    own->percent = row->percent;
    own->self = row->self;
    own->total = row->self + row->children;
    return true;
}

/* The rows after the last entry are its callees, up to a gap, after which the report was cut. */
static void read_last_rows(parser *p)
{
    guint count = 0;
    while (p->has_entry && count < p->held->len &&
           g_array_index(p->held, table_row, count).blanks_above <= p->least_gap)
        count++;
    assign_held_rows(p, count, count, CV_NONE);
}

static bool read_table(parser *p, GError **error)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    uint64_t blanks = 0;
    for (cv_text line, name; cv_reading_next_line(p->reading, &line);) {
        line = cv_text_trim(cv_plain_spaces(line, buffer));
        table_row row = {.line = cv_input_line_number(p->reading->input), .blanks_above = blanks};
        bool primary;
        blanks = line.length ? 0 : blanks + 1;
        if (parse_heading(line, &name)) {
            if (p->metric)
                return cv_input_fail(p->reading->input, error,
                                     "another report starts here; give each as a file of its own");
            p->metric = add_metric(p->reading->profile, name);
        } else if (!p->metric || p->has_names || !line.length || cv_text_starts_with(line, "--")) {
            continue;
        } else if (cv_text_is(line, "Index by function name")) {
            p->has_names = true;
        } else if (!parse_row(p, line, &row, &primary)) {
            if (!cv_input_line_is_unfinished(p->reading->input))
                cv_reading_skip_line(p->reading, "not a row of VTune's call graph");
        } else if (primary && !read_primary_row(p, &row, error)) {
            return false;
        } else if (!primary) {
            p->least_gap = MIN(p->least_gap, row.blanks_above);
            g_array_append_val(p->held, row);
        }
    }
    read_last_rows(p);
    return true;
}

/* Adds the edges, and leaves one arc for each: the report lists it at both its ends. */
static void add_edges(parser *p)
{
    cv_profile *profile = p->reading->profile;
    guint kept = 0;
    for (guint i = 0; i < p->arcs->len && cv_reading_ok(p->reading); i++) {
        arc each = g_array_index(p->arcs, arc, i);
        symbol *callee = symbol_at(p, each.callee);
        cv_id edge = cv_profile_add_edge(profile, CV_NONE, symbol_at(p, each.caller)->location,
                                         callee->location, CV_UNKNOWN);
        if (edge < kept)
            continue;
        g_array_index(p->arcs, arc, kept++) = each;
        if (each.caller == each.callee)
            continue;
        callee->incoming += each.row.self + each.row.children;
        callee->incoming_self += each.row.self;
        callee->costless_callers += !each.row.has_cost;
    }
    g_array_set_size(p->arcs, kept);
}

/* The whole cost, by the sum of the parts unless the percentages show that there is more. */
static double find_whole(const parser *p, double listed)
{
    double whole = listed;
    const symbol *top = NULL;
    for (cv_id id = 0; id < p->symbols->len; id++)
        if (!symbol_at(p, id)->in_cycle && symbol_at(p, id)->percent > (top ? top->percent : 1))
            top = symbol_at(p, id);
    if (top && 100 * top->total / (top->percent + PERCENT_ROUNDING) >
                   listed + COST_ROUNDING * p->symbols->len)
        whole = 100 * top->total / top->percent;
    return whole;
}

/* In a cycle, some versions count recursive self cost twice in self plus children, though not in
 * the percentage; others leave out the other members, though not from what callers are charged. */
static double true_total(const symbol *each, double whole)
{
    double total = each->total;
    if (each->in_cycle && each->has_entry &&
        total > whole * (each->percent + PERCENT_ROUNDING) / 100 + 2 * COST_ROUNDING)
        total = whole * each->percent / 100;
    if (each->in_cycle || !each->has_entry)
        total = MAX(total, each->incoming);
    return MAX(each->self, MIN(total, whole));
}

static void add_costs(parser *p)
{
    cv_profile *profile = p->reading->profile;
    double listed = 0;
    for (cv_id id = 0; id < p->symbols->len; id++) {
        symbol *each = symbol_at(p, id);
        each->self = each->has_entry ? each->self : each->incoming_self;
        listed += each->self;
    }
    double whole = find_whole(p, listed);
    p->metric->omitted = whole - listed;
    for (cv_id id = 0; id < p->symbols->len; id++) {
        symbol *each = symbol_at(p, id);
        cv_id row = cv_profile_add_flat(profile, CV_NONE, each->location, CV_UNKNOWN);
        each->total = true_total(each, whole);
        cv_profile_add_cost(profile, &p->metric->flat_self, row, each->self);
        cv_profile_add_cost(profile, &p->metric->flat_total, row, each->total);
    }
    for (cv_id edge = 0; edge < p->arcs->len; edge++) {
        const arc *each = &g_array_index(p->arcs, arc, edge);
        const symbol *callee = symbol_at(p, each->callee);
        double cost = each->row.self + each->row.children;
        /* What no outside caller accounts for came through the callers within the cycle. */
        if (!each->row.has_cost && each->caller != each->callee)
            cost = MAX(0, callee->total - callee->incoming) / callee->costless_callers;
        cost = MIN(cost, MIN(callee->total, symbol_at(p, each->caller)->total));
        cv_profile_add_cost(profile, &p->metric->edge_total, edge, cost);
    }
}

static bool read_axe(cv_reading *reading, GError **error)
{
    g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(symbol));
    g_autoptr(GArray) arcs = g_array_new(false, false, sizeof(arc));
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(table_row));
    g_autoptr(GHashTable) by_index = g_hash_table_new(NULL, NULL);
    parser p = {.reading = reading,
                .symbols = symbols,
                .arcs = arcs,
                .held = held,
                .by_index = by_index,
                .least_gap = UINT64_MAX};
    if (!read_table(&p, error))
        return false;
    if (!p.has_entry)
        return cv_input_fail(reading->input, error,
                             "no entry of a VTune call graph is here; collect with stacks, and "
                             "report with `vtune -report gprof-cc -format text`");
    if (!p.has_names)
        cv_reading_cut_short(reading, "before the end of the call graph");
    add_edges(&p);
    if (cv_reading_ok(reading))
        add_costs(&p);
    return true;
}

static cv_probe_result probe_axe(cv_text head)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    for (cv_text line, metric; cv_scan_line(&head, &line);)
        if (parse_heading(cv_plain_spaces(line, buffer), &metric))
            return CV_PROBE_YES;
    return CV_PROBE_NO;
}

const cv_reader cv_axe_reader = {.format.name = "axe", .probe = probe_axe, .read = read_axe};
