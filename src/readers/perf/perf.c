/* The text of `perf script`: a line for each sample, followed by a line for each of its frames. */
#include "readers/frames.h"
#include "readers/perf/chain.h"
#include "readers/perf/events.h"
#include "readers/perf/layout.h"
#include "readers/perf/modules.h"
#include "readers/perf/sample_line.h"

enum {
    FRAME_LIMIT = 127, /* the default of kernel.perf_event_max_stack */
    MANY_STACKS_PERCENT = 5,
};

#define NOTABLE_LOSS 0.001

typedef struct {
    cv_reading *reading;
    cv_perf_chain chain;
    cv_perf_events events;
    char *command, *declared_event; /* from --header */
    unsigned declared_events;

    GString *plain_line;
    GString *opening; /* the current sample's line, which `sample` points into */
    cv_perf_sample_line sample;
    bool is_open, is_flat, after_blank;
    bool in_chain;     /* the last line was a frame with its tab, or that frame's source position */
    cv_perf_mark mark; /* what this input's sample lines have been seen to hold */
    bool has_headings; /* false where -F leaves only the frames */
    bool has_chains, is_bcc;
    bool is_lost; /* lines were lost, and no sample has opened since */
    cv_id thread;

    uint64_t samples, located_samples, stacks_at_limit, lost_samples;
    size_t deepest;
    bool events_are_mixed;
} perf_reader;

static cv_id thread_of(perf_reader *reader)
{
    cv_profile *profile = reader->reading->profile;
    const cv_perf_sample_line *sample = &reader->sample;
    if (sample->comm.length == 0 && sample->tid < 0)
        return CV_NONE;
    const cv_thread *last = reader->thread == CV_NONE ? NULL : &profile->threads[reader->thread];
    if (!last || last->id != sample->tid || !cv_text_equals(sample->comm, cv_text_of(last->name)))
        reader->thread = cv_profile_add_thread(profile, sample->comm, sample->tid);
    return reader->thread;
}

static cv_text event_of(perf_reader *reader)
{
    if (reader->sample.event.length)
        return reader->sample.event;
    reader->events_are_mixed |= reader->declared_events > 1;
    return reader->declared_events == 1 ? cv_text_of(reader->declared_event) : CV_NO_TEXT;
}

static void record_sample(perf_reader *reader)
{
    cv_profile *profile = reader->reading->profile;
    const cv_perf_chain *chain = &reader->chain;
    uint64_t period = reader->sample.period;
    cv_metric *metric = cv_perf_events_metric(&reader->events, profile, event_of(reader), period);
    double cost = period == CV_UNKNOWN ? 1 : (double)period;
    reader->samples++;
    if (reader->is_flat) {
        cv_id row = cv_profile_add_flat(profile, thread_of(reader),
                                        chain->locations[chain->depth - 1], CV_UNKNOWN);
        cv_profile_add_cost(profile, &metric->flat_self, row, cost);
        cv_profile_add_cost(profile, &metric->flat_samples, row, 1);
        return;
    }
    cv_id stack = cv_profile_add_stack(profile, thread_of(reader), chain->locations, chain->depth);
    cv_profile_add_cost(profile, &metric->frame_self, stack, cost);
    cv_profile_add_cost(profile, &metric->frame_samples, stack, 1);
    reader->stacks_at_limit += chain->depth >= FRAME_LIMIT;
    reader->deepest = MAX(reader->deepest, chain->depth);
}

static void drop_sample(perf_reader *reader)
{
    reader->is_open = reader->is_flat = reader->in_chain = false;
    cv_perf_chain_clear(&reader->chain);
}

/* The frame on a sample's own line counts only if no call chain follows. */
static void use_own_frame(perf_reader *reader)
{
    if (cv_perf_chain_is_empty(&reader->chain) && reader->sample.frame.length)
        reader->is_flat = cv_perf_chain_add(&reader->chain, reader->sample.frame);
}

/* Returns false if there turns out to be no sample. */
static bool complete_sample(perf_reader *reader)
{
    if (!reader->is_open)
        return false;
    use_own_frame(reader);
    cv_perf_mark mark = reader->sample.mark;
    if (!cv_perf_chain_is_empty(&reader->chain)) {
        reader->located_samples++;
    } else if (mark != CV_PERF_HAS_TIME && reader->samples == 0) {
        reader->reading->doubtful_lines++;
        return false;
    } else if (mark == CV_PERF_UNMARKED) {
        cv_reading_skip_line(reader->reading, "no frames follow the text above");
        return false;
    } else if (mark == CV_PERF_HAS_EVENT) {
        reader->reading->doubtful_lines++; /* any line with a colon gets this far */
    }
    reader->mark = mark;
    reader->has_headings = reader->opening->len > 0;
    cv_perf_chain_close(&reader->chain, reader->sample.pid, reader->is_flat);
    return cv_reading_ok(reader->reading);
}

