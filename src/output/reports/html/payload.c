#include "output/reports/html/payload.h"
#include "output/reports/html/slice.h"
#include "output/reports/html/table.h"

/* Each slice is a pass over the profile, and adds to the page. */
enum { MOST_SLICES = 64, MOST_THREADS = 16, MOST_ROWS = 500000 };

typedef struct {
    GString *out;
    const cv_report *report;
    const cv_page_parts *parts;
    cv_function_list *functions;
    size_t slice_count, row_count;
} writer;

static bool has_room(const writer *w)
{
    return w->slice_count < MOST_SLICES && w->row_count < MOST_ROWS;
}

/* Returns an array of cv_thread, costliest first. A comparison goes by their names alone, as ids
 * differ from run to run. */
static GArray *list_threads(const cv_report *report)
{
    const cv_graph *graph = report->newest;
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(cv_thread));
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    if (report->comparison && !report->comparison->sides[0].graph->thread_count)
        return threads;
    for (uint32_t i = 0; i < graph->thread_count; i++) {
        cv_thread thread = graph->profile->threads[graph->threads[i].thread];
        thread.id = report->comparison ? -1 : thread.id;
        if (!report->comparison || (thread.name && g_hash_table_add(names, (void *)thread.name)))
            g_array_append_val(threads, thread);
    }
    return g_array_set_size(threads, threads->len > 1 ? threads->len : 0);
}

static void put_slice(writer *w, const cv_report *report, const cv_thread *thread)
{
    g_string_append(w->out, w->slice_count++ ? ",\n{" : "\n{");
    if (thread) {
        cv_put_printable(w->out, "\"thread\":{\"name\":", thread->name);
        cv_json_put_count(w->out, ",\"id\":", thread->id < 0 ? CV_UNKNOWN : (uint64_t)thread->id);
        g_string_append_c(w->out, '}');
    } else {
        g_autoptr(GArray) threads = list_threads(report);
        cv_json_put_count(w->out, "\"threadCount\":", threads->len);
    }
    /* What is amiss with the other slices' source is said on the page alone. */
    g_autoptr(GArray) unsaid = cv_warnings_create();
    cv_source_request source = w->parts->source;
    source.warnings = report == w->report ? source.warnings : unsaid;
    w->row_count += cv_write_slice(w->out, report, w->functions, &source);
    g_string_append_c(w->out, '}');
}

typedef struct {
    const char *name; /* NULL for the report's own */
    GArray *threads;
} metric;

static void put_thread_slices(writer *w, const metric *of)
{
    const cv_slicer *slicer = w->parts->slicer;
    for (unsigned t = 0; t < MIN(of->threads->len, MOST_THREADS) && has_room(w); t++) {
        const cv_thread *thread = &g_array_index(of->threads, cv_thread, t);
        cv_report slice;
        if (slicer->make(slicer->data, of->name, thread, &slice))
            put_slice(w, &slice, thread);
    }
}

/* The report's own numbers, then its other metrics, then their threads, while there is room. */
static void put_slices(writer *w)
{
    const cv_slicer *slicer = w->parts->slicer;
    const cv_profile *profile = w->report->newest->profile;
    g_autofree metric *metrics = g_new(metric, profile->metric_count + 1);
    size_t count = 0, left_out = 0;
    g_string_append(w->out, "\"slices\":[");
    put_slice(w, w->report, NULL);
    metrics[count++] = (metric){NULL, list_threads(w->report)};
    for (cv_id m = 0; slicer->has_other_metrics && m < profile->metric_count; m++) {
        const char *name = profile->metrics[m]->name;
        cv_report slice;
        /* One that lost its negative costs would mislead. */
        if (profile->metrics[m] == w->report->newest->metric || profile->metrics[m]->had_negatives)
            continue;
        if (!has_room(w)) {
            left_out++;
        } else if (slicer->make(slicer->data, name, NULL, &slice)) {
            put_slice(w, &slice, NULL);
            metrics[count++] = (metric){name, list_threads(&slice)};
        }
    }
    for (size_t m = 0; m < count; m++) {
        put_thread_slices(w, &metrics[m]);
        g_array_unref(metrics[m].threads);
    }
    cv_json_put_count(w->out, "],\n\"metricsLeftOut\":", left_out);
}

