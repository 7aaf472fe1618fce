/* The files that the stack sampler, libcallviz-sample.so, leaves for `callviz run`.
 *
 * Files
 *
 * The sampler works in each process that has it preloaded and has CALLVIZ_SAMPLE_FOLDER set to the
 * absolute path of a folder. As the process starts or is forked it creates one of these there, with
 * ".2", ".3" and so on added for later images of the same id:
 *
 *   sample.PID   Empty until the first save, and replaced whole by later ones. If it stays empty,
 *                the process could not save; if it lacks the end record, it was killed meanwhile.
 *   refused.PID  One line, "PROGRAM: REASON", where sampling would not be safe.
 *
 * A sample file has its own magic and version, and the framing of trace_format.h. It has no signed
 * numbers, and its records are numbered through the whole file.
 *
 * Stacks
 *
 * The frames of all threads form one call tree. An address is the one at run time, so the module's
 * bias is to be subtracted, and it lies inside the sampled instruction or the call. The sampler's
 * own frames are left out, and a signal handler is a callee of the function that it interrupted.
 * In a -pg program, a stack is overhead if any of its frames lies in mcount or one of its aliases:
 * the innermost may be in a helper that the C library has no symbol for.
 *
 * From weights to CPU time
 *
 * A sample's weight is the CPU time that it stands for on average. A thread is sampled at the
 * kernel's ticks at first, so one that lives for a quarter of a period has one chance in four of
 * being charged a whole period. To scale each such thread or process by itself would lose the time
 * of the other three. So, over all the files of a run together:
 *
 * 1. A thread record that has weight, and at least CV_SAMPLE_ENOUGH_PERIODS periods' worth of CPU
 *    time, is a group by itself. All the other records, with or without weight, are one group.
 * 2. A group's CPU time is shared among its stacks by their weights.
 * 3. The time of a group with no weight belongs to no stack. Nor does that of a process beyond its
 *    threads' sum, nor what the kernel reports beyond the processes' sum (exec, loading and exit).
 *    These are missed time, and must not be spread over the stacks.
 *
 * Noise follows a group's number of samples, and one sample may weigh many periods. On an
 * overloaded machine, threads that are briefer than a period tend to run between the ticks, so
 * their group may have far fewer samples than its time would suggest. */
#ifndef CALLVIZ_SAMPLE_FORMAT_H
#define CALLVIZ_SAMPLE_FORMAT_H

#include "callviz/trace_format.h"

#define CV_SAMPLE_FOLDER_VARIABLE "CALLVIZ_SAMPLE_FOLDER"
#define CV_SAMPLE_FILE_PREFIX "sample."
#define CV_SAMPLE_REFUSAL_PREFIX "refused."

#define CV_SAMPLE_MAGIC "\211cvsample"
#define CV_SAMPLE_VERSION 1

enum { CV_SAMPLE_ENOUGH_PERIODS = 4 };

typedef enum {
    CV_SAMPLE_END = CV_TRACE_END,
    /* process id; the period in nanoseconds; the process's CPU time since its sampling began, in
     * nanoseconds */
    CV_SAMPLE_PROCESS = 1,
    /* As in a trace, for the modules that samples have met. The vDSO's path is "[vdso]". A file
     * that was loaded at several addresses has a record for each. */
    CV_SAMPLE_MODULE = CV_TRACE_MODULE,
    /* thread id, or 0 for several threads; name; CPU time while it was sampled, in nanoseconds */
    CV_SAMPLE_THREAD = 3,
    /* parent frame; module, or 0 for code outside any, such as a JIT's; address; 1 if frames are
     * missing between the parent and this one. With no parent, that says that unwinding failed and
     * the callers are unknown; with one, that the middle of the stack was cut out. */
    CV_SAMPLE_FRAME = 4,
    /* thread; innermost frame; weight, in nanoseconds; samples */
    CV_SAMPLE_STACK = 5,
    /* the process's CPU time that only ticks could sample, and its wall time, in nanoseconds; how
     * often it slept */
    CV_SAMPLE_TICKS = 6,
} cv_sample_kind;

#endif
