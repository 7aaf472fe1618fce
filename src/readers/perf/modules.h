/* perf names no object for an inlined frame, and calls a frame inlined whenever DWARF and the
 * symbol table name it differently, as for `f.isra.0`. Such a frame has no host to ask. */
#ifndef CALLVIZ_READERS_PERF_MODULES_H
#define CALLVIZ_READERS_PERF_MODULES_H

#include "callviz/model.h"

/* Moves the cost of each function without a module to its namesake, if only one module has one. */
void cv_perf_settle_modules(cv_profile *profile);

#endif
