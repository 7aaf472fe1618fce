#include "profiles.h"
#include "runner.h"

START_TEST(interns_and_repairs_strings)
{
    g_autoptr(cv_string_pool) pool = cv_string_pool_create();
    const char *first = cv_string_pool_intern(pool, (cv_text){"main()", 4});
    ck_assert_ptr_eq(first, cv_string_pool_intern(pool, cv_text_of("main")));
    ck_assert_ptr_null(cv_string_pool_intern(pool, CV_NO_TEXT));
    ck_assert_str_eq(cv_string_pool_intern(pool, cv_text_of("a\xFF")), "a\xEF\xBF\xBD");
}
END_TEST

START_TEST(knows_a_function_by_its_identity)
{
    g_autoptr(cv_profile) profile = create_profile();
    cv_function_text text = {.name = cv_text_of("f"), .file = cv_text_of("a.c"), .line = 9};
    cv_id first = cv_profile_add_function(profile, &text);
    text.line = 4;
    ck_assert_uint_eq(cv_profile_add_function(profile, &text), first);
    ck_assert_uint_eq(profile->functions[first].line, 4);
    text.file = cv_text_of("b.c");
    ck_assert_uint_ne(cv_profile_add_function(profile, &text), first);
}
END_TEST

START_TEST(numbers_distinct_namesakes)
{
    g_autoptr(cv_profile) profile = create_profile();
    cv_function_text text = {.name = cv_text_of("f"), .distinct = true};
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 0; i < 100; i++) {
            cv_id id = cv_profile_add_function(profile, &text);
            ck_assert_uint_eq(profile->functions[id].ordinal, i);
        }
        cv_profile_restart_ordinals(profile);
    }
    ck_assert_uint_eq(profile->function_count, 100);
}
END_TEST

START_TEST(interns_locations)
{
    g_autoptr(cv_profile) profile = create_profile();
    cv_id call = at(profile, "host", 5), inner = inlined_at(profile, "inner", 7, call);
    ck_assert_uint_eq(inlined_at(profile, "inner", 7, at(profile, "host", 5)), inner);
    ck_assert_uint_ne(inlined_at(profile, "inner", 7, at(profile, "host", 6)), inner);
    ck_assert_uint_ne(at(profile, "inner", 7), inner);
    cv_id host = function(profile, "host"), whole = at(profile, "host", 0);
    ck_assert_uint_eq(profile->locations[inner].host, host);
    ck_assert_uint_eq(profile->locations[inner].depth, 2);
    ck_assert_uint_eq(whole, profile->functions[host].location);
}
END_TEST

START_TEST(refuses_endless_inlining_and_impossible_costs)
{
    g_autoptr(cv_profile) deep = create_profile(), negative = create_profile();
    cv_id location = CV_NONE;
    for (int i = 0; i < CV_MAX_INLINE_DEPTH; i++)
        location = inlined_at(deep, "f", 1, location);
    ck_assert_ptr_null(deep->error);
    inlined_at(deep, "f", 1, location);
    ck_assert_ptr_nonnull(deep->error);
    add_self(negative, at(negative, "f", 1), -1);
    ck_assert_ptr_nonnull(negative->error);
}
END_TEST

START_TEST(adds_profiles_by_location)
{
    g_autoptr(cv_profile) a = create_profile(), b = create_profile();
    add_self(a, inlined_at(a, "inner", 7, at(a, "host", 5)), 1);
    add_self(b, at(b, "other", 2), 10);
    add_self(b, inlined_at(b, "inner", 7, at(b, "host", 5)), 100);
    ck_assert(cv_profile_merge(a, b, NULL));
    ck_assert_uint_eq(a->flat_count, 2);
    ck_assert_double_eq(cv_column_get(&a->metrics[0]->flat_self, 0), 101);
    ck_assert_double_eq(cv_column_get(&a->metrics[0]->flat_self, 1), 10);
}
END_TEST

