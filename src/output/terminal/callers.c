/* -Tcallers: who calls a function and from which lines, what it calls, and by which paths. */
#include "output/terminal/columns.h"

#include <math.h>

enum { COST, SHARE, PART, CALLS };
enum { MOST_ROWS = 10, MOST_LINES = 4, MOST_PATHS = 5 };
/* Each takes a pass over the whole graph. */
enum { MOST_WITH_PATHS = 100 };

typedef struct {
    const cv_graph *graph;
    const cv_source_costs *costs;
    const cv_terminal *terminal;
    bool shows_all;
    cv_id function;
    GStrv names;
    cv_id *name_of; /* by node */
} subject;

/* A caller or a callee, or one line's calls. */
typedef struct {
    cv_id id;
    double total;
    uint64_t count;
} neighbour;

static int compare_neighbours(const void *left, const void *right)
{
    const neighbour *a = left, *b = right;
    if (fmax(a->total, 0) != fmax(b->total, 0))
        return fmax(a->total, 0) > fmax(b->total, 0) ? -1 : 1;
    return (a->count + 1 < b->count + 1) - (a->count + 1 > b->count + 1);
}

static GArray *list_neighbours(const cv_graph *graph, cv_id f, bool upward)
{
    GArray *rows = g_array_new(false, false, sizeof(neighbour));
    const uint32_t *first = upward ? graph->first_in : graph->first_out;
    for (uint32_t i = first[f]; i < first[f + 1]; i++) {
        const cv_edge *edge = &graph->edges[upward ? graph->in_edges[i] : i];
        /* What is left of a folded function's calls where start-up code made a few. */
        if (!upward && graph->nodes[f].library && edge->total < 1e-3 * graph->nodes[f].total &&
            graph->nodes[edge->callee].library)
            continue;
        neighbour next = {upward ? edge->caller : edge->callee, edge->total, edge->count};
        g_array_append_val(rows, next);
    }
    g_array_sort(rows, compare_neighbours);
    return rows;
}

static GArray *list_lines(const subject *s, cv_id caller, cv_id callee)
{
    GArray *rows = g_array_new(false, false, sizeof(neighbour));
    uint32_t count = 0;
    const cv_source_line *lines = cv_source_lines_of(s->costs, caller, &count);
    for (uint32_t i = 0; i < count; i++)
        for (cv_id c = lines[i].first_call; c < lines[i].first_call + lines[i].call_count; c++) {
            const cv_line_call *call = &s->costs->calls[c];
            if (call->callee == callee)
                g_array_append_val(rows, ((neighbour){call->line, call->total, call->count}));
        }
    g_array_sort(rows, compare_neighbours);
    return rows;
}

/* Without a unit that the column's heading gives. */
static cv_words format_cost(const cv_graph *graph, double cost)
{
    const char *unit = graph->metric->unit;
    cv_words words = cv_format_cost(cost, unit);
    if (strcmp(cv_cost_noun(graph->metric), unit) == 0 && strcmp(unit, "bytes") != 0)
        words.text[strcspn(words.text, " ")] = '\0';
    return words;
}

static void add_row(const subject *s, cv_text_table *table, neighbour row, bool uncertain,
                    const char *lead, const char *name, const char *trail)
{
    const cv_graph *graph = s->graph;
    double whole = graph->nodes[s->function].total;
    cv_words cells[CV_MAX_COLUMNS] = {[CALLS] = cv_calls_cell(row.count)};
    if (!isnan(row.total) && graph->total > 0) {
        cells[COST] = cv_mark_uncertain(format_cost(graph, row.total), uncertain);
        cells[SHARE] = cv_format_total_share(cv_graph_share(graph, row.total), uncertain);
        cells[PART] = cv_format_total_share(whole > 0 ? row.total / whole : 0, uncertain);
    }
    cv_text_table_add(table, cells, *lead ? CV_FAINT : CV_PLAIN, lead, name, trail);
}

