/* Members of a zip archive that is held in memory. */
#ifndef CALLVIZ_READERS_SLEEPY_ARCHIVE_H
#define CALLVIZ_READERS_SLEEPY_ARCHIVE_H

#include "callviz/base.h"

/* Unpacks each member in `names`, whatever its case and folder, into the same place in `contents`.
 * That stays NULL for a missing member, and is the caller's to free even after a failure.
 * Returns NULL, or what went wrong and what to do. */
const char *cv_archive_unpack(cv_text archive, const char *const *names, GString **contents,
                              size_t count);

#endif
