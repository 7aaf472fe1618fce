/* The runs behind a profile. */
#include "model/lookup.h"

#include <math.h>
#include <stdlib.h>

static double sum_column(const cv_column *column)
{
    double sum = 0;
    for (uint32_t i = 0; i < column->length; i++)
        sum += column->values[i];
    return sum;
}

double cv_profile_whole(const cv_profile *profile)
{
    const cv_metric *metric = profile->metrics[profile->default_metric];
    return sum_column(&metric->flat_self) + sum_column(&metric->frame_self) + metric->omitted;
}

double cv_profile_unseen_seconds(const cv_profile *profile, const cv_run_figures *run)
{
    const cv_metric *metric = profile->metrics[profile->default_metric];
    if (!run->known || !cv_is_cpu_time(metric->name) || strcmp(metric->unit, "seconds") != 0)
        return NAN;
    return run->user_seconds + run->system_seconds - cv_profile_whole(profile) - metric->overhead;
}

static int compare_threads(const void *left, const void *right)
{
    const cv_thread *a = *(cv_thread *const *)left, *b = *(cv_thread *const *)right;
    int order = g_strcmp0(a->name, b->name);
    return order ? order : (a->id > b->id) - (a->id < b->id);
}

/* The nth thread of a name is the same in every run. `known` has a GArray of ids for each name. */
static void align_threads(cv_profile *run, GHashTable *known)
{
    g_autofree cv_thread **order = g_new(cv_thread *, run->thread_count + 1);
    for (cv_id t = 0; t < run->thread_count; t++)
        order[t] = &run->threads[t];
    qsort((void *)order, run->thread_count, sizeof *order, compare_threads);
    for (uint32_t i = 0, rank = 0; i < run->thread_count; i++) {
        const char *name = order[i]->name ? order[i]->name : "";
        GArray *ids = g_hash_table_lookup(known, name);
        if (!ids)
            g_hash_table_insert(known, (void *)name,
                                ids = g_array_new(false, false, sizeof(int64_t)));
        rank = i && order[i - 1]->name == order[i]->name ? rank + 1 : 0;
        if (rank == ids->len)
            g_array_append_val(ids, order[i]->id);
        order[i]->id = g_array_index(ids, int64_t, rank);
    }
}

cv_profile *cv_profile_sum_runs(const GPtrArray *runs, GError **error)
{
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    for (unsigned i = 0; i < runs->len; i++)
        align_threads(runs->pdata[i], known);
    g_autoptr(cv_profile) sum = cv_profile_copy_sorted_facts(runs->pdata[0]);
    for (unsigned i = 1; i < runs->len; i++)
        if (!cv_profile_merge(sum, runs->pdata[i], error)) {
            g_prefix_error(error, "run %u: ", i + 1);
            return NULL;
        }
    return g_steal_pointer(&sum);
}

uint64_t cv_count_mean(uint64_t count, size_t runs)
{
    if (count == CV_UNKNOWN || count == 0)
        return count;
    return MAX(1, count / runs + (2 * (count % runs) >= runs));
}

cv_run_figures cv_run_figures_mean(cv_run_figures sum, size_t runs)
{
    sum.wall_seconds /= (double)runs;
    sum.user_seconds /= (double)runs;
    sum.system_seconds /= (double)runs;
    return sum;
}

static void divide_metric(cv_metric *metric, double runs)
{
    cv_column *costs[] = {&metric->flat_self, &metric->flat_total, &metric->edge_total,
                          &metric->frame_self};
    for (size_t c = 0; c < G_N_ELEMENTS(costs); c++)
        for (uint32_t i = 0; i < costs[c]->length; i++)
            costs[c]->values[i] /= runs;
    metric->period /= runs;
    metric->omitted /= runs;
    metric->overhead /= runs;
}

cv_profile *cv_profile_average_runs(GPtrArray *runs, GError **error)
{
    cv_profile *mean = cv_profile_sum_runs(runs, error);
    if (!mean)
        return NULL;
    for (cv_id m = 0; m < mean->metric_count; m++)
        divide_metric(mean->metrics[m], runs->len);
    for (cv_id i = 0; i < mean->flat_count; i++)
        mean->flat[i].calls = cv_count_mean(mean->flat[i].calls, runs->len);
    for (cv_id i = 0; i < mean->edge_count; i++)
        mean->edges[i].count = cv_count_mean(mean->edges[i].count, runs->len);
    for (cv_id i = 0; i < mean->frame_count; i++)
        mean->frames[i].calls = cv_count_mean(mean->frames[i].calls, runs->len);
    mean->run = cv_run_figures_mean(mean->run, runs->len);
    mean->runs = g_ptr_array_ref(runs);
    return mean;
}

void cv_profile_split_runs(cv_profile *profile, GPtrArray *list)
{
    if (!profile->runs) {
        g_ptr_array_add(list, profile);
        return;
    }
    for (unsigned i = 0; i < profile->runs->len; i++) {
        cv_profile *run = g_steal_pointer(&profile->runs->pdata[i]);
        cv_profile_set_format(run, profile->format);
        run->title = cv_profile_intern(run, cv_text_of(profile->title));
        run->unwound = profile->unwound;
        run->saved_by_line = profile->saved_by_line;
        run->run.status = profile->run.status; /* which may be that of a run that was left out */
        cv_warnings_add_all(run->warnings, profile->warnings);
        g_ptr_array_add(list, run);
    }
    cv_profile_destroy(profile);
}
