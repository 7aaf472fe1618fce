#include "cli/options.h"
#include "cli/option_table.h"

#include <getopt.h>

enum { FIRST_LONG_CODE = 256 };

G_GNUC_PRINTF(2, 3) static bool misuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(CV_ERROR, CV_ERROR_USAGE, format, arguments));
    va_end(arguments);
    return false;
}

static const cv_option *option_for(int code)
{
    if (code >= FIRST_LONG_CODE)
        return &cv_option_table[code - FIRST_LONG_CODE];
    for (size_t i = 0; code && i < cv_option_count; i++)
        if (cv_option_table[i].letter == code)
            return &cv_option_table[i];
    return NULL;
}

/* An abbreviation that was unique in the first release keeps its meaning. */
static void keep_abbreviation(GArray *names, const char *word)
{
    g_autofree char *prefix = g_strndup(word, strcspn(word, "="));
    struct option alias = {g_intern_string(prefix), 0, NULL, 0};
    for (size_t i = 0; i < cv_option_count; i++) {
        const cv_option *option = &cv_option_table[i];
        if (!option->name || !g_str_has_prefix(option->name, prefix) ||
            g_strv_contains(cv_later_options, option->name))
            continue;
        if (alias.val)
            return;
        alias.has_arg = option->argument != NULL;
        alias.val = FIRST_LONG_CODE + (int)i;
    }
    if (alias.val)
        g_array_append_val(names, alias);
}

static GArray *describe_for_getopt(GString *letters, char **argv)
{
    GArray *names = g_array_new(true, true, sizeof(struct option));
    for (size_t i = 0; i < cv_option_count; i++) {
        const cv_option *option = &cv_option_table[i];
        struct option name = {option->name, option->argument != NULL, NULL,
                              FIRST_LONG_CODE + (int)i};
        if (option->name)
            g_array_append_val(names, name);
        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter, option->argument ? ":" : "");
    }
    for (; *argv; argv++)
        if (g_str_has_prefix(*argv, "--"))
            keep_abbreviation(names, *argv + 2);
    return names;
}

static bool reject(int code, const char *word, GError **error)
{
    const cv_option *option = option_for(optopt);
    if (option && code == ':')
        return misuse(error, "--%s needs a value: %s", option->name, option->argument);
    if (option)
        return misuse(error, "--%s takes no value", option->name);
    if (optopt)
        return misuse(error, "-%c is not an option; see callviz --help", optopt);
    return misuse(error, "%s is not an option, or could be several; see callviz --help", word);
}

static bool read_arguments(cv_options *options, int argc, char **argv, GError **error)
{
    /* After `run`, the first word that is no option starts the program's own command line. */
    g_autoptr(GString) letters = g_string_new(options->run ? "+:" : ":");
    g_autoptr(GArray) names = describe_for_getopt(letters, argv);
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters->str,
                                       &g_array_index(names, struct option, 0), NULL)) != -1;) {
        const cv_option *option = option_for(code);
        if (!option)
            return reject(code, argv[optind - 1], error);
        const char *expected = option->parse(optarg, (char *)options + option->field);
        if (expected)
            return misuse(error, "--%s %s: expected %s", option->name, optarg, expected);
    }
    if (options->run)
        options->request.argv = argv + optind;
    else
        options->inputs = argv + optind;
    return true;
}

static bool check_comparison(cv_options *options, GError **error)
{
    cv_comparison_options *comparison = &options->comparison;
    const cv_compare_options *how = &comparison->how;
    if (comparison->baseline_executables && !comparison->baseline)
        return misuse(error, "--baseline-exe names the executable of a --baseline; add that too");
    if (options->run && comparison->enabled && !comparison->baseline)
        return misuse(error, "callviz run compares against a --baseline; add that");
    comparison->enabled |= comparison->baseline != NULL;
    comparison->how.tolerance = MAX(comparison->tolerance_percent, 0) / 100;
    if (!comparison->enabled && (comparison->fail_above || comparison->repeats || how->shares))
        return misuse(error, "--%s needs two profiles; add --compare OLD NEW, or --baseline OLD",
                      comparison->fail_above ? "fail-above"
                      : comparison->repeats  ? "repeats"
                                             : "compare-shares");
    if (comparison->fail_above && options->list_functions)
        return misuse(
            error,
            "--list-functions judges nothing, so --fail-above could never fail; leave one out");
    if (how->only_slower && how->only_faster)
        return misuse(error, "--compare-only-slower and --compare-only-faster exclude each other");
    return true;
}

static bool check_combination(cv_options *options, GError **error)
{
    if (options->output.type && cv_list_length(options->output.paths) > 1)
        return misuse(error, "-T gives one type, but there are several -o; leave -T out, and the "
                             "files' extensions choose");
    if (options->run && !options->request.argv[0])
        return misuse(error,
                      "no program to run; write callviz run [OPTION...] -- PROGRAM [ARG...]");
    if (!options->run && g_strcmp0(options->inputs[0], "run") == 0 &&
        !g_file_test("run", G_FILE_TEST_IS_REGULAR))
        return misuse(error, "run must be the first word: callviz run [OPTION...] -- PROGRAM");
    if (!options->run &&
        (options->request.collector || options->request.duration > 0 || options->request.runs))
        return misuse(
            error, "--with, --duration and --runs belong to callviz run, with run as first word");
    if (options->lines && options->filters.grouping)
        return misuse(error, "--lines and --group-by exclude each other");
    return check_comparison(options, error);
}

bool cv_options_parse(cv_options *options, int argc, char **argv, GError **error)
{
    *options = (cv_options){
        .run = argc > 1 && strcmp(argv[1], "run") == 0,
        .filters.depth = -1,
        .settings = {.pruning = {-1, -1, -1}, .appearance.skew = 1},
        .output = {.theme = "report", .layout_timeout = 60},
        .comparison.tolerance_percent = -1,
        .comparison.fail_floor_percent = 1,
    };
    if (!read_arguments(options, argc - options->run, argv + options->run, error))
        return false;
    options->settings.has_title = options->output.title != NULL;
    return options->help || options->version || check_combination(options, error);
}

void cv_options_finish(cv_options *options)
{
    for (size_t i = 0; i < cv_option_count; i++)
        if (cv_option_table[i].parse == cv_parse_list || cv_option_table[i].parse == cv_parse_globs)
            g_free(*(char ***)(void *)((char *)options + cv_option_table[i].field));
}
