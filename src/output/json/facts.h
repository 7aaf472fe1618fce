/* The saved profile's "facts": the model's own tables, for what the graph does not show. */
#ifndef CALLVIZ_OUTPUT_JSON_FACTS_H
#define CALLVIZ_OUTPUT_JSON_FACTS_H

#include "callviz/analysis.h"

/* Both take the graph of a sorted profile. */
bool cv_json_needs_facts(const cv_graph *graph);
void cv_json_put_facts(GString *out, const cv_graph *graph);

/* Opens a function's object, and writes the fields that say which function it is. */
void cv_json_put_identity(GString *out, cv_id id, const cv_function *function);

const char *cv_json_totals_source(cv_totals_source source);

#endif
