/* GNU gprof's flat rows have no index, and names are not unique. So rows are paired with the
 * graph's symbols in rounds, from the surest likeness to the weakest. */
#include "readers/gprof/report.h"

typedef struct {
    bool label, self, calls;
    bool with_entry, without_entry;
} likeness;

static const likeness rounds[] = {
    {.label = true, .self = true, .calls = true, .with_entry = true},
    {.label = true, .calls = true, .without_entry = true},
    {.label = true, .without_entry = true},
    {.label = true, .with_entry = true},
    /* A name that was edited in one table only must not have its cost counted twice. */
    {.self = true, .calls = true, .with_entry = true},
};

/* The symbols with one key, as a list through `next`. */
typedef struct {
    cv_text label;
    double self;
    uint64_t calls;
    cv_id first;
} group;

typedef struct {
    const likeness *by;
    cv_index index;
    group *groups;
    uint32_t group_count;
    cv_id *next;
} candidates;

static group *find_group(candidates *all, cv_text label, double self, uint64_t calls)
{
    group key = {
        .label = all->by->label ? label : cv_text_of(""),
        .self = all->by->self ? self : 0,
        .calls = all->by->calls && calls != CV_UNKNOWN ? calls : 0,
        .first = CV_NONE,
    };
    uint64_t self_bits;
    memcpy(&self_bits, &key.self, sizeof self_bits);
    uint32_t hash = cv_hash_text(key.label) ^ cv_hash_numbers(self_bits, key.calls);
    cv_index_search search = cv_index_start(&all->index, hash);
    for (cv_id id; (id = cv_index_next(&all->index, &search)) != CV_NONE;) {
        group *known = &all->groups[id];
        if (known->self == key.self && known->calls == key.calls &&
            cv_text_equals(known->label, key.label))
            return known;
    }
    cv_index_insert(&all->index, &search, all->group_count);
    all->groups[all->group_count] = key;
    return &all->groups[all->group_count++];
}

static void give_row(cv_gprof_symbol *symbol, const cv_gprof_flat_row *row)
{
    symbol->has_flat_row = true;
    symbol->suppressed |= row->suppressed;
    symbol->percent = row->percent;
    if (symbol->has_entry)
        return;
    symbol->has_self = true;
    symbol->self = row->self;
    if (row->calls != CV_UNKNOWN)
        symbol->calls = row->calls;
}

/* Removes the rows that find their symbol. */
static void match_round(cv_gprof_report *report, const likeness *by)
{
    candidates all = {
        .by = by,
        .groups = g_new(group, (size_t)report->symbol_count + report->flat_count),
        .next = g_new(cv_id, report->symbol_count),
    };
    cv_index_reserve(&all.index, report->symbol_count);
    for (cv_id id = report->symbol_count; id-- > 0;) {
        const cv_gprof_symbol *symbol = &report->symbols[id];
        if (symbol->has_flat_row || !(symbol->has_entry ? by->with_entry : by->without_entry))
            continue;
        group *alike = find_group(&all, symbol->label, symbol->self, symbol->calls);
        all.next[id] = alike->first;
        alike->first = id;
    }
    uint32_t left = 0;
    for (uint32_t i = 0; i < report->flat_count; i++) {
        cv_gprof_flat_row row = report->flat_rows[i];
        group *alike = find_group(&all, row.label, row.self, row.calls);
        if (alike->first == CV_NONE || (!by->label && row.self == 0)) {
            report->flat_rows[left++] = row;
            continue;
        }
        give_row(&report->symbols[alike->first], &row);
        alike->first = all.next[alike->first];
    }
    report->flat_count = left;
    cv_index_finish(&all.index);
    g_free(all.groups);
    g_free(all.next);
}

static void match_by_index(cv_gprof_report *report, bool even_without)
{
    uint32_t left = 0;
    for (uint32_t i = 0; i < report->flat_count; i++) {
        cv_gprof_flat_row row = report->flat_rows[i];
        if (row.index == CV_NONE && !even_without) {
            report->flat_rows[left++] = row;
            continue;
        }
        cv_id id = cv_gprof_report_add_symbol(report, row.index, row.label);
        give_row(&report->symbols[id], &row);
    }
    report->flat_count = left;
}

/* A table gives indices to all its rows or to none. In one without, "[3]" ends the name of a C++
 * function that returns a reference to an array. */
static void restore_names(cv_gprof_report *report)
{
    cv_gprof_flat_row *rows = report->flat_rows;
    uint32_t indexed = 0;
    for (uint32_t i = 0; i < report->flat_count; i++)
        indexed += rows[i].whole_label != NULL;
    for (uint32_t i = 0; 2 * indexed <= report->flat_count && i < report->flat_count; i++)
        if (rows[i].whole_label) {
            rows[i].label = cv_text_of(rows[i].whole_label);
            rows[i].index = CV_NONE;
            rows[i].suppressed = false;
        }
}

void cv_gprof_match_flat_rows(cv_gprof_report *report)
{
    restore_names(report);
    match_by_index(report, false);
    for (size_t i = 0; i < G_N_ELEMENTS(rounds) && report->flat_count && report->symbol_count; i++)
        match_round(report, &rounds[i]);
    match_by_index(report, true);
    g_clear_pointer(&report->flat_rows, g_free);
}