START_TEST(joins_the_frames_of_mapped_locations)
{
    g_autoptr(cv_profile) profile = create_profile();
    cv_id root = at(profile, "main", 0), one = at(profile, "one", 0), two = at(profile, "two", 0);
    ADD_STACK(profile, 3, root, one);
    ADD_STACK(profile, 4, root, two);
    cv_profile_map_locations(profile, (cv_id[]){root, one, one});
    ck_assert_uint_eq(profile->frame_count, 2);
    ck_assert_double_eq(cv_column_get(&profile->metrics[0]->frame_self, 1), 7);
}
END_TEST

START_TEST(sorts_away_the_order_of_reading)
{
    g_autoptr(cv_profile) profile = create_profile();
    function(profile, "unused");
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t line = (i + (uint32_t)_i) % 3 + 1;
        cv_id leaf = at(profile, "b", line), root = at(profile, "a", 9);
        ADD_STACK(profile, line, root, leaf);
    }
    g_autoptr(cv_profile) sorted = cv_profile_copy_sorted(profile, NULL);
    ck_assert_uint_eq(sorted->function_count, 2);
    ck_assert_str_eq(sorted->functions[0].name, "a");
    for (cv_id n = 1; n <= 3; n++) {
        ck_assert_uint_eq(sorted->locations[sorted->frames[n].location].line, n);
        ck_assert_double_eq(cv_column_get(&sorted->metrics[0]->frame_self, n), n);
    }
}
END_TEST

START_TEST(leaves_only_the_calls_that_no_edge_counts)
{
    g_autoptr(cv_profile) profile = create_profile();
    cv_id callee = at(profile, "f", 0);
    cv_id entry = cv_profile_add_flat(profile, CV_NONE, callee, 10);
    cv_profile_add_edge(profile, CV_NONE, at(profile, "main", 3), callee, 4);
    cv_profile_add_edge(profile, CV_NONE, at(profile, "main", 4), callee, 5);
    cv_profile_settle_calls(profile);
    ck_assert_uint_eq(profile->flat[entry].calls, 1);
}
END_TEST

/* By caller, by callee, and at random. Each pair comes three times. */
START_TEST(keeps_one_edge_for_each_pair_in_any_order)
{
    enum { SIZE = 40, PAIRS = SIZE * SIZE };
    g_autoptr(cv_profile) profile = create_profile();
    cv_profile_expect(profile, 3, 5);
    cv_id places[SIZE];
    for (unsigned i = 0; i < SIZE; i++)
        places[i] = at(profile, "f", i + 1);
    for (unsigned i = 0; i < 3 * PAIRS; i++) {
        unsigned pair = _i == 2 ? i * 761 % PAIRS : i / (3 * SIZE) * SIZE + i % SIZE;
        cv_id a = places[pair / SIZE], b = places[pair % SIZE];
        cv_profile_add_edge(profile, CV_NONE, _i ? b : a, _i ? a : b, 2);
    }
    ck_assert_uint_eq(profile->edge_count, PAIRS);
    for (cv_id e = 0; e < PAIRS; e++)
        ck_assert_uint_eq(profile->edges[e].count, 6);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("model");
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, interns_and_repairs_strings);
    tcase_add_test(tests, knows_a_function_by_its_identity);
    tcase_add_test(tests, numbers_distinct_namesakes);
    tcase_add_test(tests, interns_locations);
    tcase_add_test(tests, refuses_endless_inlining_and_impossible_costs);
    tcase_add_test(tests, adds_profiles_by_location);
    tcase_add_test(tests, joins_the_frames_of_mapped_locations);
    tcase_add_loop_test(tests, sorts_away_the_order_of_reading, 0, 3);
    tcase_add_loop_test(tests, keeps_one_edge_for_each_pair_in_any_order, 0, 3);
    tcase_add_test(tests, leaves_only_the_calls_that_no_edge_counts);
    return run_tests("model", tests);
}
