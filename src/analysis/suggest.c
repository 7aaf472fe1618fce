/* The names nearest to a pattern that matched nothing. */
#include "analysis/graph.h"
#include "callviz/names.h"

enum { SUGGESTIONS = 4, LONGEST = 80 };

typedef struct {
    char *names[SUGGESTIONS];
    size_t distances[SUGGESTIONS];
    char wanted[LONGEST + 1];
} shortlist;

/* The edits needed to make `wanted` some part of `name`, with `name`'s extra length to break ties.
 */
static size_t distance_to(const char *wanted, const char *name)
{
    size_t length = strlen(wanted), name_length = strnlen(name, 4 * LONGEST);
    size_t column[LONGEST + 1], best = length;
    for (size_t i = 0; i <= length; i++)
        column[i] = i;
    for (size_t j = 0; j < name_length; j++) {
        size_t diagonal = 0;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (wanted[i - 1] != g_ascii_tolower(name[j]));
            diagonal = column[i];
            column[i] = MIN(replaced, MIN(column[i], column[i - 1]) + 1);
        }
        best = MIN(best, column[length]);
    }
    return best * 16 + MIN(MAX(length, name_length) - MIN(length, name_length), 24);
}

static void start(shortlist *list, const char *pattern)
{
    *list = (shortlist){0};
    for (size_t length = 0; *pattern && length < LONGEST; pattern++)
        if (!strchr("*?^$\\", *pattern))
            list->wanted[length++] = g_ascii_tolower(*pattern);
}

static void consider(shortlist *list, const char *name)
{
    size_t distance = distance_to(list->wanted, name), place = 0;
    for (; place < SUGGESTIONS && list->names[place] && list->distances[place] <= distance; place++)
        if (strcmp(list->names[place], name) == 0)
            return;
    if (place == SUGGESTIONS)
        return;
    g_free(list->names[SUGGESTIONS - 1]);
    for (size_t i = SUGGESTIONS - 1; i > place; i--) {
        list->names[i] = list->names[i - 1];
        list->distances[i] = list->distances[i - 1];
    }
    list->names[place] = g_strdup(name);
    list->distances[place] = distance;
}

static void fail(shortlist *list, const char *option, const char *pattern, const char *kind,
                 GError **error)
{
    g_autoptr(GString) advice = g_string_new(list->names[0] ? "the nearest are" : "there are none");
    for (size_t i = 0; i < SUGGESTIONS && list->names[i]; i++) {
        g_string_append_printf(advice, "%s %.200s", i ? "," : "", list->names[i]);
        g_free(list->names[i]);
    }
    g_set_error(error, CV_ERROR, CV_ERROR_FAILED, "%s %.200s matches no %s; %s", option, pattern,
                kind, advice->str);
}

void cv_graph_fail_unmatched(const cv_graph *graph, const char *option, const char *pattern,
                             GError **error)
{
    shortlist list;
    start(&list, pattern);
    g_autofree cv_id *ranked = cv_graph_rank(graph);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        g_autofree char *name = cv_public_name_text(cv_graph_function(graph, ranked[i]));
        consider(&list, name);
    }
    fail(&list, option, pattern, "function", error);
}

void cv_graph_fail_unmatched_module(const cv_graph *graph, const char *option, const char *pattern,
                                    GError **error)
{
    shortlist list;
    start(&list, pattern);
    for (uint32_t i = 0; i < graph->function_count; i++)
        if (cv_graph_function(graph, graph->order[i])->module)
            consider(&list, cv_graph_function(graph, graph->order[i])->module);
    fail(&list, option, pattern, "module", error);
}
