/* Naming a process's file and replacing it whole. Safe in a signal handler, one caller at a time.
 */
#ifndef CALLVIZ_RUNTIME_CORE_OUTPUT_H
#define CALLVIZ_RUNTIME_CORE_OUTPUT_H

#include <limits.h>

/* With a byte to spare, so that a name which was cut short is too long for the kernel too. */
typedef char cv_file_name[PATH_MAX + 1];

#pragma GCC visibility push(hidden)

/* Adds ".2", ".3" and so on if the name is in use: the image before an exec had the same id. */
void cv_runtime_make_name_unique(cv_file_name name);
/* FOLDER/PREFIXPID, made unique. */
void cv_runtime_name_file(cv_file_name name, const char *folder, const char *prefix);
/* Creates the file. It stays empty if the process never gets to save, which shows what is missing.
 */
void cv_runtime_announce(const char *name);
/* These and `writer` return 0 or an errno. The first writes in place, for half the cost, and leaves
 * the file empty if it fails. */
int cv_runtime_fill_file(const char *name, int (*writer)(int descriptor));
int cv_runtime_replace_file(const char *name, int (*writer)(int descriptor));

#pragma GCC visibility pop

#endif
