/* Standard error: messages, and a sign of life during long work. */
#ifndef CALLVIZ_CLI_MESSAGES_H
#define CALLVIZ_CLI_MESSAGES_H

#include "callviz/model.h"

/* Prints one line, made safe for a terminal, after the program's name. */
void cv_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Of cv_warning. */
void cv_say_warnings(const GArray *warnings);

typedef struct cv_progress cv_progress;

/* Once a second has passed, shows `activity` and the time taken, until stopped. Returns NULL, which
 * may be stopped too, if `quiet` or if standard error is no terminal. */
cv_progress *cv_progress_start(bool quiet, const char *activity);
void cv_progress_stop(cv_progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_progress, cv_progress_stop)

#endif