static neighbour sum_from(const GArray *rows, unsigned first)
{
    neighbour sum = {CV_NONE, 0, CV_UNKNOWN};
    for (unsigned i = first; i < rows->len; i++) {
        sum.total += fmax(g_array_index(rows, neighbour, i).total, 0);
        sum.count = cv_count_add(sum.count, g_array_index(rows, neighbour, i).count);
    }
    return sum;
}

/* One row too many takes no more room than saying so. */
static unsigned count_shown(const subject *s, const GArray *rows, unsigned most)
{
    return s->shows_all || rows->len <= most + 1 ? rows->len : most;
}

static char *place_of(const subject *s, neighbour call)
{
    const cv_source_line *line = &s->costs->lines[call.id];
    return cv_place_text(line->file, line->line);
}

static void add_neighbour(const subject *s, cv_text_table *table, neighbour row, bool upward)
{
    cv_id caller = upward ? row.id : s->function, callee = upward ? s->function : row.id;
    bool uncertain = s->graph->nodes[caller].uncertain || s->graph->nodes[callee].uncertain;
    /* A folded function's own line says nothing of the calls made deep inside it. */
    bool has_lines = !s->graph->nodes[caller].library && !s->graph->grain.lines;
    g_autoptr(GArray) lines = list_lines(s, caller, has_lines ? callee : CV_NONE);
    g_autofree char *only =
        lines->len == 1 ? place_of(s, g_array_index(lines, neighbour, 0)) : NULL;
    g_autofree char *trail =
        g_strconcat(caller == callee ? " (itself)" : "", only ? "  " : "", only, NULL);
    add_row(s, table, row, uncertain, "", s->names[s->name_of[row.id]], trail);
    unsigned shown = only ? 0 : count_shown(s, lines, MOST_LINES);
    for (unsigned i = 0; i < shown; i++) {
        g_autofree char *place = place_of(s, g_array_index(lines, neighbour, i));
        add_row(s, table, g_array_index(lines, neighbour, i), uncertain, "  at ", place, "");
    }
    g_autofree char *rest = g_strdup_printf("%u more lines", lines->len - shown);
    if (!only && shown < lines->len)
        add_row(s, table, sum_from(lines, shown), uncertain, "  at ", rest, "");
}

static void write_neighbours(GString *out, const subject *s, bool upward)
{
    const cv_graph *graph = s->graph;
    g_autoptr(GArray) rows = list_neighbours(graph, s->function, upward);
    neighbour unknown = {CV_NONE, cv_graph_cost_without_caller(graph, s->function), CV_UNKNOWN};
    if (!rows->len && !(upward && unknown.total > 0))
        return;
    const cv_column_plan plans[] = {
        {cv_cost_noun(graph->metric), 5}, {"of all", 9}, {"of it", 3}, {"calls", 4}};
    cv_text_table table;
    cv_text_table_init(&table, plans, G_N_ELEMENTS(plans));
    cv_text_table_name(&table, upward ? "caller" : "callee");
    unsigned shown = count_shown(s, rows, MOST_ROWS);
    for (unsigned i = 0; i < shown; i++)
        add_neighbour(s, &table, g_array_index(rows, neighbour, i), upward);
    g_autofree char *rest = g_strdup_printf("(%u more; -n0 shows them)", rows->len - shown);
    if (shown < rows->len)
        add_row(s, &table, sum_from(rows, shown), false, "", rest, "");
    if (upward && unknown.total > 0)
        add_row(s, &table, unknown, false, "", "(caller unknown)", "");
    g_string_append_c(out, '\n');
    cv_text_table_write(&table, out, s->terminal);
}

