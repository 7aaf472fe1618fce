/* Telling perf's text from its lookalikes, and which layout it has. */
#ifndef CALLVIZ_READERS_PERF_LAYOUT_H
#define CALLVIZ_READERS_PERF_LAYOUT_H

#include "readers/reader.h"

cv_probe_result cv_perf_probe(cv_text head);

/* Whether frames on lines of their own make up call chains. If not, each is a sample. */
bool cv_perf_has_chains(cv_text head);

/* What `-F +srcline` puts under a frame, less its indent: "file:line", or "object[address]". */
bool cv_perf_is_source_position(cv_text text);

/* Linker maps, symbol tables and dumps have columns of addresses too. In perf's frames they have no
 * zeros in front, and one space leads to a name. */
bool cv_perf_is_spelt_right(cv_text frame);

/* "-  command (pid)", which ends each of bcc's stacks. Their frames may pass for perf's. */
bool cv_perf_is_bcc_task(cv_text line);

#endif