static void close_sample(perf_reader *reader)
{
    if (complete_sample(reader))
        record_sample(reader);
    drop_sample(reader);
}

static cv_text moved(cv_text part, cv_text line, const char *copy)
{
    return part.length ? (cv_text){copy + (part.start - line.start), part.length} : CV_NO_TEXT;
}

static void open_sample(perf_reader *reader, cv_text line, cv_perf_sample_line sample)
{
    close_sample(reader);
    g_string_truncate(reader->opening, 0);
    const char *copy = g_string_append_len(reader->opening, line.start, (gssize)line.length)->str;
    sample.comm = moved(sample.comm, line, copy);
    sample.event = moved(sample.event, line, copy);
    sample.frame = moved(sample.frame, line, copy);
    reader->sample = sample;
    reader->is_open = true;
    reader->is_lost = false;
}

static void forget_sample(void *data)
{
    perf_reader *reader = data;
    if (reader->after_blank || reader->sample.frame.length)
        close_sample(reader);
    drop_sample(reader);
    reader->after_blank = false;
    reader->is_lost = true;
}

/* A stack that has lost its first line is dropped, and not joined to the one before. */
static void skip_line(perf_reader *reader, const char *cause)
{
    if (reader->after_blank)
        close_sample(reader);
    if (reader->samples || reader->is_open)
        cv_reading_skip_line(reader->reading, cause);
    else
        reader->reading->doubtful_lines++;
}

/* The least that a line must hold to open a sample. */
static cv_perf_mark expected_mark(const perf_reader *reader)
{
    bool is_sure = reader->is_open && (reader->sample.mark == CV_PERF_HAS_TIME ||
                                       !cv_perf_chain_is_empty(&reader->chain));
    return is_sure ? reader->sample.mark : reader->mark;
}

static void read_frame(perf_reader *reader, cv_text line)
{
    bool is_bare = !reader->has_headings && reader->sample.mark == CV_PERF_UNMARKED;
    if (is_bare && (reader->after_blank || (!reader->is_open && !reader->is_lost))) {
        cv_text nothing = cv_text_of("");
        open_sample(reader, nothing, cv_perf_parse_sample_line(nothing));
    }
    if (!reader->is_open)
        cv_reading_skip_line(reader->reading, "a frame outside any sample");
    else if (!cv_perf_chain_add(&reader->chain, line))
        skip_line(reader, "a frame without an address");
}

/* It is indented by two spaces, or by more where the whole text is. */
static bool read_source_position(perf_reader *reader, cv_text line)
{
    if (!reader->is_open || !cv_scan_literal(&line, "  ") ||
        (cv_scan_blanks(&line) && !reader->in_chain) || !cv_perf_is_source_position(line))
        return false;
    cv_text remark;
    bool is_inlined = cv_text_ends_with(line, " (inlined)") && cv_take_bracketed(&line, &remark);
    use_own_frame(reader);
    cv_perf_chain_locate(&reader->chain, line, is_inlined);
    return true;
}

static void read_comment(perf_reader *reader, cv_text line)
{
    if (cv_scan_literal(&line, "# cmdline :")) {
        g_free(reader->command);
        reader->command = g_strndup(line.start, line.length);
    } else if (cv_scan_literal(&line, "# event : name = ") && !cv_text_starts_with(line, "dummy")) {
        const char *end = cv_text_find(line, ", ");
        g_free(reader->declared_event);
        reader->declared_event =
            g_strndup(line.start, end ? (size_t)(end - line.start) : line.length);
        reader->declared_events++;
    }
}

static void read_record(perf_reader *reader, cv_text line)
{
    static const char mark[] = "PERF_RECORD_LOST lost ";
    close_sample(reader);
    const char *loss = cv_text_find(line, mark);
    uint64_t count;
    if (loss && cv_scan_count(&(cv_text){loss + strlen(mark),
                                         line.length - (size_t)(loss - line.start) - strlen(mark)},
                              &count))
        reader->lost_samples = cv_count_add(reader->lost_samples, count);
    else if (reader->chain.uses_addresses)
        cv_perf_read_mapping(reader->reading, line);
}

