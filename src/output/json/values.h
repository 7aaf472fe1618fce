/* JSON's values. `before` is written first, as it stands: usually a comma and a key. */
#ifndef CALLVIZ_OUTPUT_JSON_VALUES_H
#define CALLVIZ_OUTPUT_JSON_VALUES_H

#include "callviz/base.h"

/* NULL, NAN, CV_UNKNOWN and CV_NONE are written as null. */
void cv_json_put_string(GString *out, const char *before, const char *text);
/* In the fewest digits that read back as the same number. */
void cv_json_put_number(GString *out, const char *before, double value);
void cv_json_put_count(GString *out, const char *before, uint64_t count);
void cv_json_put_id(GString *out, const char *before, cv_id id);
void cv_json_put_truth(GString *out, const char *before, bool truth);

#endif
