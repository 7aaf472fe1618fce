/* The pieces of a stack frame, as perf, DTrace and folded stacks write them. */
#ifndef CALLVIZ_READERS_FRAMES_H
#define CALLVIZ_READERS_FRAMES_H

#include "readers/reader.h"

/* Each of these takes a piece off the end of `text`, and on failure leaves it as it was. */

/* " (inside)", where `inside` may hold brackets of its own. */
bool cv_take_bracketed(cv_text *text, cv_text *inside);
/* "+0x1f". */
bool cv_take_offset(cv_text *text);
/* That, the kernel's "+0x1f/0x80", or bpftrace's "+31". */
bool cv_take_any_offset(cv_text *text);
/* ":12". */
bool cv_take_line_number(cv_text *text, uint32_t *line);

/* Splits DTrace's "module`function+0x1f". The module is optional. */
cv_frame_text cv_frame_from_backquoted(cv_text text);

bool cv_is_hex_word(cv_text word);
/* What follows the last slash. */
cv_text cv_path_base(cv_text path);

#endif
