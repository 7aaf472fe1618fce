/* gperftools' profiles: stacks of addresses, then the memory map. The CPU profiler writes machine
 * words, and the heap profiler text. */
#include "base/bytes.h"
#include "readers/gperftools/memory_map.h"

#include <math.h>

enum { OBJECTS_IN_USE, BYTES_IN_USE, OBJECTS_ALLOCATED, BYTES_ALLOCATED, COLUMNS };

typedef struct {
    unsigned first, end;   /* in `addresses`, innermost first */
    double costs[COLUMNS]; /* by metric */
} stack;

typedef struct {
    cv_reading *reading;
    cv_memory_map *map;
    GArray *stacks, *addresses;
    unsigned stack_start; /* of the addresses that are not yet in a stack */
    bool is_heap;
} stack_reader;

static void end_stack(stack_reader *reader, stack ended)
{
    ended.first = reader->stack_start;
    ended.end = reader->stack_start = reader->addresses->len;
    g_array_append_val(reader->stacks, ended);
    if (ended.first < ended.end)
        cv_memory_map_check(reader->map, &g_array_index(reader->addresses, uint64_t, ended.first),
                            ended.end - ended.first, !reader->is_heap);
}

static bool is_allocator(const cv_function *function)
{
    static const char *const prefixes[] = {"tcmalloc::", "tc_malloc",   "tc_new",      "tc_calloc",
                                           "tc_realloc", "tc_memalign", "operator new"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(function->name, prefixes[i]))
            return true;
    return function->module && g_str_has_prefix(function->module, "libtcmalloc");
}

static cv_id locate(const stack_reader *reader, unsigned index)
{
    return cv_memory_map_locate(reader->map, g_array_index(reader->addresses, uint64_t, index));
}

/* Memory is charged to the allocator's caller. */
static unsigned find_innermost(const stack_reader *reader, const stack *s)
{
    const cv_profile *profile = reader->reading->profile;
    unsigned first = s->first;
    for (unsigned i = first; reader->is_heap && i + 1 < s->end; i++) {
        cv_id location = locate(reader, i);
        first =
            is_allocator(&profile->functions[profile->locations[location].host]) ? i + 1 : first;
    }
    return first;
}

static cv_id add_frames(const stack_reader *reader, const stack *s)
{
    cv_profile *profile = reader->reading->profile;
    if (s->first == s->end)
        return cv_profile_add_frame(
            profile, CV_NONE, CV_NONE,
            cv_locate(profile, &(cv_frame_text){.name = cv_text_of("[no stack]")}), CV_UNKNOWN);
    cv_id frame = CV_NONE;
    for (unsigned first = find_innermost(reader, s), i = s->end; i-- > first;)
        frame = cv_profile_add_frame(profile, CV_NONE, frame, locate(reader, i), CV_UNKNOWN);
    return frame;
}

static void add_stacks(const stack_reader *reader)
{
    cv_profile *profile = reader->reading->profile;
    double whole = 0, unnamed = 0;
    for (unsigned i = 0; i < reader->stacks->len && !profile->error; i++) {
        const stack *s = &g_array_index(reader->stacks, stack, i);
        cv_id frame = add_frames(reader, s);
        for (unsigned m = 0; m < profile->metric_count; m++) {
            cv_metric *metric = profile->metrics[m];
            cv_profile_add_cost(profile, &metric->frame_self, frame,
                                s->costs[m] * (metric->sampled ? metric->period : 1));
            if (metric->sampled)
                cv_profile_add_cost(profile, &metric->frame_samples, frame, s->costs[m]);
        }
        whole += s->costs[profile->default_metric];
        if (!cv_function_at(profile, profile->frames[frame].location)->module)
            unnamed += s->costs[profile->default_metric];
    }
    if (unnamed > whole / 10)
        cv_profile_warn(profile, "missing-symbols",
                        "%.0f%% of the cost is in no file that was loaded at the end; do not "
                        "unload libraries, and use perf for generated code",
                        100 * unnamed / whole);
}

/* The CPU profile. */

enum { HEADER_WORDS = 5, LONGEST_HEADER = 64 };

typedef struct {
    cv_text rest;
    unsigned size;
    bool big_endian;
} words;

static uint64_t word_at(const words *w, size_t index)
{
    return cv_number_at((const uint8_t *)w->rest.start + index * w->size, w->size, w->big_endian);
}

/* The header and each record are two words, of which the second counts those that follow. */
static bool has_record(const words *w)
{
    size_t count = w->rest.length / w->size;
    return count >= 2 && word_at(w, 1) <= count - 2;
}

static void skip_record(words *w)
{
    w->rest = cv_text_after(w->rest, (2 + (size_t)word_at(w, 1)) * w->size);
}

