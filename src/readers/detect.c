/* Telling an input's format by its content. */
#include "callviz/readers.h"

/* What profilers write beside the files that callviz reads. */
static const char *advice_on_lookalike(cv_text head)
{
    static const char to_protobuf[] = "this is one of pprof's older formats; convert it with "
                                      "`pprof -proto -output NEW PROGRAM PROFILE`";
    static const struct {
        const char *mark, *advice;
    } lookalikes[] = {
        {"# Total Lost Samples:", "this is the text of `perf report`; give the perf.data file by "
                                  "name, or pipe `perf script` to callviz"},
        {"   Ordered by: ", "this is Python's printed table; save the statistics with `python -m "
                            "cProfile -o FILE`, and give that file"},
        {"Profile data file '", "this is the text of callgrind_annotate; give the callgrind.out "
                                "file itself"},
        {"\nheap_tree=", "this is Massif's own format; record with `valgrind --xtree-memory=full`, "
                         "and give its xtmemory.kcg file"},
        {"Showing nodes accounting for ", "this is pprof's printed table; give the profile itself"},
        {"heap profile: ", to_protobuf},
    };
    static const char gperftools[24] = {[8] = 3}; /* its first three 64-bit words: 0, 3, 0 */
    if (head.length >= sizeof gperftools && memcmp(head.start, gperftools, sizeof gperftools) == 0)
        return to_protobuf;
    for (size_t i = 0; i < G_N_ELEMENTS(lookalikes); i++)
        if (cv_text_find(head, lookalikes[i].mark))
            return lookalikes[i].advice;
    return NULL;
}

static const char *why_unrecognised(cv_text head)
{
    if (cv_text_starts_with(head, "PERFILE2"))
        return "this is perf's own binary data; give the perf.data file by name, unpacked, or "
               "pipe `perf script` to callviz";
    if (cv_text_starts_with(head, "\177ELF"))
        return "this is an executable; give it by name, unpacked, followed by its gmon.out";
    if (cv_text_starts_with(head, "MZ") || cv_text_starts_with(head, "\xCF\xFA\xED\xFE"))
        return "this is an executable, but not an ELF one; run gprof on it, and give callviz "
               "the report";
    if (cv_text_starts_with(head, "\xFD"
                                  "7zXZ") ||
        cv_text_starts_with(head, "BZh") || cv_text_starts_with(head, "\x28\xB5\x2F\xFD"))
        return "it is packed, but not by gzip; unpack it into a pipe to callviz";
    const char *advice = advice_on_lookalike(head);
    if (advice)
        return advice;
    return "this is no profile that callviz recognises; name its format with -f to learn what is "
           "wrong with it, or see --help for the formats";
}

const cv_reader *cv_reader_detect(cv_input *input, GError **error)
{
    if (!cv_input_has_content(input, error))
        return NULL;
    cv_text head = cv_input_peek(input);
    const cv_reader *fallback = NULL;
    for (const cv_reader *const *reader = cv_readers; *reader; reader++) {
        cv_probe_result result = (*reader)->probe(head);
        if (result == CV_PROBE_YES)
            return *reader;
        if (result == CV_PROBE_MAYBE && !fallback)
            fallback = *reader;
    }
    if (!fallback)
        cv_input_fail(input, error, "%s", why_unrecognised(head));
    return fallback;
}
