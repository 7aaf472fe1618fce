/* Choosing the lines to show, and giving them their text. */
#include "callviz/output.h"
#include "output/source/files.h"

#include <math.h>
#include <stdlib.h>

enum {
    CONTEXT = 2, /* lines on each side of a hot one */
    LONGEST_LINE = 200,
    TAB = 4,
};

typedef struct {
    const cv_graph *graph;
    cv_source_costs *costs;
    const cv_source_search *search;
    GHashTable *files; /* cv_source_file, by the profile's name for it */
    GArray *warnings;
    GArray *excerpts;
    double least;
} annotator;

/* Where calls have no known cost, the inlined ones still do. */
static void fill_totals(cv_source_costs *costs)
{
    for (cv_source_line *line = costs->lines; line && line < costs->lines + costs->line_count;
         line++) {
        double known = line->self;
        for (cv_id c = line->first_call; c < line->first_call + line->call_count; c++)
            known += fmax(costs->calls[c].total, 0);
        if (isnan(line->total) && known > line->self)
            line->total = known;
    }
}

static double weight_of(const cv_source_line *line)
{
    return isnan(line->total) ? line->self : line->total;
}

static char *printable_line(const char *start, const char *end)
{
    end -= end > start && end[-1] == '\r';
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = start; at < end && text->len < 8 * (size_t)LONGEST_LINE; at++)
        if (*at == '\t')
            g_string_append_printf(text, "%*s", (int)(TAB - text->len % TAB), "");
        else
            g_string_append_c(text, *at ? *at : ' ');
    return cv_printable(g_strchomp(text->str), LONGEST_LINE);
}

/* Returns false if a line with cost lies past the file's end. Context there is dropped. */
static bool add_text(cv_excerpt *excerpt, const cv_source_file *file)
{
    const char *at = file->text, *end = file->text + file->length;
    at += g_str_has_prefix(at, "\xEF\xBB\xBF") ? 3 : 0;
    uint32_t number = 1, kept = 0;
    bool fits = true;
    for (uint32_t i = 0; i < excerpt->line_count; i++) {
        cv_annotated_line line = excerpt->lines[i];
        const char *next = NULL;
        while ((next = memchr(at, '\n', (size_t)(end - at))) && number < line.number) {
            at = next + 1;
            number++;
        }
        if (number == line.number && at < end)
            line.text = printable_line(at, next ? next : end);
        else if (line.total == 0 && !line.call_count)
            continue;
        fits &= line.text != NULL;
        excerpt->lines[kept++] = line;
    }
    excerpt->line_count = kept;
    return fits;
}

static int compare_calls(const void *left, const void *right)
{
    const cv_line_call *a = left, *b = right;
    double first = fmax(a->total, 0), second = fmax(b->total, 0);
    if (first != second)
        return first > second ? -1 : 1;
    return (a->callee > b->callee) - (a->callee < b->callee);
}

/* `known` is the first line with figures that is not before `number`, and `end` follows the last.
 */
static void add_line(const annotator *a, cv_excerpt *excerpt, uint32_t number,
                     const cv_source_line **known, const cv_source_line *end)
{
    cv_annotated_line line = {.number = number};
    line.follows_gap =
        excerpt->line_count && excerpt->lines[excerpt->line_count - 1].number + 1 < number;
    while (*known < end && (*known)->line < number)
        ++*known;
    if (*known < end && (*known)->line == number) {
        line.self = (*known)->self;
        line.total = (*known)->total;
        line.call_count = (*known)->call_count;
    }
    if (line.call_count && a->costs) {
        line.calls = g_memdup2(&a->costs->calls[(*known)->first_call],
                               line.call_count * sizeof(cv_line_call));
        qsort(line.calls, line.call_count, sizeof(cv_line_call), compare_calls);
    }
    excerpt->lines = cv_array_grow(excerpt->lines, excerpt->line_count, sizeof line);
    excerpt->lines[excerpt->line_count++] = line;
}

/* A gap of a line or two takes no less room than the lines do. */
static void add_lines(const annotator *a, cv_excerpt *excerpt, const cv_source_line *lines,
                      const cv_source_line *end, double least, bool has_text)
{
    const cv_function *function = cv_graph_function(a->graph, excerpt->function);
    const cv_source_line *known = lines;
    uint64_t context = has_text ? CONTEXT : 0, next = 1;
    bool has_heading = has_text && function->line && function->file == lines->file;
    for (const cv_source_line *line = lines; line < end; line++) {
        if (weight_of(line) < least)
            continue;
        uint64_t first = MAX(line->line, context + next) - context;
        if (has_heading && !excerpt->line_count && function->line < first) {
            add_line(a, excerpt, function->line, &known, end);
            next = (uint64_t)function->line + 1;
            first = MAX(first, next);
        }
        if (excerpt->line_count && first <= next + context)
            first = next;
        for (next = first; next <= MIN(line->line + context, UINT32_MAX); next++)
            add_line(a, excerpt, (uint32_t)next, &known, end);
    }
}

