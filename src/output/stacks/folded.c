/* Folded stacks: "root;caller;leaf weight", a line for each stack. */
#include "callviz/names.h"
#include "callviz/output.h"
#include "callviz/stacks.h"
#include "output/stacks/amounts.h"

#include <math.h>

typedef struct {
    const cv_profile *stacks;
    GPtrArray *labels; /* by location */
    uint64_t *amounts; /* by frame; NULL where weights keep their fractions */
} folding;

/* The reader takes all of these apart again. */
static char *write_label(const cv_function *function, const cv_location *location, bool is_shared,
                         unsigned repeat)
{
    g_autoptr(GString) label = g_string_new(function->name);
    const char *file = location->line ? location->file : is_shared ? function->file : NULL;
    if (repeat)
        g_string_append_printf(label, " #%u", repeat + 1);
    if (file)
        g_string_append_printf(label, " (%s:%u)", file,
                               location->line ? location->line : function->line);
    else if (is_shared && function->module)
        g_string_prepend(g_string_prepend_c(label, '`'), function->module);
    if (function->flags & CV_FUNCTION_KERNEL)
        g_string_append(label, "_[k]");
    g_string_replace(label, ";", CV_FOLDED_SEMICOLON, 0);
    return cv_printable(label->str, 0);
}

/* Returns how often it was counted before. */
static unsigned count(GHashTable *counts, gconstpointer key)
{
    unsigned before = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
    g_hash_table_insert(counts, (gpointer)key, GUINT_TO_POINTER(before + 1));
    return before;
}

/* Namesakes are told apart by their file or module, or else by a number. */
static GPtrArray *create_labels(const cv_profile *stacks)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (cv_id f = 0; f < stacks->function_count; f++)
        count(names, stacks->functions[f].name);
    GPtrArray *labels = g_ptr_array_new_full(stacks->location_count, g_free);
    for (cv_id l = 0; l < stacks->location_count; l++) {
        const cv_location *location = &stacks->locations[l];
        const cv_function *function = &stacks->functions[location->function];
        bool is_shared = GPOINTER_TO_UINT(g_hash_table_lookup(names, function->name)) > 1;
        unsigned repeat = is_shared && !location->line
                              ? count(taken, write_label(function, location, true, 0))
                              : 0;
        g_ptr_array_add(labels, write_label(function, location, is_shared, repeat));
    }
    return labels;
}

static bool has_weight(const folding *fold, cv_id frame)
{
    return fold->amounts ? fold->amounts[frame] > 0
                         : cv_column_get(&fold->stacks->metrics[0]->frame_self, frame) > 0;
}

static bool check_size(const folding *fold, GError **error)
{
    const cv_profile *stacks = fold->stacks;
    g_autofree double *lengths = g_new0(double, stacks->frame_count + 1);
    g_autofree size_t *label_lengths = g_new0(size_t, stacks->location_count + 1);
    for (cv_id l = 0; l < stacks->location_count; l++)
        label_lengths[l] = strlen(fold->labels->pdata[l]) + 1;
    double size = 0;
    for (cv_id i = 0; i < stacks->frame_count; i++) {
        const cv_profile_frame *frame = &stacks->frames[i];
        lengths[i] = lengths[MIN(frame->parent, stacks->frame_count)] +
                     (double)label_lengths[frame->location];
        size += has_weight(fold, i) ? lengths[i] : 0;
    }
    return size <= CV_MAX_UNPACKED ||
           cv_fail(error, "the folded stacks would pass the limit of 1 GiB; leave small functions "
                          "out with -n, or write -Tpprof");
}

static char *write_line(const folding *fold, cv_id leaf, GPtrArray *parts)
{
    const cv_profile_frame *frames = fold->stacks->frames;
    g_ptr_array_set_size(parts, (int)frames[leaf].depth + 1);
    parts->pdata[frames[leaf].depth] = NULL;
    for (cv_id i = leaf; i != CV_NONE; i = frames[i].parent)
        parts->pdata[frames[i].depth - 1] = fold->labels->pdata[frames[i].location];
    g_autofree char *stack = g_strjoinv(";", (char **)parts->pdata);
    const char *indent = stack[0] == '#' ? " " : ""; /* or it would be a comment */
    if (fold->amounts)
        return g_strdup_printf("%s%s %" G_GUINT64_FORMAT "\n", indent, stack, fold->amounts[leaf]);
    /* FlameGraph takes no exponent. */
    double weight = fold->stacks->metrics[0]->frame_self.values[leaf];
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s%s %.*f", indent, stack, (int)MAX(14 - log10(weight), 1), weight);
    while (line->str[line->len - 1] == '0')
        g_string_truncate(line, line->len - 1);
    g_string_truncate(line, line->len - (line->str[line->len - 1] == '.'));
    return g_strconcat(line->str, "\n", NULL);
}

static int compare_lines(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Times are written as counts where every sample costs the same, since readers take them so. */
static double choose_scale(const cv_metric *metric)
{
    if (strcmp(metric->unit, "seconds") != 0)
        return 1;
    bool are_counts = metric->sampled && metric->period > 0;
    for (cv_id i = 0; are_counts && i < metric->frame_self.length; i++)
        are_counts = fabs(remainder(metric->frame_self.values[i] / metric->period, 1)) < 1e-3;
    return are_counts ? 1 / metric->period : CV_NANOSECONDS;
}

bool cv_write_folded(GString *out, const cv_graph *graph, GError **error)
{
    if (!graph->tree)
        return cv_fail(error, "-Tfolded needs call stacks, and this profile has none; record with "
                              "`callviz run` or `perf record -g`, or write -Tpprof");
    g_autoptr(cv_profile) stacks = cv_stacks_create(&graph, 1, false, error);
    if (!stacks)
        return false;
    const cv_metric *metric = stacks->metrics[0];
    g_autofree uint64_t *amounts = NULL;
    if (!cv_has_fine_weights(metric) &&
        !(amounts = cv_round_costs(stacks, &metric->frame_self, choose_scale(metric), error)))
        return false;
    g_autoptr(GPtrArray) labels = create_labels(stacks);
    folding fold = {stacks, labels, amounts};
    if (!check_size(&fold, error))
        return false;

    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (cv_id i = 0; i < stacks->frame_count; i++)
        if (has_weight(&fold, i))
            g_ptr_array_add(lines, write_line(&fold, i, parts));
    g_ptr_array_sort(lines, compare_lines);
    for (guint i = 0; i < lines->len; i++)
        g_string_append(out, lines->pdata[i]);
    return true;
}
