/* The formats that callviz reads. A format is one `cv_reader` and one row in the table. */
#ifndef CALLVIZ_READERS_H
#define CALLVIZ_READERS_H

#include "callviz/input.h"
#include "callviz/modules.h"

/* What perf.data's own header adds to perf's text, and what reading that text finds out. */
typedef struct {
    GHashTable *build_ids; /* by path */
    uint64_t written;      /* when, in nanoseconds */

    GHashTable *files; /* by recorded path: where the file is now */
    bool needs_files;  /* perf did not find one of them, and so could not unwind through it */
    bool names_kernel;
} cv_perf_recording;

typedef struct {
    cv_symbol_files *files;
    cv_symbols *symbols;          /* the executable that goes with the input, or NULL */
    cv_perf_recording *recording; /* NULL unless the input is perf's text for a perf.data file */
} cv_read_options;

/* What filters left on a graph that was then saved; see saved.h. */
typedef struct cv_marks cv_marks;

/* One input on its way into a profile of its own. */
typedef struct {
    cv_input *input;
    cv_profile *profile;
    cv_read_options options;
    cv_modules *modules;
    cv_marks *marks;
    uint64_t skipped_lines;
    GString *skipped_places;
    uint64_t doubtful_lines; /* not understood, yet no cause for a warning: titles, for example */
    void (*forget_context)(void *parser);
    void *parser;
} cv_reading;

typedef enum {
    CV_PROBE_NO,
    CV_PROBE_MAYBE, /* used only if no other format is sure */
    CV_PROBE_YES,
} cv_probe_result;

typedef struct {
    cv_format format;
    const char *alias; /* a second name for -f, or NULL */
    /* `head` is the start of the input, and may end in mid-line. */
    cv_probe_result (*probe)(cv_text head);
    bool (*read)(cv_reading *reading, GError **error);
    bool needs_executable; /* `options.symbols` is then never NULL */
    bool can_add;          /* to what it has read before with the same executable */
    bool may_be_empty;     /* as after a brief run */
} cv_reader;

/* Warns `lost-samples`, unless that is done already or the share is negligible. */
void cv_perf_warn_lost(cv_profile *profile, double share);

/* A hybrid processor has each event once for each kind of core. Adds the sums that are missing. */
void cv_perf_add_up_cores(cv_profile *profile);

/* Every reader, in the order of probing, ending in NULL. */
extern const cv_reader *const cv_readers[];

/* By the name or alias that -f takes; NULL if there is none. */
const cv_reader *cv_reader_named(const char *name);
/* Appends those names, each after a space, in lines that fit a terminal. */
void cv_readers_list(GString *out);
/* By content. Fails on an empty or unrecognised input. */
const cv_reader *cv_reader_detect(cv_input *input, GError **error);
/* Reads the whole input and validates the result. An input with nothing usable is an error.
 * `marks` receives those of a saved graph, or NULL. */
cv_profile *cv_read_profile(const cv_reader *reader, cv_input *input,
                            const cv_read_options *options, cv_marks **marks, GError **error);
/* Adds an input to a profile, for a reader that `can_add`. `modules` is that profile's, and spares
 * looking the same addresses up again. */
bool cv_read_more(const cv_reader *reader, cv_input *input, const cv_read_options *options,
                  cv_profile *profile, cv_modules *modules, GError **error);

#endif
