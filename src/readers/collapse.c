/* Folded stacks: "root;caller;leaf weight", a line for each stack. */
#include "callviz/names.h"
#include "readers/frames.h"
#include "readers/text_cache.h"
#include "readers/weights.h"

#include <math.h>

enum { PROBED_LINES = 50 };

typedef struct {
    cv_reading *reading;
    cv_metric *metric;
    cv_text_cache locations;
    cv_weights weights;
    uint64_t stacks_with_two_weights;
    bool comma_is_decimal, comma_may_group;
} folded_reader;

typedef struct {
    cv_text frames, weight_text;
    double weight;
} folded_line;

static bool split_line(cv_text text, folded_line *line)
{
    size_t start = text.length;
    while (start > 0 && !cv_is_blank(text.start[start - 1]))
        start--;
    line->frames = cv_text_trim((cv_text){text.start, start});
    line->weight_text = cv_text_after(text, start);
    cv_text rest = line->weight_text;
    return start > 0 && cv_scan_local_number(&rest, &line->weight) && rest.length == 0 &&
           isfinite(line->weight);
}

static bool is_remark(cv_text line)
{
    return line.length == 0 || (line.start[0] == '#' && !cv_text_find(line, ";")) ||
           cv_text_starts_with(line, "# ");
}

static cv_probe_result looks_folded(cv_text head)
{
    unsigned stacks = 0, nested = 0, others = 0, titles = 0;
    bool lacks_line_end = !cv_text_ends_with(head, "\n") && !cv_text_ends_with(head, "\r");
    bool has_whole_stack = false;
    cv_text text;
    while (stacks + others + titles < PROBED_LINES && cv_scan_line(&head, &text)) {
        folded_line line;
        if (is_remark(text))
            continue;
        if (split_line(text, &line)) {
            stacks++;
            has_whole_stack |= head.length > 0 || !lacks_line_end;
            nested += cv_text_find(line.frames, ";") != NULL;
        } else if (stacks == 0) {
            titles++;
        } else if (head.length > 0) {
            others++;
        }
    }
    if (nested > others + titles)
        return CV_PROBE_YES;
    if (nested > 0)
        return stacks >= others && titles <= 5 ? CV_PROBE_MAYBE : CV_PROBE_NO;
    /* The start of almost any format's first line ends in a number somewhere. */
    return has_whole_stack && stacks > titles && others == 0 ? CV_PROBE_MAYBE : CV_PROBE_NO;
}

/* py-spy's "name (file:line)", or "name (file.py)" under its --nolineno. */
static bool split_source_frame(cv_text text, cv_frame_text *frame)
{
    *frame = (cv_frame_text){.name = text};
    return cv_take_bracketed(&frame->name, &frame->file) && frame->name.length > 0 &&
           (cv_take_line_number(&frame->file, &frame->line) ||
            cv_text_ends_with(frame->file, ".py"));
}

/* bpftrace's "address name+12 (object)", in its `perf` mode. */
static bool split_object_frame(cv_text text, cv_frame_text *frame)
{
    cv_text object, address;
    if (!cv_take_bracketed(&text, &object) || !cv_take_any_offset(&text))
        return false;
    cv_text rest = text;
    if (cv_scan_word(&rest, &address) && cv_is_hex_word(address) && cv_scan_blanks(&rest))
        text = rest;
    *frame = (cv_frame_text){.name = text, .module = cv_path_base(object)};
    return true;
}

/* "_[k]" marks the kernel. The others say how a function was run, and it stays one function. */
static char take_annotation(cv_text *text)
{
    if (text->length <= 4)
        return 0;
    const char *mark = text->start + text->length - 4;
    if (mark[0] != '_' || mark[1] != '[' || mark[3] != ']' || !mark[2] || !strchr("kji01", mark[2]))
        return 0;
    text->length -= 4;
    return mark[2];
}

static cv_id location_of(folded_reader *reader, cv_text text)
{
    cv_id location = cv_text_cache_find(&reader->locations, text);
    if (location != CV_NONE)
        return location;
    cv_text name = cv_text_trim(text);
    g_autoptr(GString) restored = NULL;
    if (cv_text_find(name, CV_FOLDED_SEMICOLON)) {
        restored = g_string_new_len(name.start, (gssize)name.length);
        g_string_replace(restored, CV_FOLDED_SEMICOLON, ";", 0);
        name = (cv_text){restored->str, restored->len};
    }
    bool kernel = take_annotation(&name) == 'k';
    cv_frame_text frame;
    if (!split_source_frame(name, &frame) && !split_object_frame(name, &frame))
        frame = cv_frame_from_backquoted(name);
    frame.kernel = kernel;
    if (kernel && frame.module.length == 0)
        frame.module = cv_text_of("[kernel]");
    location = cv_locate(reader->reading->profile, &frame);
    cv_text_cache_add(&reader->locations, text, location);
    return location;
}

