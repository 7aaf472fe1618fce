#include "callviz/analysis.h"
#include "profiles.h"
#include "runner.h"

#include <math.h>

static cv_graph *graph_of(cv_profile *profile, bool inlined, bool lines)
{
    return cv_graph_create(profile, &(cv_selection){.grain = {.inlined = inlined, .lines = lines}},
                           NULL);
}

/* `line` is 0 for a whole function. */
static cv_id find(const cv_graph *graph, const char *name, uint32_t line)
{
    for (cv_id f = 0; f < graph->node_count; f++)
        if (graph->nodes[f].present && strcmp(graph->functions[f].name, name) == 0 &&
            graph->functions[f].ordinal == line)
            return f;
    return CV_NONE;
}

static void check_node(const cv_graph *graph, const char *name, uint32_t line, double self,
                       double total)
{
    cv_id f = find(graph, name, line);
    ck_assert_msg(f != CV_NONE, "%s:%u is absent", name, line);
    ck_assert_double_eq_tol(graph->nodes[f].self, self, 1e-9);
    ck_assert_double_eq_tol(graph->nodes[f].total, total, 1e-9);
}

static cv_edge edge_of(const cv_graph *graph, const char *caller, const char *callee)
{
    for (cv_id a = 0; a < graph->edge_count; a++)
        if (graph->edges[a].caller == find(graph, caller, 0) &&
            graph->edges[a].callee == find(graph, callee, 0))
            return graph->edges[a];
    return (cv_edge){.caller = CV_NONE, .total = NAN};
}

static cv_source_line line_of(const cv_graph *graph, const char *name, uint32_t line)
{
    g_autoptr(cv_source_costs) costs = cv_graph_lines(graph);
    for (cv_id i = 0; i < costs->line_count; i++)
        if (costs->lines[i].function == find(graph, name, 0) && costs->lines[i].line == line)
            return costs->lines[i];
    return (cv_source_line){.self = NAN, .total = NAN};
}

/* main:1 holds inner, which costs 2 at line 7, and at line 8 calls leaf, which costs 4 and calls
 * itself for 8 more. main:2 costs 1. */
static cv_profile *create_stacks(void)
{
    cv_profile *p = create_profile();
    cv_id call = inlined_at(p, "inner", 8, at(p, "main", 1)), leaf = at(p, "leaf", 20);
    cv_id own = inlined_at(p, "inner", 7, at(p, "main", 1)), other = at(p, "main", 2);
    ADD_STACK(p, 1, other);
    ADD_STACK(p, 2, own);
    ADD_STACK(p, 4, call, leaf);
    ADD_STACK(p, 8, call, leaf, leaf);
    return p;
}

START_TEST(chooses_the_grain_of_stacks)
{
    g_autoptr(cv_profile) profile = create_stacks();
    g_autoptr(cv_graph) hosts = graph_of(profile, false, false);
    check_node(hosts, "main", 0, 3, 15);
    check_node(hosts, "leaf", 0, 12, 12);
    ck_assert_uint_eq(find(hosts, "inner", 0), CV_NONE);
    g_autoptr(cv_graph) inlined = graph_of(profile, true, false);
    check_node(inlined, "main", 0, 1, 15);
    check_node(inlined, "inner", 0, 2, 14);
    ck_assert(edge_of(inlined, "main", "inner").inlined &&
              !edge_of(inlined, "inner", "leaf").inlined);
    g_autoptr(cv_graph) host_lines = graph_of(profile, false, true);
    check_node(host_lines, "main", 7, 2, 2);
    check_node(host_lines, "main", 8, 0, 12);
    g_autoptr(cv_graph) lines = graph_of(profile, true, true);
    check_node(lines, "main", 1, 0, 14);
    check_node(lines, "inner", 7, 2, 2);
}
END_TEST

START_TEST(counts_a_stack_once_in_a_line)
{
    g_autoptr(cv_profile) profile = create_stacks();
    g_autoptr(cv_graph) graph = graph_of(profile, true, false);
    ck_assert_double_eq(line_of(graph, "leaf", 20).total, 12);
    ck_assert_double_eq(line_of(graph, "main", 1).total, 14);
    ck_assert_double_eq(line_of(graph, "main", 1).self, 0);
}
END_TEST

