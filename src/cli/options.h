/* The command line, parsed and checked. */
#ifndef CALLVIZ_CLI_OPTIONS_H
#define CALLVIZ_CLI_OPTIONS_H

#include "callviz/readers.h"
#include "callviz/run.h"
#include "callviz/writers.h"

/* Lists are NULL or end in NULL. Their strings, like all here, are argv's own. */
typedef struct {
    char **paths;
    const char *type;
    const char *theme;
    const char *title;
    double layout_timeout;
} cv_output_options;

typedef struct {
    bool enabled, repeats;
    char **baseline; /* its executables and files, in order */
    char **baseline_executables;
    char **fail_above;
    double fail_floor_percent;
    double tolerance_percent; /* negative unless given */
    cv_compare_options how;
} cv_comparison_options;

typedef enum { CV_BY_DEFAULT, CV_YES, CV_NO } cv_switch;

typedef struct {
    bool help, version, quiet, lines, run;
    const char *list_functions, *print_theme;
    const cv_reader *reader;
    cv_switch inlining, folding;
    char **inputs, **symbol_paths, **source_paths;
    cv_selection selection;
    cv_filters filters;
    cv_output_settings settings;
    cv_output_options output;
    cv_comparison_options comparison;
    cv_run_request request;
} cv_options;

/* Call `cv_options_finish` whether or not it succeeds. */
bool cv_options_parse(cv_options *options, int argc, char **argv, GError **error);
void cv_options_finish(cv_options *options);

void cv_write_usage(GString *out);
void cv_write_help(GString *out);

static inline size_t cv_list_length(char **list)
{
    return list ? g_strv_length(list) : 0;
}

#endif
