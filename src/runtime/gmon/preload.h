/* The library that `callviz run` preloads into -pg programs. glibc still counts and samples; this
 * decides when its tables are written, and where. It does nothing in other programs.
 *
 * In the folder that CALLVIZ_GMON_FOLDER names, each process leaves `program.ID`, a link to its
 * executable, when it starts, and `gmon.ID` whenever it saves. */
#ifndef CALLVIZ_RUNTIME_GMON_PRELOAD_H
#define CALLVIZ_RUNTIME_GMON_PRELOAD_H

#include <signal.h>
#include <stdbool.h>

#define CV_EXPORT __attribute__((visibility("default")))

/* The definitions that this library's own hide. */
typedef struct {
    void (*monstartup)(unsigned long low, unsigned long high);
    void (*moncontrol)(int on);
    void (*mcleanup)(void);
    void (*exit)(int status);
    int (*daemon)(int keep_folder, int keep_streams);
    int (*sigaction)(int number, const struct sigaction *action, struct sigaction *old);
    sighandler_t (*signal)(int number, sighandler_t handler);
    sighandler_t (*sysv_signal)(int number, sighandler_t handler);
    int (*execve)(const char *path, char *const *argv, char *const *envp);
    int (*execvpe)(const char *file, char *const *argv, char *const *envp);
    int (*fexecve)(int file, char *const *argv, char *const *envp);
    int (*execveat)(int folder, const char *path, char *const *argv, char *const *envp, int flags);
} cv_next_functions;

const cv_next_functions *cv_next(void);

/* Whether this very process is being profiled. A child of vfork is not. */
bool cv_gmon_is_recording(void);
/* Writes all that was recorded so far, and carries on. Safe in a signal handler. */
void cv_gmon_save(void);

/* Both of these want every signal blocked, and one caller at a time. */
/* Writes the tables to `path`, in `folder`, and leaves them as they are. */
bool cv_snapshot_write(const char *folder, const char *path);
/* Writes the tables to `path`, or nowhere if that is NULL, and frees them. Not for handlers. */
bool cv_tables_release(const char *folder, const char *path);

/* Saves on `save_signal`, and before any signal ends the program. */
void cv_signals_watch(int save_signal);

#endif
