/* The records of a gmon.out file, in the GNU or a BSD layout. */
#ifndef CALLVIZ_READERS_GMON_RECORDS_H
#define CALLVIZ_READERS_GMON_RECORDS_H

#include "base/bytes.h"
#include "readers/reader.h"

typedef struct {
    uint64_t low, high;
    uint32_t bin_count, bins_present; /* the second is less in a file cut short */
    uint32_t rate;                    /* samples in one unit */
    const uint8_t *bins;
} cv_gmon_histogram;

typedef struct {
    uint64_t from; /* the return address in the caller, rounded down */
    uint64_t self; /* the return address of the callee's own call to mcount */
    uint64_t count;
} cv_gmon_arc;

typedef struct {
    unsigned pointer_size;
    bool big_endian, tagged, rate_assumed;
    cv_text unit;
    cv_gmon_histogram *histograms;
    cv_gmon_arc *arcs;
    size_t histogram_count, arc_count;
    const char *cut; /* where the file breaks off, or NULL */
} cv_gmon_file;

cv_probe_result cv_gmon_probe(cv_text head);

/* The file tells neither its byte order nor its pointer size, so the executable's are used. */
bool cv_gmon_file_read(cv_gmon_file *file, cv_reading *reading, GError **error);
void cv_gmon_file_finish(cv_gmon_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cv_gmon_file, cv_gmon_file_finish)

#endif