static void write_paths(GString *out, const subject *s, const GArray *paths)
{
    if (!paths->len)
        return;
    bool is_exact = cv_graph_has_stacks(s->graph);
    const cv_column_plan plans[] = {
        {cv_cost_noun(s->graph->metric), 5}, {"of all", 9}, {"of it", 3}};
    cv_text_table table;
    cv_text_table_init(&table, plans, G_N_ELEMENTS(plans));
    cv_text_table_name(&table, is_exact ? "heaviest paths" : "heaviest paths, in proportion");
    table.cuts_ends = true;
    for (unsigned p = 0; p < paths->len; p++) {
        const cv_call_path *path = &g_array_index(paths, cv_call_path, p);
        g_autoptr(GString) text = g_string_new(NULL);
        for (uint32_t i = 0; i < path->length; i++) {
            g_string_append_printf(text, "%s← %s", i ? " " : "",
                                   s->names[s->name_of[path->callers[i]]]);
            g_autofree char *place = path->line && i == path->line_holder && !s->graph->grain.lines
                                         ? cv_place_text(path->file, path->line)
                                         : NULL;
            if (place)
                g_string_append_printf(text, " (%s)", place);
        }
        g_string_append(text, path->goes_on ? " ← …" : "");
        add_row(s, &table, (neighbour){CV_NONE, path->total, CV_UNKNOWN}, !is_exact, "", text->str,
                "");
    }
    g_string_append_c(out, '\n');
    cv_text_table_write(&table, out, s->terminal);
}

static void write_function(GString *out, const cv_report *report, bool has_paths, subject s)
{
    const cv_graph *graph = s.graph;
    g_autoptr(GArray) paths = has_paths ? cv_graph_paths_to(graph, s.function, MOST_PATHS)
                                        : g_array_new(false, false, sizeof(cv_call_path));
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(cv_id));
    cv_note_function(functions, s.name_of, s.function);
    for (int upward = 0; upward < 2; upward++) {
        g_autoptr(GArray) rows = list_neighbours(graph, s.function, upward);
        for (unsigned i = count_shown(&s, rows, MOST_ROWS); i-- > 0;)
            cv_note_function(functions, s.name_of, g_array_index(rows, neighbour, i).id);
    }
    for (unsigned p = 0; p < paths->len; p++)
        for (uint32_t i = 0; i < g_array_index(paths, cv_call_path, p).length; i++)
            cv_note_function(functions, s.name_of,
                             g_array_index(paths, cv_call_path, p).callers[i]);
    g_auto(GStrv) names =
        cv_terminal_names(report, (const cv_id *)(void *)functions->data, functions->len);
    s.names = names;
    cv_write_function_heading(out, report, s.function, names[0], s.terminal);
    write_neighbours(out, &s, true);
    write_neighbours(out, &s, false);
    write_paths(out, &s, paths);
    for (unsigned i = 0; i < functions->len; i++)
        s.name_of[g_array_index(functions, cv_id, i)] = CV_NONE;
}

void cv_write_callers(GString *out, const cv_report *report, uint32_t hot_spots,
                      const cv_pruning *pruning, const cv_terminal *terminal)
{
    cv_report newest = cv_write_newest_summary(out, report, terminal);
    const cv_graph *graph = newest.graph;
    g_autoptr(cv_source_costs) costs = cv_graph_lines(graph);
    g_autofree cv_id *ranked = cv_graph_rank(graph), *name_of = cv_ids_create(graph->node_count);
    bool any_chosen = false;
    for (uint32_t i = 0; i < graph->function_count; i++)
        any_chosen |= graph->nodes[ranked[i]].chosen;
    uint32_t written = 0;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        const cv_node *node = &graph->nodes[ranked[i]];
        bool is_hot = (i < hot_spots || !hot_spots) && (i == 0 || node->self > 0);
        if (any_chosen ? !node->chosen : !is_hot)
            continue;
        g_string_append(out, written++ ? "\n" : "");
        write_function(
            out, &newest, written <= MOST_WITH_PATHS,
            (subject){graph, costs, terminal, pruning->node_share == 0, ranked[i], NULL, name_of});
    }
}
