/* Processes: the user's program, its descendants, and the tools that callviz runs beside it. */
#ifndef CALLVIZ_RUN_PROCESS_H
#define CALLVIZ_RUN_PROCESS_H

#include "callviz/base.h"

#include <signal.h>

/* The file that a shell would run for `name`. On failure, `status` is 126 or 127. */
char *cv_program_find(const char *name, int *status, GError **error);

/* A copy of callviz, and a socket to it. */
typedef struct {
    pid_t id;
    int socket;
} cv_child;

/* Returns in both processes; in the child, `id` is 0. */
bool cv_process_fork(cv_child *child, GError **error);
/* Closes the socket, which tells the child to end, and waits for that. */
void cv_process_dismiss(cv_child *process);

/* Starts a child that waits to execute a program, so that a profiler can attach to it first. */
bool cv_process_hold(cv_child *process, const char *file, char **argv, char **environment,
                     GError **error);
/* Lets it go on. If the program cannot start, the child is reaped and `status` is 126 or 127. */
bool cv_process_release(cv_child *process, const char *name, int *status, GError **error);
/* Waits for a child, and returns its wait status. */
int cv_process_reap(pid_t process);
/* A connected pair of sockets, which unlike a pipe can be written to without SIGPIPE. */
bool cv_process_connect(int ends[2], GError **error);

/* The living descendants of callviz, as pid_t, but for `bystanders` (optional) and theirs. */
GArray *cv_process_descendants(const GArray *bystanders);
/* Returns whether it was there. */
bool cv_process_list_remove(GArray *processes, pid_t process);
/* The path of the file that a process is running, or NULL. */
char *cv_process_executable(pid_t process);

/* How long a thread has run, and waited for a processor. */
typedef struct {
    double running_seconds, queued_seconds;
} cv_schedule;

/* Of its first thread; zeros if the kernel does not say. */
cv_schedule cv_process_schedule(pid_t process);

/* An idle child in callviz's process group. A signal that reached it too went to the whole group,
 * as Ctrl-C does, and so must not be passed on to the program a second time. */
bool cv_group_watcher_start(cv_child *group_watcher, GError **error);
bool cv_group_watcher_saw(const cv_child *group_watcher, int signal_number);

/* Another program at work for callviz. It is out of Ctrl-C's reach, and dies if callviz does. */
typedef struct {
    pid_t id;
    int output;   /* a pipe from its standard output, if that was asked for; else -1 */
    int messages; /* holds its standard error */
} cv_tool;

enum { CV_TOOL_CHANNEL = 3 };

/* `channel`, unless it is -1, becomes the tool's descriptor CV_TOOL_CHANNEL. */
bool cv_tool_start(cv_tool *tool, const char *const *argv, bool pipe_output, int channel,
                   GError **error);
/* The start of what it has written to standard error, on one line. */
char *cv_tool_messages(const cv_tool *tool);
bool cv_tool_said(const cv_tool *tool, const char *words);
/* Closes the descriptors; the process is the caller's to reap. */
void cv_tool_close(cv_tool *tool);
/* The start of a log file, on one line. */
char *cv_tool_summarise(int log);

#define CV_INSTALL_PERF                                                                            \
    "install it (Debian: apt install linux-perf; Ubuntu: apt install linux-tools-generic)"

#endif
