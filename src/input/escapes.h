/* Text that was saved from a terminal holds its escape sequences, colours above all. */
#ifndef CALLVIZ_INPUT_ESCAPES_H
#define CALLVIZ_INPUT_ESCAPES_H

#include "callviz/base.h"

/* Where a block of text ended. */
typedef enum { CV_IN_TEXT, CV_IN_ESCAPE, CV_IN_CONTROL, CV_IN_STRING } cv_escape_state;

/* Whether it is text in which a line starts with a sequence. Elsewhere, one is part of a name. */
bool cv_is_from_terminal(cv_text head);
/* Takes the sequences out of a block, and returns the length that is left. */
size_t cv_drop_escapes(cv_escape_state *state, char *block, size_t length);

#endif
