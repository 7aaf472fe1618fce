#include "readers/perf/sample_line.h"

#include "readers/frames.h"

/* perf pads each field to a width, which tells bare numbers apart. */
enum {
    PERIOD_WIDTH = 10,
    ADDRESS_WIDTH = 17,
    MAX_LEADING_WORDS = 16,
};

static bool is_count(cv_text word, uint64_t *value)
{
    return cv_scan_count(&word, value) && word.length == 0;
}

static bool is_time(cv_text word)
{
    uint64_t part;
    return cv_scan_count(&word, &part) &&
           (cv_scan_literal(&word, ".") || cv_scan_literal(&word, ",")) &&
           cv_scan_count(&word, &part) && cv_text_is(word, ":");
}

static bool is_label(cv_text word)
{
    return word.length > 1 && word.start[word.length - 1] == ':';
}

static bool is_cpu(cv_text word)
{
    uint64_t cpu;
    return cv_scan_literal(&word, "[") && (cv_scan_literal(&word, "-") || word.length) &&
           cv_scan_count(&word, &cpu) && cv_text_is(word, "]");
}

static bool scan_task_id(cv_text *text, int64_t *id)
{
    uint64_t number;
    if (cv_scan_literal(text, "-1"))
        *id = -1;
    else if (cv_scan_count(text, &number) && number <= INT64_MAX)
        *id = (int64_t)number;
    else
        return false;
    return true;
}

/* "tid" or "pid/tid". */
static bool is_task(cv_text word, int64_t *tid)
{
    return scan_task_id(&word, tid) && (!cv_scan_literal(&word, "/") || scan_task_id(&word, tid)) &&
           word.length == 0;
}

static bool consists_of(cv_text word, const char *characters)
{
    for (size_t i = 0; i < word.length; i++)
        if (!strchr(characters, word.start[i]))
            return false;
    return word.length > 0;
}

/* The `misc` flags, or half of the time of day. */
static bool is_extra_field(cv_text word)
{
    return consists_of(word, "KUHGgMESp") ||
           (word.length >= 8 && cv_is_digit(word.start[0]) && consists_of(word, "0123456789-:."));
}

/* Removes the last word, and the blanks before it. */
static cv_text take_last_word(cv_text *text)
{
    while (text->length && cv_is_blank(text->start[text->length - 1]))
        text->length--;
    cv_text whole = *text;
    while (text->length && !cv_is_blank(text->start[text->length - 1]))
        text->length--;
    cv_text word = cv_text_after(whole, text->length);
    while (text->length && cv_is_blank(text->start[text->length - 1]))
        text->length--;
    return word;
}

/* From the right, as the thread's name may hold spaces and numbers. */
static void parse_thread(cv_text text, cv_perf_sample_line *sample)
{
    cv_text rest = text;
    cv_text word = take_last_word(&rest);
    int64_t tid;
    for (int extras = 0; extras < 3 && !is_task(word, &tid) && is_extra_field(word); extras++)
        word = take_last_word(&rest);
    if (is_cpu(word)) {
        text = rest;
        word = take_last_word(&rest);
    }
    if (is_task(word, &tid)) {
        sample->tid = tid;
        scan_task_id(&word, &sample->pid);
        text = rest;
    }
    sample->comm = cv_text_trim(text);
}

static void parse_thread_and_period(cv_text text, cv_perf_sample_line *sample)
{
    cv_text rest = text;
    cv_text word = take_last_word(&rest);
    size_t width = (size_t)(word.start - rest.start) + word.length - rest.length;
    uint64_t period;
    if (width >= PERIOD_WIDTH && is_count(word, &period)) {
        sample->period = period;
        text = rest;
    }
    parse_thread(text, sample);
}

/* Instruction bytes, registers and more may follow the object, which is a path or in brackets. */
static cv_text without_later_fields(cv_text frame)
{
    if (frame.length == 0 || frame.start[frame.length - 1] == ')')
        return frame;
    const char *open = cv_text_find(frame, " (/");
    open = open ? open : cv_text_find(frame, " ([");
    size_t depth = 0;
    for (const char *at = open; at && at < frame.start + frame.length; at++) {
        depth += *at == '(';
        if (*at == ')' && --depth == 0)
            return cv_text_between(frame.start, at + 1);
    }
    static const char *const labels[] = {" ABI:", " ilen: ", " insn: "}; /* in perf's order */
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
        if (cv_text_find(frame, labels[i]))
            return cv_text_between(frame.start, cv_text_find(frame, labels[i]));
    return frame;
}