/* The header is 0, its length, version 0, and the period in microseconds. */
static bool find_layout(cv_text bytes, words *w)
{
    for (unsigned i = 0; i < 4; i++) {
        *w = (words){bytes, i < 2 ? 8 : 4, i % 2};
        if (has_record(w) && word_at(w, 0) == 0 && word_at(w, 1) >= HEADER_WORDS - 2 &&
            word_at(w, 1) <= LONGEST_HEADER && word_at(w, 2) == 0 && word_at(w, 3) > 0)
            return true;
    }
    return false;
}

static void add_sample(stack_reader *reader, const words *w)
{
    for (size_t i = 0; i < word_at(w, 1); i++) {
        uint64_t address = word_at(w, 2 + i);
        /* Some unwinders report the interrupted instruction, which the profiler has added. */
        if (i != 1 || address != word_at(w, 2))
            g_array_append_val(reader->addresses, address);
    }
    end_stack(reader, (stack){.costs = {(double)word_at(w, 0)}});
}

static bool read_cpu(stack_reader *reader, words w, GError **error)
{
    cv_reading *reading = reader->reading;
    const char *start = w.rest.start;
    cv_metric *metric =
        cv_profile_add_metric(reading->profile, cv_text_of("cpu time"), cv_text_of("seconds"));
    metric->sampled = true;
    metric->period = (double)word_at(&w, 3) / 1e6;
    skip_record(&w);
    words end = w;
    while (has_record(&end) && word_at(&end, 0) > 0)
        skip_record(&end);
    const char *last = end.rest.start;
    bool is_whole = has_record(&end);
    if (is_whole && (word_at(&end, 1) != 1 || word_at(&end, 2) != 0))
        return cv_input_fail(reading->input, error,
                             "damaged at byte %td: a stack has no samples; copy or record it again",
                             last - start);
    if (!is_whole)
        return cv_input_fail(reading->input, error,
                             "the input ends before its list of libraries, without which nothing "
                             "can be named; copy it again, or let the program exit normally or "
                             "call ProfilerStop");
    if (last == w.rest.start)
        return cv_input_fail(reading->input, error,
                             "the profile holds no samples; give the program more work");
    skip_record(&end);
    reader->map = cv_memory_map_create(reading, end.rest);
    for (; w.rest.start < last && cv_reading_ok(reading); skip_record(&w))
        add_sample(reader, &w);
    return true;
}

/* The heap profile. Its metrics are named as pprof names them. */

typedef struct {
    uint64_t unlisted[COLUMNS]; /* the heading's totals, less the stacks so far */
    uint64_t sampling_bytes;    /* between samples, on average; 0 if all is counted */
    unsigned columns;
    bool exceeds_heading;
} heap;

/* "1: 20 [3: 40] @" */
static bool scan_columns(cv_text *line, uint64_t *values)
{
    static const char *const marks[] = {":", "[", ":", "]"};
    for (unsigned i = 0; i < COLUMNS; i++) {
        cv_scan_blanks(line);
        if (!cv_scan_count(line, &values[i]))
            return false;
        cv_scan_blanks(line);
        if (!cv_scan_literal(line, marks[i]))
            return false;
    }
    cv_scan_blanks(line);
    return cv_scan_literal(line, "@");
}

/* Go's text has the same heading, but with "heap/N", and no memory map. */
static bool scan_heading(cv_text *text, heap *h, uint64_t *line_number)
{
    cv_text line = CV_NO_TEXT;
    while (!line.length && cv_scan_line(text, &line))
        ++*line_number;
    line = cv_text_trim(line);
    if (!cv_scan_literal(&line, "heap profile:") || !scan_columns(&line, h->unlisted))
        return false;
    line = cv_text_trim(line);
    /* The others only repeat what is in use. */
    h->columns = cv_text_is(line, "heapprofile") ? COLUMNS : OBJECTS_ALLOCATED;
    if (cv_scan_literal(&line, "heap_v2/") || cv_scan_literal(&line, "heapz_v2/"))
        return cv_scan_count(&line, &h->sampling_bytes);
    return h->columns == COLUMNS || cv_text_starts_with(line, "growth");
}

/* Bytes are sampled by a Poisson process, so a small object is less likely to be. */
static double chance_of_sampling(const heap *h, const uint64_t *values)
{
    if (h->sampling_bytes <= 1 || !values[OBJECTS_IN_USE] || !values[BYTES_IN_USE])
        return 1;
    double size = (double)values[BYTES_IN_USE] / (double)values[OBJECTS_IN_USE];
    return -expm1(-size / (double)h->sampling_bytes);
}

