/* The end of every unit test's main. */
#ifndef CALLVIZ_TESTS_RUNNER_H
#define CALLVIZ_TESTS_RUNNER_H

#include <check.h>
#include <stdlib.h>

static inline int run_tests(const char *name, TCase *tests)
{
    Suite *suite = suite_create(name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
