/* Deflate streams that can be made side by side and then joined end to end. */
#ifndef CALLVIZ_DEFLATE_H
#define CALLVIZ_DEFLATE_H

#include "callviz/base.h"

/* One piece of a raw stream, which only the `last` piece ends. NULL if memory ran out. */
GBytes *cv_deflate_piece(const unsigned char *bytes, size_t size, bool last);

#endif
