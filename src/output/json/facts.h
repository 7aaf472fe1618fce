/* A saved profile's "facts" and "locations": the model's own tables, for what the graph omits. */
#ifndef CALLVIZ_OUTPUT_JSON_FACTS_H
#define CALLVIZ_OUTPUT_JSON_FACTS_H

#include "output/json/listed.h"

/* Each writes nothing where the rest of the file says it all. */
void cv_json_put_facts(GString *out, const cv_listing *listing);
void cv_json_put_locations(GString *out, const cv_listing *listing);

/* Opens a function's object, and writes the fields that say which function it is. */
void cv_json_put_identity(GString *out, cv_id id, const cv_function *function);

const char *cv_json_totals_source(cv_totals_source source);
/* Each of the runs that the profile is the mean of. `graphs` has them filtered like the mean. */
void cv_json_put_runs(GString *out, const cv_listing *mean, const GPtrArray *graphs);
/* The member "run". */
void cv_json_put_run(GString *out, const cv_run_figures *run);

#endif