static void add_stack(folded_reader *reader, const folded_line *line)
{
    cv_profile *profile = reader->reading->profile;
    cv_id stack = CV_NONE;
    cv_text rest = line->frames.length ? line->frames : cv_text_of("[no stack]");
    do {
        const char *end = memchr(rest.start, ';', rest.length);
        cv_text frame = end ? cv_text_between(rest.start, end) : rest;
        stack =
            cv_profile_add_frame(profile, CV_NONE, stack, location_of(reader, frame), CV_UNKNOWN);
        rest = cv_text_after(rest, frame.length + (end != NULL));
    } while (rest.length && cv_reading_ok(reader->reading));
    cv_profile_add_cost(profile, &reader->metric->frame_self, stack, line->weight);
}

static void note_weight(folded_reader *reader, const folded_line *line)
{
    cv_weights_note(&reader->weights, line->weight);
    folded_line shorter;
    if (reader->stacks_with_two_weights + 1 == reader->weights.count &&
        split_line(line->frames, &shorter))
        reader->stacks_with_two_weights++;

    cv_text weight = line->weight_text;
    const char *comma = memchr(weight.start, ',', weight.length);
    if (!comma)
        return;
    size_t before = (size_t)(comma - weight.start);
    if (weight.length - before == 4 && before <= 3 && weight.start[0] != '0')
        reader->comma_may_group = true;
    else
        reader->comma_is_decimal = true;
}

static void read_line(folded_reader *reader, cv_text text)
{
    cv_reading *reading = reader->reading;
    folded_line line;
    bool whole = split_line(text, &line);
    /* Some tools end the last line without a line end, so that alone does not show a cut. */
    if (cv_input_line_is_unfinished(reading->input) &&
        (!whole || cv_input_was_cut(reading->input))) {
        cv_reading_cut_short(reading, "inside a stack");
    } else if (whole) {
        note_weight(reader, &line);
        add_stack(reader, &line);
    } else if (reader->weights.count > 0 || cv_text_find(text, ";")) {
        cv_reading_skip_line(reading, "no weight of zero or more at its end");
    } else {
        reading->doubtful_lines++;
    }
}

/* A heading such as "Results for 2024" reads as a stack, but no tool puts a blank line after one.
 */
static void skip_numbered_title(cv_input *input)
{
    cv_text head = cv_input_peek(input), first, second, third;
    folded_line line;
    cv_frame_text frame;
    if (!cv_scan_line(&head, &first) || !cv_scan_line(&head, &second) || second.length > 0 ||
        !split_line(first, &line) || cv_text_find(first, ";") || !cv_text_find(line.frames, " ") ||
        split_source_frame(line.frames, &frame))
        return;
    if (cv_scan_line(&head, &third) && cv_scan_line(&head, &second) && second.length > 0)
        cv_input_next_line(input, &first);
}

static void warn_of_ambiguity(const folded_reader *reader)
{
    cv_profile *profile = reader->reading->profile;
    if (reader->comma_may_group && !reader->comma_is_decimal)
        cv_profile_warn(profile, "ambiguous-input",
                        "weights such as 1,234 were read as decimals; if the commas separate "
                        "thousands, remove them");
    if (reader->weights.count > 1 && reader->stacks_with_two_weights == reader->weights.count)
        cv_profile_warn(profile, "ambiguous-input",
                        "every line ends in two numbers, and the first was read as part of a name; "
                        "if this is a differential profile, give its two sources to --compare");
}

static bool read_folded(cv_reading *reading, GError **error)
{
    cv_text samples = cv_text_of("samples");
    folded_reader reader = {.reading = reading,
                            .metric = cv_profile_add_metric(reading->profile, samples, samples)};
    skip_numbered_title(reading->input);
    for (cv_text line; cv_reading_next_line(reading, &line);)
        if (!is_remark(line))
            read_line(&reader, line);
    cv_text_cache_finish(&reader.locations);
    if (reader.weights.count == 0)
        return cv_input_fail(reading->input, error,
                             "no folded stacks found; each line should read like "
                             "\"main;parse;scan 12\"");
    cv_weights_settle(&reader.weights, reading->profile, reader.metric);
    warn_of_ambiguity(&reader);
    return true;
}

const cv_reader cv_collapse_reader = {
    .format = {.name = "collapse", .label = "folded stacks", .file_stands_for_module = true},
    .alias = "folded",
    .probe = looks_folded,
    .read = read_folded};
