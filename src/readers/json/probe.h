/* Telling JSON formats apart by their first bytes, without parsing them. */
#ifndef CALLVIZ_READERS_JSON_PROBE_H
#define CALLVIZ_READERS_JSON_PROBE_H

#include "callviz/input.h"

bool cv_json_starts_object(cv_text head);
bool cv_json_starts_list_of_objects(cv_text head);
/* At any depth. `key` has its quotes. */
bool cv_json_has_key(cv_text head, const char *key);

#endif
