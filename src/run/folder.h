/* A private temporary folder, with no folders inside it. There is one at a time. */
#ifndef CALLVIZ_RUN_FOLDER_H
#define CALLVIZ_RUN_FOLDER_H

#include "callviz/base.h"

typedef struct cv_folder cv_folder;

/* Until it is destroyed, a signal that ends callviz removes it first. */
cv_folder *cv_folder_create(GError **error);
void cv_folder_destroy(cv_folder *folder);

/* An absolute path, which holds wherever the program moves to. */
const char *cv_folder_path(const cv_folder *folder);
char *cv_folder_file(const cv_folder *folder, const char *name);
/* The paths, in order, of the files whose names start with `prefix`. Empty files are left out. */
GPtrArray *cv_folder_list(const cv_folder *folder, const char *prefix);
/* The ones that it leaves out. */
GPtrArray *cv_folder_list_empty(const cv_folder *folder, const char *prefix);
/* The process id in a path whose last part starts as KIND.PID. */
int cv_folder_process_of(const char *path);

#endif