static void add_member(const writer *w, cv_table *members, cv_id box, const cv_function *function)
{
    cv_table_start_row(members);
    cv_table_put_id(members, "box", box);
    cv_table_put_id(members, "function", cv_function_list_add(w->functions, function));
}

/* The kernel's box stands for those of its functions that the drawn graph lacks. */
static void add_kernel_members(const writer *w, cv_table *members, cv_id box)
{
    const cv_graph *drawn = w->parts->drawn, *graph = w->report->graph;
    g_autoptr(GHashTable) apart = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < drawn->function_count; i++)
        if (cv_graph_function(drawn, drawn->order[i])->flags & CV_FUNCTION_KERNEL)
            g_hash_table_add(apart, (void *)cv_graph_function(drawn, drawn->order[i])->name);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        const cv_function *function = cv_graph_function(graph, graph->order[i]);
        if (function->flags & CV_FUNCTION_KERNEL && !g_hash_table_contains(apart, function->name))
            add_member(w, members, box, function);
    }
}

/* The callees of "caller unknown". Where that is the kernel's box, they are its stacks' starts. */
static void add_callees(const writer *w, cv_table *members, cv_id box)
{
    const cv_graph *drawn = w->parts->drawn, *graph = w->report->graph;
    cv_id group = w->parts->picture.scene->nodes[box].function;
    const uint32_t kernel_box = CV_FUNCTION_GROUP | CV_FUNCTION_KERNEL;
    for (cv_id a = drawn->first_out[group]; a < drawn->first_out[group + 1]; a++) {
        const cv_function *callee = cv_graph_function(drawn, drawn->edges[a].callee);
        if ((callee->flags & kernel_box) != kernel_box) {
            add_member(w, members, box, callee);
            continue;
        }
        for (uint32_t i = 0; i < graph->function_count; i++) {
            const cv_function *function = cv_graph_function(graph, graph->order[i]);
            if (function->flags & CV_FUNCTION_KERNEL && graph->nodes[graph->order[i]].outermost > 0)
                add_member(w, members, box, function);
        }
    }
}

static void put_picture(const writer *w)
{
    const cv_scene *scene = w->parts->picture.scene;
    uint32_t known = w->functions->count;
    cv_table boxes = {0}, members = {0}, arrows = {0};
    for (cv_id b = 0; b < scene->node_count; b++) {
        const cv_scene_node *node = &scene->nodes[b];
        cv_id function = cv_function_list_add(w->functions, node->identity);
        bool is_kernel = node->identity->flags & CV_FUNCTION_KERNEL;
        cv_table_start_row(&boxes);
        cv_table_put_id(&boxes, "function", function);
        cv_table_put_count(&boxes, "isKernel", is_kernel);
        cv_table_put_count(&boxes, "isCold", node->is_cold);
        /* "kernel" and "caller unknown" are only in the picture, so they list their functions. */
        if (function >= known && node->identity->flags & CV_FUNCTION_GROUP)
            (is_kernel ? add_kernel_members : add_callees)(w, &members, b);
    }
    for (cv_id a = 0; a < scene->edge_count; a++) {
        cv_table_start_row(&arrows);
        cv_table_put_id(&arrows, "from", scene->edges[a].from);
        cv_table_put_id(&arrows, "to", scene->edges[a].to);
        cv_table_put_count(&arrows, "isHeaviest", scene->edges[a].on_heaviest_path);
    }
    cv_table_write(&boxes, w->out, ",\n\"boxes\":");
    cv_table_write(&members, w->out, ",\n\"members\":");
    cv_table_write(&arrows, w->out, ",\n\"arrows\":");
}

void cv_write_payload(GString *out, const cv_report *report, const cv_page_parts *parts)
{
    g_autoptr(GString) json = g_string_new("{");
    cv_function_list functions;
    cv_function_list_init(&functions);
    writer w = {.out = json, .report = report, .parts = parts, .functions = &functions};
    put_slices(&w);
    put_picture(&w);
    cv_function_list_write(&functions, json, report->full_names);
    cv_function_list_finish(&functions);
    g_string_append_c(json, '}');
    for (const char *at = json->str; *at; at++) {
        if (*at == '<')
            g_string_append(out, "\\u003c");
        else
            g_string_append_c(out, *at);
    }
}
