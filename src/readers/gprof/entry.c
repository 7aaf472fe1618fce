#include "readers/gprof/entry.h"

static void drop_held_rows(cv_gprof_entry *entry)
{
    for (uint32_t i = 0; i < entry->held_count; i++)
        cv_reading_skip_line_at(entry->reading, entry->held[i].line,
                                "a caller or callee of no entry");
    entry->held_count = 0;
}

/* What a callee row says of a function that may turn out to have no entry. The figures beside a
 * cycle's member are the whole cycle's, except in the list of its members. */
static void learn_from_callee_row(cv_gprof_symbol *callee, const cv_gprof_held_row *row,
                                  bool is_member)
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
static void close_entry(cv_gprof_entry *entry, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const cv_gprof_held_row *row = &entry->held[i];
        bool whole_cycle = entry->symbol == CV_NONE;
        cv_gprof_symbol *callee = &entry->report->symbols[row->symbol];
        learn_from_callee_row(callee, row, whole_cycle && !row->all_calls);
        if (!whole_cycle && !callee->has_all_callers)
            cv_gprof_report_add_spare_arc(entry->report,
                                          (cv_gprof_arc){entry->symbol, row->symbol, row->calls});
    }
    entry->held_count -= count;
    if (count && entry->held_count)
        memmove(entry->held, entry->held + count, entry->held_count * sizeof *entry->held);
    entry->is_open = false;
}

void cv_gprof_entry_end(cv_gprof_entry *entry)
{
    if (entry->is_open)
        close_entry(entry, entry->held_count);
    else
        drop_held_rows(entry);
}

void cv_gprof_entry_end_report(cv_gprof_entry *entry)
{
    close_entry(entry, entry->is_open ? entry->held_count : 0);
    entry->held_count = 0;
}

/* Where the dashes were lost, the next entry's callers are the rows that add up to its calls. */
static void split_entries(cv_gprof_entry *entry, const cv_gprof_row *next)
{
    uint64_t wanted = next->whole_cycle ? 0 : cv_count_add(next->calls, next->recursive_calls);
    uint64_t found = 0;
    uint32_t callees = entry->held_count;
    while (callees && found < wanted)
        found = cv_count_add(found, entry->held[--callees].calls);
    if (found != wanted)
        drop_held_rows(entry);
    close_entry(entry, found == wanted ? callees : 0);
}

void cv_gprof_entry_add_arc_row(cv_gprof_entry *entry, const cv_gprof_row *row)
{
    /* Some tools list a cycle as a whole among the callees, beside its members. */
    if (row->whole_cycle)
        return;
    cv_id symbol = cv_gprof_report_add_symbol(entry->report, row->index, row->label);
    /* It is needed when the entry closes, and in a large report it is never in the cache. */
    __builtin_prefetch(&entry->report->symbols[symbol]);
    if (row->suppressed)
        entry->report->symbols[symbol].suppressed = true;
    if (entry->held_count == entry->held_capacity)
        entry->held = cv_array_grow(entry->held, entry->held_capacity++, sizeof *entry->held);
    entry->held[entry->held_count++] = (cv_gprof_held_row){
        .symbol = symbol,
        .in_cycle = row->in_cycle,
        .self = cv_gprof_scaled(row->self, &entry->report->graph_heading),
        .calls = row->calls,
        .all_calls = row->all_calls,
        .line = cv_input_line_number(entry->reading->input),
    };
}

bool cv_gprof_entry_open(cv_gprof_entry *entry, const cv_gprof_row *row)
{
    cv_gprof_report *report = entry->report;
    if (entry->is_open)
        split_entries(entry, row);
    report->entry_count++;
    entry->is_open = true;
    entry->symbol = CV_NONE;
    if (row->whole_cycle) {
        entry->held_count = 0;
        return true;
    }

    cv_gprof_report_prefetch(report, row->index + 1);
    cv_id id = entry->symbol = cv_gprof_report_add_symbol(report, row->index, row->label);
    cv_gprof_symbol *symbol = &report->symbols[id];
    if (symbol->has_entry)
        return false;
    symbol->has_entry = symbol->has_self = true;
    symbol->self = cv_gprof_scaled(row->self, &report->graph_heading);
    symbol->calls = row->calls;
    if (row->recursive_calls)
        cv_gprof_report_add_arc(report, id, id, cv_count_add(0, row->recursive_calls));
    uint64_t listed = 0;
    for (uint32_t i = 0; i < entry->held_count; i++) {
        const cv_gprof_held_row *caller = &entry->held[i];
        listed = cv_count_add(listed, caller->calls);
        cv_gprof_report_add_arc(report, caller->symbol, id, caller->calls);
        /* xsltproc counts recursive calls with the rest, where gprof writes them after a "+". */
        if (caller->symbol == id && caller->all_calls == row->calls && caller->calls <= row->calls)
            symbol->calls = row->calls - caller->calls;
    }
    symbol->has_all_callers = listed == row->calls && !row->in_cycle;
    entry->held_count = 0;
    return true;
}
