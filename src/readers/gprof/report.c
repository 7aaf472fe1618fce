#include "readers/gprof/report.h"

#include "callviz/names.h"

/* Every row looks up an index, and for most reports a plain array will do. */
enum { LOW_INDICES = 1 << 18 };

void cv_gprof_report_init(cv_gprof_report *report)
{
    *report = (cv_gprof_report){
        .by_low_index = g_array_new(false, true, sizeof(cv_id)),
        .by_high_index = g_hash_table_new(NULL, NULL),
        .strings = g_string_chunk_new(1 << 14),
    };
}

void cv_gprof_report_finish(cv_gprof_report *report)
{
    g_free(report->symbols);
    g_free(report->arcs);
    g_free(report->spare_arcs);
    g_free(report->flat_rows);
    g_array_unref(report->by_low_index);
    g_hash_table_destroy(report->by_high_index);
    g_string_chunk_free(report->strings);
}

cv_text cv_gprof_report_keep(cv_gprof_report *report, cv_text text)
{
    char *copy = g_string_chunk_insert_len(report->strings, text.start, (gssize)text.length);
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!cv_is_blank(copy[i]))
            copy[length++] = copy[i];
        else if (length && copy[length - 1] != ' ')
            copy[length++] = ' ';
    }
    copy[length] = '\0';
    return (cv_text){copy, length};
}

static cv_id find_symbol(const cv_gprof_report *report, cv_id index)
{
    if (index < report->by_low_index->len)
        return g_array_index(report->by_low_index, cv_id, index) - 1;
    if (index < LOW_INDICES)
        return CV_NONE;
    return GPOINTER_TO_UINT(g_hash_table_lookup(report->by_high_index, GUINT_TO_POINTER(index))) -
           1;
}

cv_id cv_gprof_report_add_symbol(cv_gprof_report *report, cv_id index, cv_text label)
{
    cv_id known = find_symbol(report, index), stored = report->symbol_count + 1;
    if (known != CV_NONE)
        return known;
    if (index < LOW_INDICES && index >= report->by_low_index->len)
        g_array_set_size(report->by_low_index, index + 1);
    if (index < LOW_INDICES)
        g_array_index(report->by_low_index, cv_id, index) = stored;
    else if (index != CV_NONE)
        g_hash_table_insert(report->by_high_index, GUINT_TO_POINTER(index),
                            GUINT_TO_POINTER(stored));
    report->symbols = cv_array_grow(report->symbols, report->symbol_count, sizeof *report->symbols);
    report->symbols[report->symbol_count] = (cv_gprof_symbol){
        .index = index,
        .label = cv_gprof_report_keep(report, label),
        .calls = CV_UNKNOWN,
    };
    return report->symbol_count++;
}

void cv_gprof_report_prefetch(const cv_gprof_report *report, cv_id index)
{
    cv_id id = find_symbol(report, index);
    if (id != CV_NONE)
        __builtin_prefetch(&report->symbols[id]);
}

void cv_gprof_report_add_arc(cv_gprof_report *report, cv_id caller, cv_id callee, uint64_t count)
{
    report->symbols[callee].arc_count++;
    report->arcs = cv_array_grow(report->arcs, report->arc_count, sizeof *report->arcs);
    report->arcs[report->arc_count++] = (cv_gprof_arc){caller, callee, count};
}

void cv_gprof_report_add_spare_arc(cv_gprof_report *report, cv_gprof_arc arc)
{
    report->spare_arcs = cv_array_grow(report->spare_arcs, report->spare_count, sizeof arc);
    report->spare_arcs[report->spare_count++] = arc;
}

void cv_gprof_report_use_spare_arcs(cv_gprof_report *report)
{
    for (uint32_t i = 0; i < report->spare_count; i++) {
        cv_gprof_arc arc = report->spare_arcs[i];
        if (!report->symbols[arc.callee].has_all_callers)
            cv_gprof_report_add_arc(report, arc.caller, arc.callee, arc.count);
    }
    g_clear_pointer(&report->spare_arcs, g_free);
}

/* Consumes as much of `label` as `text` starts with, and returns whether that is all of it. Any run
 * of blanks stands for a space. */
static bool consume_label(cv_text *text, cv_text label)
{
    for (size_t i = 0; i < label.length; i++) {
        if (label.start[i] == ' ' && cv_scan_blanks(text))
            continue;
        if (text->length == 0 || text->start[0] != label.start[i])
            return false;
        *text = cv_text_after(*text, 1);
    }
    return true;
}

/* " (file)", which the next cell's " (12) " must not pass for. */
static bool scan_file(cv_text *text, cv_text *file)
{
    cv_text rest = *text;
    cv_id index;
    if (!cv_scan_blanks(&rest))
        return false;
    cv_text cell = rest;
    if (cv_gprof_scan_index(&cell, &index) || !cv_scan_literal(&rest, "("))
        return false;
    size_t depth = 1, length = 0;
    for (; length < rest.length && depth; length++) {
        depth += rest.start[length] == '(';
        depth -= rest.start[length] == ')';
    }
    *file = (cv_text){rest.start, length - (length > 0)};
    *text = cv_text_after(rest, length);
    return depth == 0;
}

/* Columns overflow and names may hold "[12]", so a cell counts only if it has the name that its
 * index is known by. */
void cv_gprof_report_add_names(cv_gprof_report *report, cv_text line)
{
    if (!memchr(line.start, '(', line.length))
        return;
    for (cv_scan_blanks(&line); line.length; cv_scan_blanks(&line)) {
        cv_id index;
        cv_text word, file;
        if (!cv_gprof_scan_index(&line, &index)) {
            cv_scan_word(&line, &word);
            continue;
        }
        cv_id id = find_symbol(report, index);
        if (id != CV_NONE && consume_label(&line, report->symbols[id].label) &&
            scan_file(&line, &file))
            report->symbols[id].file = cv_gprof_report_keep(report, file).start;
    }
}

bool cv_gprof_is_overhead(const cv_gprof_symbol *symbol)
{
    return !symbol->arc_count && cv_is_profiler_routine(cv_gprof_parse_label(symbol->label).name);
}