static void add_allocation(stack_reader *reader, heap *h, cv_text line)
{
    uint64_t values[COLUMNS], address;
    bool is_sound = scan_columns(&line, values);
    while (is_sound && cv_scan_blanks(&line) && cv_scan_hex(&line, &address))
        g_array_append_val(reader->addresses, address);
    if (!is_sound || line.length) {
        g_array_set_size(reader->addresses, reader->stack_start);
        cv_reading_skip_line(reader->reading, "not four counts and a stack of addresses");
        return;
    }
    stack added = {0};
    for (unsigned i = 0; i < h->columns; i++) {
        added.costs[i] = (double)values[i] / chance_of_sampling(h, values);
        h->exceeds_heading |= values[i] > h->unlisted[i];
        h->unlisted[i] -= MIN(values[i], h->unlisted[i]);
    }
    end_stack(reader, added);
}

/* The profiler stops listing stacks when its buffer is full. */
static void check_heading(cv_profile *profile, const heap *h)
{
    bool lacks_stacks = false;
    for (unsigned i = 0; i < h->columns; i++) {
        lacks_stacks |= h->unlisted[i] > 0;
        profile->metrics[i]->omitted = h->sampling_bytes ? 0 : (double)h->unlisted[i];
    }
    if (lacks_stacks || h->exceeds_heading)
        cv_profile_warn(profile, "inconsistent-input",
                        "the stacks add up to %s than the heading says; %s",
                        h->exceeds_heading ? "more" : "less",
                        h->exceeds_heading ? "copy or record the profile again"
                                           : "the profiler leaves out those with the least in use "
                                             "when it has too many, so profile a shorter run");
}

static bool read_heap(stack_reader *reader, cv_text text, GError **error)
{
    static const char *const names[] = {"inuse_objects", "inuse_space", "alloc_objects",
                                        "alloc_space"};
    cv_reading *reading = reader->reading;
    heap h = {0};
    uint64_t line_number = 0;
    if (!scan_heading(&text, &h, &line_number))
        return cv_input_fail(reading->input, error,
                             "it starts like neither a CPU nor a heap profile of gperftools; give "
                             "the file that CPUPROFILE or HEAPPROFILE names");
    const char *map = cv_text_find(text, "MAPPED_LIBRARIES:");
    if (!map)
        return cv_input_fail(reading->input, error,
                             "the input ends before MAPPED_LIBRARIES, without which nothing can be "
                             "named; copy or record it again");
    for (unsigned i = 0; i < h.columns; i++)
        cv_profile_add_metric(reading->profile, cv_text_of(names[i]),
                              cv_text_of(i % 2 ? "bytes" : "objects"));
    reading->profile->default_metric = BYTES_IN_USE;
    reader->is_heap = true;
    reader->map = cv_memory_map_create(reading, cv_text_between(map, text.start + text.length));
    cv_text mappings = cv_text_between(map, text.start + text.length);
    if (memchr(mappings.start, '\0', mappings.length))
        cv_profile_warn(reading->profile, "skipped-lines",
                        "%s: MAPPED_LIBRARIES holds a block of zeros, so names may be missing; "
                        "copy or record it again",
                        cv_input_name(reading->input));
    text = cv_text_between(text.start, map);
    for (cv_text line; cv_reading_ok(reading) && cv_scan_line(&text, &line);) {
        cv_input_set_line_number(reading->input, ++line_number);
        if (line.length)
            add_allocation(reader, &h, line);
    }
    cv_input_set_line_number(reading->input, 0);
    check_heading(reading->profile, &h);
    return true;
}

static bool read_gperftools(cv_reading *reading, GError **error)
{
    cv_text bytes;
    if (!cv_input_read_all(reading->input, &bytes, error))
        return false;
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) stacks = g_array_new(false, false, sizeof(stack));
    stack_reader reader = {reading, .addresses = addresses, .stacks = stacks};
    words w;
    if (!(find_layout(bytes, &w) ? read_cpu(&reader, w, error) : read_heap(&reader, bytes, error)))
        return false;
    add_stacks(&reader);
    reading->profile->unwound = true;
    cv_memory_map_warn(reader.map);
    cv_memory_map_destroy(reader.map);
    return true;
}

static cv_probe_result looks_like_gperftools(cv_text head)
{
    words w;
    uint64_t lines = 0;
    return find_layout(head, &w) || scan_heading(&head, &(heap){0}, &lines) ? CV_PROBE_YES
                                                                            : CV_PROBE_NO;
}

const cv_reader cv_gperftools_reader = {
    .format = {.name = "gperftools",
               .if_stacks_break = "compile with -fno-omit-frame-pointer; a heap profile keeps only "
                                  "the innermost 32 frames"},
    .probe = looks_like_gperftools,
    .read = read_gperftools};
