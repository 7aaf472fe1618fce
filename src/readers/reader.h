/* What readers share. `cv_read_profile` reports the input's and the builder's sticky failures, so
 * a reader only has to stop when `cv_reading_ok` turns false. */
#ifndef CALLVIZ_READERS_READER_H
#define CALLVIZ_READERS_READER_H

#include "callviz/readers.h"

/* The table of formats: each is `cv_NAME_reader`. Those with a magic number are probed first, and
 * those with the loosest syntax last. */
#define CV_READERS(ROW)                                                                            \
    ROW(gmon)                                                                                      \
    ROW(gperftools)                                                                                \
    ROW(trace)                                                                                     \
    ROW(sample)                                                                                    \
    ROW(sleepy)                                                                                    \
    ROW(saved)                                                                                     \
    ROW(chrome)                                                                                    \
    ROW(cpuprofile)                                                                                \
    ROW(json)                                                                                      \
    ROW(pstats)                                                                                    \
    ROW(pprof)                                                                                     \
    ROW(sysprof)                                                                                   \
    ROW(hprof)                                                                                     \
    ROW(callgrind)                                                                                 \
    ROW(axe)                                                                                       \
    ROW(gprof)                                                                                     \
    ROW(xperf)                                                                                     \
    ROW(bpf)                                                                                       \
    ROW(perf)                                                                                      \
    ROW(dtrace)                                                                                    \
    ROW(trace_log)                                                                                 \
    ROW(collapse)

#define CV_DECLARE_READER(name) extern const cv_reader cv_##name##_reader;
CV_READERS(CV_DECLARE_READER)

/* For the start of a file that callviz does not read: what it is, and the cure; or NULL. */
const char *cv_advice_on_lookalike(cv_text head);

/* For gprof's reports and for gmon.out. */
#define CV_GPROF_IF_NO_SAMPLES                                                                     \
    "the program ran for under 10 ms, or only slept or ran in shared libraries: give it more "     \
    "work, or use perf"
#define CV_GPROF_IF_NO_CALLS "compile every file with -pg, as well as linking with it"

static inline bool cv_reading_ok(const cv_reading *reading)
{
    return !reading->profile->error;
}

static inline bool cv_reading_next_line(cv_reading *reading, cv_text *line)
{
    return cv_reading_ok(reading) && cv_input_next_line(reading->input, line);
}

/* `forget` is called where a block of zeros has taken the place of lines, so that a record that has
 * begun is not joined to the end of another. */
static inline void cv_reading_on_loss(cv_reading *reading, void (*forget)(void *), void *parser)
{
    reading->forget_context = forget;
    reading->parser = parser;
}

/* A function, and perhaps a line in it, as an input names them. */
typedef struct {
    cv_text module, file, name, process;
    uint32_t first_line; /* where the function starts, or 0 */
    uint32_t line;       /* the line that was running, or 0 */
    cv_text line_file;   /* only if that is not in `file` */
    bool kernel;
    bool distinct; /* it is none of the distinct ones before it, whatever its name */
} cv_frame_text;

/* The frame's location, with its function demangled. A frame without a name is the one unknown
 * function of its module. */
cv_id cv_locate_inlined(cv_profile *profile, const cv_frame_text *frame, cv_id inlined_into);

static inline cv_id cv_locate(cv_profile *profile, const cv_frame_text *frame)
{
    return cv_locate_inlined(profile, frame, CV_NONE);
}

static inline cv_function *cv_function_at(const cv_profile *profile, cv_id location)
{
    return &profile->functions[profile->locations[location].function];
}

/* Adds `factor` times each cost in `term`. */
void cv_profile_add_column(cv_profile *profile, cv_column *sum, const cv_column *term,
                           double factor);

/* Counts the current line as unreadable. One `skipped-lines` warning names the first few places. */
void cv_reading_skip_line(cv_reading *reading, const char *cause);
/* The same for an earlier line. */
void cv_reading_skip_line_at(cv_reading *reading, uint64_t line, const char *cause);

/* Warns `truncated-input`. `where` completes "the input ends ...": "inside a stack". */
void cv_reading_cut_short(cv_reading *reading, const char *where);

#endif
