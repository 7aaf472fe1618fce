/* Naming perf's addresses from the files that were mapped. perf's own names lack parameters,
 * lines and, for inlined frames, modules. */
#ifndef CALLVIZ_READERS_PERF_ADDRESSES_H
#define CALLVIZ_READERS_PERF_ADDRESSES_H

#include "readers/perf/frame_line.h"

/* Always for perf.data. Text says nothing of builds, so there the user must offer the files. */
bool cv_perf_uses_addresses(const cv_reading *reading);

/* Enters the mapping of a PERF_RECORD_MMAP line in the module table. */
void cv_perf_read_mapping(cv_reading *reading, cv_text line);

typedef struct {
    int64_t process;
    bool is_in_chain; /* where perf gives offsets in the file */
    bool is_return;   /* so the call lies before it */
} cv_perf_context;

/* CV_NONE where perf's own name must serve. */
cv_id cv_perf_locate(cv_reading *reading, const cv_perf_frame_line *frame, cv_perf_context context);

/* Says what came of the files, to the user and to the recording. */
void cv_perf_review_modules(cv_reading *reading);

#endif