static void warn_of_staleness(annotator *a, cv_excerpt *excerpt, const char *path, const char *how)
{
    g_autofree char *printable = cv_printable(path, 300);
    excerpt->note = g_strdup_printf("This file %s, so the lines may not match.", how);
    g_autofree char *warning = g_strdup_printf(
        "%s %s, so its lines may not match the costs; build and profile again", printable, how);
    cv_warnings_add(a->warnings, "stale-source", warning, true);
}

static void add_excerpt(annotator *a, const cv_source_line *lines, const cv_source_line *end,
                        double least)
{
    const cv_source_line *hot = lines;
    while (hot < end && weight_of(hot) < least)
        hot++;
    if (hot == end)
        return;
    const char *named = lines->file ? lines->file : "";
    cv_source_file *file = g_hash_table_lookup(a->files, named);
    if (!file) {
        file = cv_source_file_open(named, a->search, !a->graph->nodes[lines->function].library);
        g_hash_table_insert(a->files, (void *)named, file);
    }
    cv_excerpt excerpt = {.function = lines->function, .file = named};
    add_lines(a, &excerpt, lines, end, least, file->text != NULL);
    if (!file->text) {
        g_autofree char *problem = cv_printable(file->problem, 400);
        excerpt.note = g_strdup_printf("No source text: %s.", problem);
    } else if (!add_text(&excerpt, file) || file->staleness) {
        warn_of_staleness(a, &excerpt, file->path,
                          file->staleness ? file->staleness : "is shorter than what was compiled");
    }
    g_array_append_val(a->excerpts, excerpt);
}

static const cv_source_line *end_of_file(const cv_source_line *line, const cv_source_line *end)
{
    const char *file = line->file;
    while (line < end && line->file == file)
        line++;
    return line;
}

/* Or else the line that called the inlined code would seem to cost nothing. */
static void explain_inlining(cv_excerpt *excerpt)
{
    g_autofree char *rest = excerpt->note;
    excerpt->note = g_strjoin(" ",
                              "Code from other files was inlined into it, and this profile does "
                              "not say at which of its lines; a sampled one from callviz run does.",
                              rest, NULL);
}

static void add_function(annotator *a, cv_id f)
{
    uint32_t count = 0;
    const cv_source_line *lines = cv_source_lines_of(a->costs, f, &count);
    if (!count) {
        const cv_function *function = cv_graph_function(a->graph, f);
        g_autofree char *place = cv_place_text(function->file, function->line);
        cv_excerpt excerpt = {
            .function = f,
            .note = function->file && function->line
                        ? g_strdup_printf("It starts at %s; its lines' costs are unknown.", place)
                        : g_strdup("Its lines are unknown.")};
        g_array_append_val(a->excerpts, excerpt);
        return;
    }
    /* In a light function, the lines that matter to it. */
    double heaviest = 0;
    for (uint32_t i = 0; i < count; i++)
        heaviest = MAX(heaviest, weight_of(&lines[i]));
    double least = MIN(a->least, heaviest / 10);
    const char *own_file = cv_graph_function(a->graph, f)->file;
    unsigned first_other = 0;
    for (int is_other = 0; is_other < 2; is_other++) {
        first_other = a->excerpts->len;
        for (const cv_source_line *line = lines, *next; line < lines + count; line = next) {
            next = end_of_file(line, lines + count);
            if ((line->file != own_file) == is_other)
                add_excerpt(a, line, next, least);
        }
    }
    if (own_file && first_other < a->excerpts->len && !a->graph->profile->knows_inlining)
        explain_inlining(&g_array_index(a->excerpts, cv_excerpt, first_other));
}

static void clear_excerpt(void *data)
{
    cv_excerpt *excerpt = data;
    for (uint32_t i = 0; i < excerpt->line_count; i++) {
        g_free(excerpt->lines[i].text);
        g_free(excerpt->lines[i].calls);
    }
    g_free(excerpt->lines);
    g_free(excerpt->note);
}

GArray *cv_annotate_source(const cv_graph *graph, const GArray *functions, double least_share,
                           const cv_source_search *search, GArray *warnings)
{
    static const char no_lines[] =
        "the profile has no costs by line, so there is no source to show; build compiled code with "
        "-g, and use callviz run, or give callviz gmon.out or perf.data itself";
    g_autoptr(cv_source_costs) costs = cv_graph_lines(graph);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                        (GDestroyNotify)cv_source_file_destroy);
    annotator a = {graph,
                   costs,
                   search,
                   files,
                   warnings,
                   g_array_new(false, false, sizeof(cv_excerpt)),
                   least_share * graph->total};
    g_array_set_clear_func(a.excerpts, clear_excerpt);
    if (costs)
        fill_totals(costs);
    bool has_lines = cv_has_own_lines(graph, costs);
    for (unsigned i = 0; i < functions->len; i++)
        add_function(&a, g_array_index(functions, cv_id, i));
    for (unsigned i = 0; i < functions->len; i++)
        has_lines |= costs && graph->nodes[g_array_index(functions, cv_id, i)].chosen;
    if (!has_lines)
        cv_warnings_add(warnings, "no-lines", no_lines, true);
    return a.excerpts;
}
