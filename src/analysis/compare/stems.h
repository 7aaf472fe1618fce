/* The parts of a name that survive a rebuild. */
#ifndef CALLVIZ_COMPARE_STEMS_H
#define CALLVIZ_COMPARE_STEMS_H

#include "callviz/model.h"

/* The name of the function that the compiler made this one from: "f" for "f.isra.0". */
cv_text cv_origin_of(const char *name);

/* The origin, less what only tells it from namesakes and may change: a line number, a suffix
 * from the linker, or the number of a lambda's class. It is interned in `strings`. */
const char *cv_stem_of(cv_string_pool *strings, const cv_function *function);

/* The last `count` parts of a path; NULL for NULL. */
const char *cv_path_tail(const char *path, unsigned count);

#endif
