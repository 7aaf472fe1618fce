/* The page's one list of functions, which all its metrics and threads refer to. */
#ifndef CALLVIZ_OUTPUT_REPORTS_HTML_FUNCTIONS_H
#define CALLVIZ_OUTPUT_REPORTS_HTML_FUNCTIONS_H

#include "callviz/model.h"

typedef struct {
    cv_function *items; /* copies, as a slice's graph is gone before the list is written */
    uint32_t count;
    cv_string_pool *strings;
    cv_index index;
} cv_function_list;

void cv_function_list_init(cv_function_list *list);
void cv_function_list_finish(cv_function_list *list);

/* Finds a function from any profile, or adds it. */
cv_id cv_function_list_add(cv_function_list *list, const cv_function *function);

/* Writes the members of a JSON object, each after a comma. */
void cv_function_list_write(const cv_function_list *list, GString *out, bool full_names);

#endif
