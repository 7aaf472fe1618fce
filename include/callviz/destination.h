/* Where output goes. A file is replaced whole or not at all. */
#ifndef CALLVIZ_DESTINATION_H
#define CALLVIZ_DESTINATION_H

#include "callviz/base.h"

/* Fails early, and changes nothing, if `path` plainly cannot be written. */
bool cv_destination_check(const char *path, GError **error);

/* The way to the file `path` from the folder that output to `from` goes into, for g_free. That is
 * the current folder where `from` is no file. Returns NULL where `path` is no file. */
char *cv_destination_relative(const char *path, const char *from);

/* NULL or "-" is standard output. Devices and pipes are written directly, and a closed pipe gives
 * CV_ERROR_CLOSED. After a failure or a fatal signal, the old file is there and no other. */
bool cv_destination_write(const char *path, cv_text bytes, GError **error);

#endif
