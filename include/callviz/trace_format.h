/* The trace file, which the tracer writes and callviz reads.
 *
 * Users keep these files, so what a released version means never changes. A record may gain fields
 * at its end, and new kinds may be added, as readers pass over both; anything else needs a new
 * version, which older readers refuse.
 *
 * A file is the magic, the version, and records. A record is its kind, the length in bytes of its
 * fields, and the fields. All of these are numbers (unsigned LEB128), except text, which is a
 * length and that many bytes. Records refer to earlier ones by position among their kind, from 1,
 * with 0 for none; all but modules are numbered afresh in each thread.
 *
 * Times are in ticks, with the tracer's own cost taken out. As that is an estimate a time may be
 * below zero, so times are zigzag-coded: 0, -1, 1, -2 are written as 0, 1, 2, 3. */
#ifndef CALLVIZ_TRACE_FORMAT_H
#define CALLVIZ_TRACE_FORMAT_H

#define CV_TRACE_MAGIC "\211cvtrace"
#define CV_TRACE_VERSION 1

typedef enum {
    CV_TRACE_END = 0, /* no fields; a file without it was cut short */
    /* process id; a span of time in ticks; the same span in nanoseconds */
    CV_TRACE_PROCESS = 1,
    /* path; build id in hexadecimal; load bias; the file's modification time in nanoseconds;
     * 1 for the executable and 0 for a library */
    CV_TRACE_MODULE = 2,
    /* thread id, or 0 for several threads; name; overhead time; unmatched entries and exits; calls
     * that could not be recorded. It is followed by functions, and then by paths or by edges,
     * never both. */
    CV_TRACE_THREAD = 3,
    /* module; address; module and address of some code that called the hook for it, which count
     * only for a function in the executable; total time, which counts only in a thread of edges */
    CV_TRACE_FUNCTION = 4,
    /* parent path; function; calls; self time; the path that stands for this one, if it is a
     * recursive call that was folded */
    CV_TRACE_PATH = 5,
    /* calling function; function; calls; self time; total time */
    CV_TRACE_EDGE = 6,
} cv_trace_kind;

#endif
