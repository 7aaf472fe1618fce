/* Both of these want every signal blocked, and one caller at a time. */
#ifndef CALLVIZ_RUNTIME_GMON_SNAPSHOT_H
#define CALLVIZ_RUNTIME_GMON_SNAPSHOT_H

#include <stdbool.h>

/* Writes glibc's tables to `path`, in `folder`, and leaves them as they are. */
bool cv_snapshot_write(const char *folder, const char *path);
/* Writes the tables to `path`, or nowhere if that is NULL, and frees them. Not for handlers. */
bool cv_tables_release(const char *folder, const char *path);

#endif
