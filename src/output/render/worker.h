/* The child process that runs Graphviz, and what is said to it over a socket. */
#ifndef CALLVIZ_WORKER_H
#define CALLVIZ_WORKER_H

#include "callviz/render.h"

#include <sys/types.h>

typedef enum {
    CV_WORKER_LIST_TYPES, /* the reply's body lists them, each followed by a space */
    CV_WORKER_LAY_OUT,    /* the request's body is DOT */
    CV_WORKER_RENDER,     /* the request's body is a type, and the reply's is the picture */
} cv_worker_task;

/* Heads each request and its reply. `size` bytes of body follow. */
typedef struct {
    cv_worker_task task;
    uint32_t tidy, succeeded;
    double dpi;
    cv_layout_result layout;
    size_t size;
} cv_worker_message;

/* Its exit status when an allocation failed. */
enum { CV_WORKER_OUT_OF_MEMORY = 12 };

#define CV_NO_DEADLINE G_MAXINT64

/* These return 0 or an errno value: ETIMEDOUT once g_get_monotonic_time passes `deadline`.
 * A received body ends in an extra NUL, and is for g_free even after a failure. */
int cv_worker_send(int channel, const cv_worker_message *message, const char *body,
                   gint64 deadline);
int cv_worker_receive(int channel, cv_worker_message *message, char **body, gint64 deadline);

/* In a new child of `parent`: answers requests on `channel`, and prints only to `log`. */
G_NORETURN void cv_worker_run(pid_t parent, int channel, int log);

#endif
