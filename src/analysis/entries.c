/* Telling the stacks that start where a program or thread does from those that broke off. */
#include "analysis/graph.h"

static bool is_listed(const char *name, const char *const *list)
{
    /* perf keeps symbol versions, after an @. */
    for (; *list; list++)
        if ((*list)[0] == name[0] && g_str_has_prefix(name, *list) &&
            strchr("@", name[strlen(*list)]))
            return true;
    return false;
}

bool cv_is_main(const char *name)
{
    static const char *const names[] = {"main", "_main", "wmain", "WinMain", "wWinMain", NULL};
    return is_listed(name, names);
}

bool cv_is_nameless(const char *name)
{
    return g_str_has_prefix(name, "0x") || g_str_has_prefix(name, "[unknown");
}

bool cv_is_start_up(const char *name)
{
    static const char *const names[] = {"_start",
                                        "__start",
                                        "__libc_start_main",
                                        "__libc_start_main_impl",
                                        "__libc_start_main_alias_2",
                                        "__libc_start_call_main",
                                        "generic_start_main",
                                        "libc_start_main_stage2",
                                        "(below main)",
                                        "clone",
                                        "clone3",
                                        "__clone",
                                        "__clone3",
                                        "__GI___clone",
                                        "__GI___clone3",
                                        "start_thread",
                                        "thread_start",
                                        "_pthread_start",
                                        "RtlInitializeExceptionChain",
                                        "RtlUserThreadStart",
                                        "__RtlUserThreadStart",
                                        "_RtlUserThreadStart",
                                        "BaseThreadInitThunk",
                                        "mainCRTStartup",
                                        "__tmainCRTStartup",
                                        "__scrt_common_main_seh",
                                        "invoke_main",
                                        NULL};
    return is_listed(name, names);
}

bool cv_graph_is_start_up(const cv_graph *graph, cv_id f)
{
    return graph->nodes[f].start_up ||
           (!graph->nodes[f].pinned && cv_is_start_up(cv_graph_function(graph, f)->name));
}

/* Where the loader, the kernel's own threads and Go's runtime start. */
static bool is_other_entry(const char *name)
{
    static const char *const names[] = {"_dl_start",
                                        "_dl_start_user",
                                        "_dl_sysdep_start",
                                        "_dl_init",
                                        "dl_main",
                                        "__run_exit_handlers",
                                        "ret_from_fork",
                                        "ret_from_fork_asm",
                                        "kthread",
                                        "kernel_thread_helper",
                                        "start_secondary",
                                        "secondary_start_kernel",
                                        "start_kernel",
                                        "cpu_startup_entry",
                                        "cpu_idle",
                                        "runtime.main",
                                        "runtime.goexit",
                                        "runtime.goexit.abi0",
                                        "runtime.mstart",
                                        "runtime.mstart.abi0",
                                        "runtime.rt0_go",
                                        "runtime.rt0_go.abi0",
                                        "runtime.mcall",
                                        "runtime.morestack",
                                        "runtime.morestack.abi0",
                                        "runtime.systemstack",
                                        "runtime.systemstack.abi0",
                                        "execute_native_thread_routine",
                                        "gomp_thread_start",
                                        NULL};
    return is_listed(name, names);
}

/* The cost, by frame, of stacks that hold no entry: `own` ends there, `below` goes on further. */
typedef struct {
    double own, below;
    bool rooted;
} loose_cost;

/* The node of the function that holds a frame's code. */
static cv_id host_of(const cv_graph *graph, const cv_profile_frame *frame)
{
    cv_step steps[CV_MOST_STEPS];
    cv_graph_frame_steps(graph, frame->location, steps);
    return steps[0].function;
}

static loose_cost *measure_loose(const cv_graph *graph, const bool *threads)
{
    const cv_profile *profile = graph->profile;
    loose_cost *costs = g_new0(loose_cost, profile->frame_count);
    for (cv_id n = 0; n < profile->frame_count; n++) {
        const cv_profile_frame *frame = &profile->frames[n];
        costs[n].rooted = graph->nodes[host_of(graph, frame)].entry ||
                          (frame->parent != CV_NONE && costs[frame->parent].rooted);
        /* Thread 0 is the kernel's idle task, which has no start to reach. */
        bool is_idle =
            frame->thread != CV_NONE && profile->threads[frame->thread].id == 0 &&
            (cv_graph_function(graph, host_of(graph, frame))->flags & CV_FUNCTION_KERNEL);
        if (!costs[n].rooted && !is_idle && cv_thread_is_chosen(threads, frame->thread))
            costs[n].own = cv_column_get(&graph->metric->frame_self, n);
    }
    for (cv_id n = profile->frame_count; n-- > 0;)
        if (profile->frames[n].parent != CV_NONE)
            costs[profile->frames[n].parent].below += costs[n].own + costs[n].below;
    return costs;
}

/* A stripped C library leaves a thread's start unnamed. It shows as the one outermost frame that
 * most of the thread's stacks pass through; broken stacks end at random, or in no module at all. */
static void find_unnamed_entries(cv_graph *graph, const bool *threads)
{
    const cv_profile *profile = graph->profile;
    g_autofree loose_cost *costs = measure_loose(graph, threads);
    g_autofree double *thread_costs = g_new0(double, profile->thread_count + 1);
    g_autofree double *led = g_new0(double, graph->node_count);
    thread_costs[profile->thread_count] = graph->total;
    for (cv_id t = 0; t < graph->thread_count; t++)
        thread_costs[graph->threads[t].thread] = graph->threads[t].cost;
    for (cv_id n = 0; n < profile->frame_count; n++) {
        const cv_profile_frame *frame = &profile->frames[n];
        const cv_function *function = cv_graph_function(graph, host_of(graph, frame));
        bool is_garbage =
            function->name[0] == '[' && (!function->module || function->module[0] == '[');
        if (frame->parent == CV_NONE && !is_garbage && !(function->flags & CV_FUNCTION_KERNEL) &&
            costs[n].below > 0.6 * thread_costs[MIN(frame->thread, profile->thread_count)])
            led[host_of(graph, frame)] += costs[n].below;
    }
    /* A thread with a sample or two shows nothing. */
    for (cv_id f = 0; f < graph->node_count; f++)
        graph->nodes[f].entry |= led[f] > 0.02 * graph->total;
}

void cv_graph_find_entries(cv_graph *graph, const bool *threads)
{
    if (!graph->profile->unwound || !graph->tree || !cv_graph_has_calls(graph))
        return;
    for (cv_id f = 0; f < graph->node_count; f++) {
        const char *name = cv_graph_function(graph, f)->name;
        graph->nodes[f].entry = cv_is_main(name) || cv_is_start_up(name) || is_other_entry(name);
    }
    find_unnamed_entries(graph, threads);
    g_autofree loose_cost *costs = measure_loose(graph, threads);
    for (cv_id n = 0; n < graph->profile->frame_count; n++)
        graph->unrooted += costs[n].own;
}

cv_id cv_graph_find_main(const cv_graph *graph)
{
    for (uint32_t i = 0; i < graph->function_count; i++)
        if (cv_is_main(graph->functions[graph->order[i]].name))
            return graph->order[i];
    return CV_NONE;
}
