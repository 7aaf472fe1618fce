/* A chain of byte streams: a descriptor or memory, under any decoders. */
#ifndef CALLVIZ_INPUT_SOURCE_H
#define CALLVIZ_INPUT_SOURCE_H

#include "callviz/base.h"

typedef struct cv_source cv_source;

cv_source *cv_source_from_descriptor(int descriptor);
cv_source *cv_source_from_memory(cv_text bytes);
/* These take over `inner`, from which `head` has been read already. */
cv_source *cv_source_gunzip(cv_source *inner, cv_text head);
cv_source *cv_source_from_utf16(cv_source *inner, cv_text head, const char *encoding);
void cv_source_destroy(cv_source *source);

/* Returns the number of bytes read: 0 at the end, or on failure. `size` is at least 8. */
size_t cv_source_read(cv_source *source, char *buffer, size_t size, GError **error);
/* Whether the data stopped before its container did. */
bool cv_source_was_cut(const cv_source *source);

#endif