/* From the last padded address on: a tracepoint's details or a data address may come before it. */
static cv_text find_frame(cv_text text)
{
    cv_text frame = cv_text_after(text, text.length);
    for (cv_text before = text, word; cv_scan_word(&text, &word); before = text)
        if (before.length - text.length >= ADDRESS_WIDTH && cv_is_hex_word(word))
            frame = (cv_text){word.start, word.length + text.length};
    return without_later_fields(frame);
}

static void parse_details(cv_text text, cv_perf_sample_line *sample)
{
    sample->frame = find_frame(text);
    cv_text rest = text, word;
    if (sample->frame.length == 0 && cv_scan_word(&rest, &word) && cv_is_hex_word(word) &&
        cv_text_ends_with(rest, ")"))
        sample->frame = cv_text_trim(text); /* the padding was lost in a paste */
}

static void parse_after_time(cv_text text, cv_perf_sample_line *sample)
{
    cv_text rest = text, word = CV_NO_TEXT;
    uint64_t period;
    if (cv_scan_word(&rest, &word) && is_count(word, &period)) {
        cv_text after_number = rest;
        bool padded_as_address = text.length - rest.length >= ADDRESS_WIDTH;
        if (!cv_scan_word(&rest, &word))
            word = CV_NO_TEXT;
        if (is_label(word) || !padded_as_address) {
            sample->period = period;
            text = after_number;
        }
    }
    sample->is_record = cv_text_starts_with(word, "PERF_RECORD_");
    if (is_label(word)) {
        sample->event = (cv_text){word.start, word.length - 1};
        text = rest;
    }
    parse_details(text, sample);
}

/* The time, or else the event. A name such as "sshd: root" has a label too, so one that follows a
 * number is preferred. Nor is a time sure until it lies past where the name can reach. */
static cv_perf_mark find_mark(cv_text text, cv_text *found)
{
    cv_perf_mark mark = CV_PERF_UNMARKED;
    bool settled = false;
    cv_scan_blanks(&text);
    size_t length = text.length;
    cv_text word, previous = cv_text_of("");
    for (int i = 0, time = 0; i < MAX_LEADING_WORDS && cv_scan_word(&text, &word);
         i++, previous = word) {
        if (!is_label(word))
            continue;
        bool is_past_name = length - text.length > CV_PERF_COMM_LENGTH;
        if (is_time(word)) {
            *found = word;
            mark = CV_PERF_HAS_TIME;
            time = i;
            if (is_past_name)
                break;
            continue;
        }
        int64_t tid;
        bool follows_task = is_task(previous, &tid) || is_cpu(previous);
        if (mark == CV_PERF_HAS_TIME && !(follows_task && i > time + 2)) {
            if (is_past_name)
                break;
        } else if ((mark == CV_PERF_HAS_TIME || !settled) && !cv_text_is(word, "ilen:") &&
                   !cv_text_is(word, "insn:")) {
            *found = word;
            mark = CV_PERF_HAS_EVENT;
            settled = follows_task;
        }
    }
    return mark;
}

cv_perf_sample_line cv_perf_parse_sample_line(cv_text line)
{
    cv_text word = CV_NO_TEXT;
    cv_perf_sample_line sample = {
        .mark = find_mark(line, &word), .pid = -1, .tid = -1, .period = CV_UNKNOWN};
    if (sample.mark != CV_PERF_HAS_TIME)
        sample.is_record = cv_text_find(line, "PERF_RECORD_") != NULL;
    if (sample.mark == CV_PERF_UNMARKED) {
        sample.frame = find_frame(line);
        parse_thread_and_period(cv_text_between(line.start, sample.frame.start), &sample);
        return sample;
    }
    cv_text before = cv_text_between(line.start, word.start);
    cv_text after = cv_text_after(line, before.length + word.length);
    if (sample.mark == CV_PERF_HAS_TIME) {
        parse_thread(before, &sample);
        parse_after_time(after, &sample);
    } else {
        sample.event = (cv_text){word.start, word.length - 1};
        parse_thread_and_period(before, &sample);
        parse_details(after, &sample);
    }
    return sample;
}

bool cv_perf_is_lone_frame(cv_text line, const cv_perf_sample_line *sample)
{
    cv_text rest = line, address;
    if (sample->mark == CV_PERF_HAS_TIME || !cv_scan_word(&rest, &address) ||
        !cv_is_hex_word(address))
        return false;
    if (sample->frame.length)
        return sample->frame.start == address.start;
    /* The padding was lost too, so a thread called "dd" may stand where the address would. */
    return cv_text_ends_with(line, ")") ||
           (address.start > line.start && rest.length && sample->mark == CV_PERF_UNMARKED &&
            sample->tid < 0 && sample->period == CV_UNKNOWN);
}