/* Without times to vouch for the input, any column of addresses could pass. */
static bool is_foreign(perf_reader *reader, cv_text line, cv_text frame)
{
    if (expected_mark(reader) == CV_PERF_HAS_TIME)
        return false;
    reader->is_bcc |= cv_perf_is_bcc_task(line);
    return frame.length && !cv_perf_is_spelt_right(frame);
}

static void read_untabbed_line(perf_reader *reader, cv_text line)
{
    line = cv_plain_spaces(line, reader->plain_line);
    cv_perf_sample_line sample = cv_perf_parse_sample_line(line);
    if (sample.mark != CV_PERF_HAS_TIME && !sample.is_record) {
        bool is_lone = cv_perf_is_lone_frame(line, &sample);
        if (is_foreign(reader, line, is_lone ? line : sample.frame)) {
            skip_line(reader, "neither a sample nor a frame");
            return;
        }
        if (is_lone && reader->has_chains) {
            read_frame(reader, line);
            reader->in_chain = true;
            return;
        }
        if (line.start[0] == '#') {
            read_comment(reader, line);
            return;
        }
        if (line.start[0] == '|' || read_source_position(reader, line))
            return; /* the bar starts a line of `-F +srccode` */
        /* Fields such as `insn` and `iregs` stand on the otherwise blank line after a chain. */
        if (reader->in_chain && line.start[0] == ' ' && !cv_text_ends_with(line, ")") &&
            !cv_text_ends_with(line, ":")) {
            close_sample(reader);
            return;
        }
    }
    if (sample.is_record)
        read_record(reader, line);
    else if (sample.mark >= expected_mark(reader))
        open_sample(reader, line, sample);
    else if (cv_perf_is_frame(line) && (cv_is_blank(line.start[0]) || cv_text_ends_with(line, ")")))
        read_frame(reader, line); /* its tab was lost in a paste */
    else
        skip_line(reader, "neither a sample nor a frame");
}

/* A line without its end is whole only if it closes with the object. */
static bool is_broken_off(const perf_reader *reader, cv_text line)
{
    cv_text object;
    return cv_input_line_is_unfinished(reader->reading->input) &&
           (cv_input_was_cut(reader->reading->input) || !cv_take_bracketed(&line, &object));
}

/* Whether the stack stops at a function that has so far always had a caller. */
static bool stops_early(const perf_reader *reader)
{
    const cv_profile *profile = reader->reading->profile;
    bool was_called = false;
    for (cv_id i = 0; i < profile->frame_count; i++) {
        if (profile->locations[profile->frames[i].location].host !=
            profile->locations[reader->chain.locations[0]].host)
            continue;
        if (profile->frames[i].parent == CV_NONE)
            return false;
        was_called = true;
    }
    return was_called;
}

/* perf ends each stack with a blank line, but editors drop the last one. */
static void close_last_sample(perf_reader *reader)
{
    bool has_no_frames = cv_perf_chain_is_empty(&reader->chain) && !reader->sample.frame.length;
    if (!complete_sample(reader))
        return;
    if (!reader->after_blank && !reader->is_flat && (has_no_frames || stops_early(reader)))
        cv_reading_cut_short(reader->reading, "inside a stack");
    else
        record_sample(reader);
}

static void read_lines(perf_reader *reader)
{
    for (cv_text line; cv_reading_next_line(reader->reading, &line);) {
        if (line.length == 0) {
            reader->after_blank |= !cv_input_line_is_unfinished(reader->reading->input);
            reader->in_chain = false;
            continue;
        }
        if (is_broken_off(reader, line)) {
            if (reader->after_blank || (reader->sample.frame.length && line.start[0] != '\t'))
                close_sample(reader);
            cv_reading_cut_short(reader->reading, "inside a sample");
            return;
        }
        if (line.start[0] == '\t') {
            read_frame(reader, line);
            reader->in_chain = true;
        } else {
            read_untabbed_line(reader, line);
        }
        reader->after_blank = false;
    }
    close_last_sample(reader);
}

/* The program is the word of perf's command line that a thread is named after, or else the one name
 * that all threads have. */
