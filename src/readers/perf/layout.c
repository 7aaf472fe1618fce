#include "readers/perf/layout.h"

#include "readers/frames.h"
#include "readers/perf/frame_line.h"
#include "readers/perf/sample_line.h"

enum { PROBED_LINES = 200 };

bool cv_perf_is_source_position(cv_text text)
{
    uint32_t number;
    if (cv_text_ends_with(text, " (inlined)"))
        text.length -= strlen(" (inlined)");
    return cv_text_ends_with(text, "]") || cv_text_ends_with(text, ":?") ||
           cv_take_line_number(&text, &number);
}

bool cv_perf_is_spelt_right(cv_text frame)
{
    cv_text address, name;
    if (!cv_scan_word(&frame, &address) || !cv_is_hex_word(address) ||
        (address.start[0] == '0' && address.length > 1))
        return false;
    if (frame.length == 0)
        return true;
    uint64_t number;
    return !cv_is_blank(frame.start[1]) && cv_scan_word(&frame, &name) &&
           !(cv_is_digit(name.start[0]) && cv_scan_hex(&name, &number) && name.length == 0);
}

bool cv_perf_is_bcc_task(cv_text line)
{
    cv_text dash, pid;
    uint64_t number;
    return cv_scan_word(&line, &dash) && cv_text_is(dash, "-") && cv_take_bracketed(&line, &pid) &&
           cv_scan_count(&pid, &number);
}

cv_probe_result cv_perf_probe(cv_text head)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    unsigned lines = 0, frames = 0, timed = 0;
    bool after_time = false;
    for (cv_text line; lines < PROBED_LINES && cv_scan_line(&head, &line);) {
        line = cv_plain_spaces(line, buffer);
        if (cv_text_starts_with(line, "# perf version :"))
            return CV_PROBE_YES;
        if (line.length == 0 || line.start[0] == '#')
            continue;
        if (after_time && cv_perf_is_frame(line) && cv_text_ends_with(line, ")"))
            return CV_PROBE_YES;
        if (cv_perf_is_bcc_task(line))
            return CV_PROBE_NO;
        cv_perf_sample_line sample = cv_perf_parse_sample_line(line);
        after_time = sample.mark == CV_PERF_HAS_TIME;
        if (after_time && (sample.frame.length || sample.is_record))
            return CV_PROBE_YES;
        lines++;
        timed += after_time && sample.event.length;
        bool is_lone = cv_perf_is_lone_frame(line, &sample);
        /* Without its padding, a frame is known only by its object. */
        bool has_frame = (sample.frame.length || (is_lone && cv_text_ends_with(line, ")"))) &&
                         cv_perf_is_spelt_right(is_lone ? line : sample.frame);
        frames += has_frame;
        if (line.start[0] == '\t' && is_lone && has_frame && frames >= 2 && 3 * frames >= lines)
            return CV_PROBE_YES;
    }
    return 2 * (frames + timed) >= MAX(lines, 1) ? CV_PROBE_MAYBE : CV_PROBE_NO;
}

/* perf starts a chain's lines with a tab, which editors and web pages turn into spaces. What is
 * left to go by is that something divides the frames, or that they are indented under a heading. */
bool cv_perf_has_chains(cv_text head)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    bool has_frame = false, after_other = false, after_heading = false;
    cv_text line;
    for (unsigned lines = 0; lines < 10 * PROBED_LINES && cv_scan_line(&head, &line); lines++) {
        line = cv_plain_spaces(line, buffer);
        cv_perf_sample_line sample = cv_perf_parse_sample_line(line);
        if (cv_perf_is_lone_frame(line, &sample)) {
            if (line.start[0] == '\t' || after_heading || (has_frame && after_other))
                return true;
            has_frame = true;
            after_other = false;
        } else if (sample.frame.length && sample.mark == CV_PERF_HAS_TIME) {
            return false;
        } else if (!cv_text_starts_with(line, "|") && !cv_perf_is_source_position(line)) {
            after_other = true;
            after_heading = sample.tid >= 0 && line.start[0] != '#';
        }
    }
    return false;
}
