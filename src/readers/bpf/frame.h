/* One frame, as bpftrace and bcc print it. */
#ifndef CALLVIZ_READERS_BPF_FRAME_H
#define CALLVIZ_READERS_BPF_FRAME_H

#include "readers/reader.h"

/* bcc under Python 3 may print b'name'. */
cv_text cv_bpf_unquote(cv_text text);
/* "address name+12@file:line (module)", where all but the name is optional. */
cv_frame_text cv_bpf_parse_frame(cv_text text);
/* Whether the frame is marked as the kernel's, or is one of the ways into it. */
bool cv_bpf_is_kernel_code(const char *text);

#endif