static void find_title(cv_profile *profile, cv_text command)
{
    g_autoptr(GHashTable) comms = g_hash_table_new(g_str_hash, g_str_equal);
    for (cv_id i = 0; i < profile->thread_count; i++)
        if (profile->threads[i].name)
            g_hash_table_add(comms, (gpointer)profile->threads[i].name);
    cv_text word;
    cv_scan_word(&command, &word);
    while (!profile->title && cv_scan_word(&command, &word)) {
        cv_text base = cv_path_base(word);
        g_autofree char *comm = g_strndup(base.start, MIN(base.length, CV_PERF_COMM_LENGTH));
        if (g_hash_table_contains(comms, comm))
            profile->title = cv_profile_intern(profile, base);
    }
    if (!profile->title && g_hash_table_size(comms) == 1)
        profile->title = profile->threads[0].name;
}

void cv_perf_warn_lost(cv_profile *profile, double share)
{
    for (unsigned i = 0; i < profile->warnings->len; i++)
        if (strcmp(g_array_index(profile->warnings, cv_warning, i).code, "lost-samples") == 0)
            return;
    if (share >= NOTABLE_LOSS)
        cv_profile_warn(
            profile, "lost-samples",
            "perf could not keep up and lost %.*f%% of the samples, so costs are too low "
            "and shares may be off; record at a lower --freq, or with more --mmap-pages",
            share < 0.1, 100 * share);
}

static void diagnose(const perf_reader *reader)
{
    cv_profile *profile = reader->reading->profile;
    if (reader->deepest <= FRAME_LIMIT + 1 && reader->stacks_at_limit &&
        reader->stacks_at_limit * 100 >= reader->samples * MANY_STACKS_PERCENT)
        cv_profile_warn(profile, "truncated-stacks",
                        "%.0f%% of the stacks stop at perf's limit of %d frames, so the totals of "
                        "outer functions are too low; raise it with `sysctl "
                        "kernel.perf_event_max_stack=1024`, record again, and use `perf script "
                        "--max-stack 1024`",
                        100 * (double)reader->stacks_at_limit / (double)reader->samples,
                        FRAME_LIMIT);
    if (reader->lost_samples)
        cv_perf_warn_lost(profile, (double)reader->lost_samples /
                                       ((double)reader->lost_samples + (double)reader->samples));
    if (reader->events_are_mixed)
        cv_profile_warn(profile, "ambiguous-input",
                        "several events were recorded, but the samples do not name theirs, so they "
                        "are mixed; add `event` to the fields of `perf script -F`");
}

static bool read_perf(cv_reading *reading, GError **error)
{
    cv_text head = cv_input_peek(reading->input);
    g_autoptr(GString) opening = g_string_new(NULL);
    g_autoptr(GString) plain_line = g_string_new(NULL);
    perf_reader reader = {.reading = reading,
                          .plain_line = plain_line,
                          .opening = opening,
                          .has_chains = cv_perf_has_chains(head),
                          .thread = CV_NONE};
    cv_reading_on_loss(reading, forget_sample, &reader);
    cv_perf_chain_init(&reader.chain, reading);
    reading->profile->unwound = true;
    read_lines(&reader);
    diagnose(&reader);
    cv_perf_review_modules(reading);
    find_title(reading->profile, cv_text_of(reader.command));
    cv_perf_events_close(&reader.events, reading->profile);
    cv_perf_chain_finish(&reader.chain);
    g_free(reader.command);
    g_free(reader.declared_event);
    if (cv_reading_ok(reading))
        cv_perf_settle_modules(reading->profile);
    if (reader.is_bcc)
        return cv_fail(error, "%s: these are bcc's stacks, not the text of `perf script`",
                       cv_input_name(reading->input));
    /* Of perf.data, callviz chose the fields; a short run's only sample may have no stack. */
    if (reader.samples && !reader.located_samples && !reading->options.recording)
        return cv_input_fail(reading->input, error,
                             "no sample says where it was taken; add `ip,sym,dso` to the fields "
                             "of `perf script -F`");
    return true;
}

const cv_reader cv_perf_reader = {
    .format = {.name = "perf",
               .needs_one_path = true,
               .if_no_calls = "record with perf record -g",
               .if_run_stacks_break =
                   "perf cannot follow JIT code, stacks over the size in CALLVIZ_PERF_OPTIONS (16 "
                   "KB by default), or a static executable linked without -Wl,--eh-frame-hdr",
               .if_stacks_break =
                   "compile with -fno-omit-frame-pointer, or use perf record --call-graph dwarf"},
    .probe = cv_perf_probe,
    .read = read_perf};
