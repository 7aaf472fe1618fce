/* Every option in one table, which drives both the parser and --help. */
#ifndef CALLVIZ_CLI_OPTION_TABLE_H
#define CALLVIZ_CLI_OPTION_TABLE_H

#include "callviz/base.h"

/* Stores `value` in `field`, or returns what was expected in its place. */
typedef const char *cv_value_parser(const char *value, void *field);

cv_value_parser cv_parse_flag, cv_parse_yes, cv_parse_no, cv_parse_text, cv_parse_list,
    cv_parse_percent, cv_parse_positive, cv_parse_dpi, cv_parse_count, cv_parse_format,
    cv_parse_total, cv_parse_color_by, cv_parse_color_by_self, cv_parse_direction,
    cv_parse_node_label, cv_parse_time_format, cv_parse_page, cv_parse_view, cv_parse_collector,
    cv_parse_runs, cv_parse_grouping, cv_parse_globs, cv_parse_depth;

typedef struct {
    char letter;          /* or 0 */
    const char *name;     /* NULL makes the row a heading, with `help` as its text */
    const char *argument; /* its name in the help, or NULL for a flag */
    cv_value_parser *parse;
    size_t field; /* an offset into cv_options */
    const char *help;
} cv_option;

extern const cv_option cv_option_table[];
extern const size_t cv_option_count;
/* The names that release 1.0 lacked, ending in NULL. They take none of its abbreviations. */
extern const char *const cv_later_options[];

#endif