START_TEST(filters_lines_with_their_stacks)
{
    g_autoptr(cv_profile) profile = create_stacks();
    g_autoptr(cv_graph) graph = graph_of(profile, true, false);
    char name[] = "leaf";
    ck_assert(cv_graphs_filter(&graph, 1,
                               &(cv_filters){.hide = (char *[]){name, NULL}, .depth = -1}, NULL));
    check_node(graph, "inner", 0, 14, 14);
    ck_assert_double_eq(line_of(graph, "inner", 8).self, 12);
}
END_TEST

/* inner is inlined in a, where it costs 1 and calls leaf 3 times, and in b, where it costs 10 and
 * calls leaf once. leaf costs 100. */
static cv_profile *create_counts(void)
{
    cv_profile *p = create_profile();
    cv_id in_a = inlined_at(p, "inner", 7, at(p, "a", 1)),
          in_b = inlined_at(p, "inner", 7, at(p, "b", 2));
    add_self(p, in_a, 1);
    add_self(p, in_b, 10);
    add_self(p, at(p, "leaf", 20), 100);
    cv_profile_add_edge(p, CV_NONE, in_a, at(p, "leaf", 0), 3);
    cv_profile_add_edge(p, CV_NONE, in_b, at(p, "leaf", 0), 1);
    return p;
}

START_TEST(does_not_blend_the_hosts_of_an_inlined_function)
{
    g_autoptr(cv_profile) profile = create_counts();
    g_autoptr(cv_graph) graph = graph_of(profile, true, false);
    check_node(graph, "a", 0, 0, 76);
    check_node(graph, "b", 0, 0, 35);
    check_node(graph, "inner", 0, 11, 111);
    ck_assert_double_eq(edge_of(graph, "a", "inner").total, 76);
    ck_assert_uint_eq(edge_of(graph, "inner", "leaf").count, 4);
    ck_assert_uint_eq(graph->nodes[find(graph, "inner", 0)].calls, CV_UNKNOWN);
}
END_TEST

START_TEST(gives_a_line_its_share_of_a_callee)
{
    g_autoptr(cv_profile) profile = create_counts();
    g_autoptr(cv_graph) graph = graph_of(profile, false, false);
    ck_assert_double_eq(line_of(graph, "a", 7).total, 76);
    char name[] = "leaf";
    ck_assert(cv_graphs_filter(&graph, 1,
                               &(cv_filters){.hide = (char *[]){name, NULL}, .depth = -1}, NULL));
    ck_assert_double_eq(line_of(graph, "b", 7).self, 35);
}
END_TEST

START_TEST(finds_cycles)
{
    g_autoptr(cv_profile) profile = create_profile();
    cv_id root = at(profile, "main", 0), a = at(profile, "a", 0), b = at(profile, "b", 0);
    ADD_STACK(profile, 1, root);
    ADD_STACK(profile, 2, root, a, b);
    ADD_STACK(profile, 4, root, a, b, a);
    g_autoptr(cv_graph) graph = graph_of(profile, false, false);
    ck_assert_uint_eq(graph->cycle_count, 1);
    ck_assert_uint_eq(graph->cycles[0].size, 2);
    ck_assert_double_eq(graph->cycles[0].total, 6);
    ck_assert_double_eq(edge_of(graph, "b", "a").total, 4);
    ck_assert_uint_eq(graph->order[0], find(graph, "main", 0));
}
END_TEST

START_TEST(leaves_the_profile_as_it_was)
{
    g_autoptr(cv_profile) profile = create_stacks();
    g_autoptr(cv_graph) graph = graph_of(profile, true, true);
    cv_graph_destroy(cv_graph_simplify(graph, 0));
    ck_assert_uint_eq(profile->function_count, 3);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("analysis");
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, chooses_the_grain_of_stacks);
    tcase_add_test(tests, counts_a_stack_once_in_a_line);
    tcase_add_test(tests, filters_lines_with_their_stacks);
    tcase_add_test(tests, does_not_blend_the_hosts_of_an_inlined_function);
    tcase_add_test(tests, gives_a_line_its_share_of_a_callee);
    tcase_add_test(tests, finds_cycles);
    tcase_add_test(tests, leaves_the_profile_as_it_was);
    return run_tests("analysis", tests);
}
