/* Telling an input's format by its content. */
#include "readers/json/probe.h"
#include "readers/reader.h"

enum { HEADING_SIZE = 16 << 10 };

typedef enum {
    AT_START,
    AT_LINE_START, /* which settles it, though one of our readers may take the rest for its own */
    ANYWHERE,
    AS_JSON_KEY,
} mark_place;

static const char perf_report[] = "this is the text of `perf report`; give the perf.data file by "
                                  "name, or pipe `perf script` to callviz";
static const char firefox[] = "this is a profile for the Firefox Profiler, as samply writes too; "
                              "record with `perf record -g`, and give perf.data";
static const char speedscope[] = "this is speedscope's format; give the profile that it was made "
                                 "from, or have the profiler write folded stacks (py-spy: "
                                 "--format raw; rbspy: --format collapsed)";
static const char mach_o[] = "this is a macOS (Mach-O) executable, whose symbols callviz does not "
                             "read; record with dtrace, or turn what Instruments or `sample` "
                             "recorded into folded stacks";
static const char packed[] = "it is packed, but not by gzip; unpack it into a pipe to callviz";

/* What is often given in place of the files that callviz reads. */
static const struct {
    mark_place place;
    const char *mark, *advice;
} lookalikes[] = {
    {AT_START, "PERFILE2",
     "this is perf's own binary data; give the perf.data file by name, unpacked, or pipe `perf "
     "script` to callviz"},
    {AT_START, "\xCF\xFA\xED\xFE", mach_o},
    {AT_START, "\xCE\xFA\xED\xFE", mach_o},
    {AT_START, "\3757zXZ", packed},
    {AT_START, "BZh", packed},
    {AT_START, "\x28\xB5\x2F\xFD", packed},
    {AT_LINE_START, "# Total Lost Samples:", perf_report},
    {AT_LINE_START, "# Overhead  ", perf_report},
    {AT_LINE_START, "# Children      Self", perf_report},
    {ANYWHERE, "   Ordered by: ",
     "this is Python's printed table; save the statistics with `python -m cProfile -o FILE`, and "
     "give that file"},
    {ANYWHERE, "Profile data file '",
     "this is the text of callgrind_annotate; give the callgrind.out file itself"},
    {ANYWHERE, "\nheap_tree=",
     "this is Massif's own format; record with `valgrind --xtree-memory=full`, and give its "
     "xtmemory.kcg file"},
    {ANYWHERE, "Showing nodes accounting for ",
     "this is pprof's printed table; give the profile itself"},
    {ANYWHERE, "] @ heap/",
     "this is one of pprof's older formats; convert it with `pprof -proto -output NEW PROGRAM "
     "PROFILE`"},
    {AT_START, "heap_v2/",
     "this is a heap profile of jemalloc; pipe `jeprof --collapsed PROGRAM PROFILE` to callviz"},
    {ANYWHERE, " allocations from stack\n",
     "this is the report of bcc's memleak; record a heap profile with gperftools, or sum the "
     "sizes by ustack with bpftrace"},
    {ANYWHERE, "speedscope.app/file-format-schema", speedscope},
    {AS_JSON_KEY, "\"activeProfileIndex\"", speedscope},
    {AS_JSON_KEY, "\"preprocessedProfileVersion\"", firefox},
    {AS_JSON_KEY, "\"markerSchema\"", firefox},
    {AS_JSON_KEY, "\"stackTable\"", firefox},
    {AS_JSON_KEY, "\"stackwalk\"", firefox},
    {AS_JSON_KEY, "\"selfSize\"",
     "this is a heap profile of V8, of which callviz reads only CPU profiles; record with `node "
     "--cpu-prof`"},
    {AT_START, "{\"type\": \"attached_probes\"",
     "this is bpftrace's JSON; record without `-f json`"},
};

static bool has_mark(cv_text head, mark_place place, const char *mark)
{
    if (place == AS_JSON_KEY)
        return cv_json_starts_object(head) && cv_json_has_key(head, mark);
    const char *found = cv_text_find(head, mark);
    return found && (place == ANYWHERE || found == head.start ||
                     (place == AT_LINE_START && found[-1] == '\n'));
}

/* `perf report -q` has no heading, and starts with "  44.46%  ". */
static bool starts_with_share(cv_text head)
{
    double share;
    return cv_scan_blanks(&head) && cv_scan_local_number(&head, &share) &&
           cv_text_starts_with(head, "%  ");
}

static const char *advice_by_mark(cv_text head, bool only_if_settled)
{
    if (starts_with_share(head))
        return perf_report;
    for (size_t i = 0; i < G_N_ELEMENTS(lookalikes); i++)
        if ((!only_if_settled || lookalikes[i].place == AT_LINE_START) &&
            has_mark(head, lookalikes[i].place, lookalikes[i].mark))
            return lookalikes[i].advice;
    return NULL;
}

const char *cv_advice_on_lookalike(cv_text head)
{
    if (cv_starts_like_executable(head))
        return "this is an executable; give it by name, unpacked, followed by its gmon.out";
    if (head.length >= sizeof "FLR" && memcmp(head.start, "FLR", sizeof "FLR") == 0)
        return "this is a Java Flight Recorder file; make folded stacks of it with "
               "async-profiler's `jfrconv -o collapsed FILE`";
    /* A universal binary counts its few CPUs where a Java class has its version. */
    if (head.length >= 8 && memcmp(head.start, "\xCA\xFE\xBA\xBE\0\0\0", 7) == 0 &&
        (uint8_t)head.start[7] < 20)
        return mach_o;
    return advice_by_mark(head, false);
}

static const cv_reader *first_to_say(cv_probe_result answer, cv_text head)
{
    const cv_reader *const *reader = cv_readers;
    while (*reader && (*reader)->probe(head) != answer)
        reader++;
    return *reader;
}

const cv_reader *cv_reader_detect(cv_input *input, GError **error)
{
    if (!cv_input_has_content(input, error))
        return NULL;
    cv_text head = cv_input_peek(input);
    /* Such a mark stands in a text's heading, and searching all of every head would be slow. */
    const char *advice =
        advice_by_mark((cv_text){head.start, MIN(head.length, HEADING_SIZE)}, true);
    const cv_reader *reader = advice ? NULL : first_to_say(CV_PROBE_YES, head);
    if (!reader && !(advice = cv_advice_on_lookalike(head)))
        reader = first_to_say(CV_PROBE_MAYBE, head);
    if (!reader)
        cv_input_fail(input, error, "%s",
                      advice ? advice
                             : "this is no profile that callviz recognises; name its format with "
                               "-f to learn what is wrong with it, or see --help for the formats");
    return reader;
}
