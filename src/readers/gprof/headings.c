/* The lines above gprof's tables, which give the unit, the sampling period and the whole cost. */
#include "readers/gprof/rows.h"

#include <math.h>

enum { MAX_WORDS = 24 };
#define LONGEST_USUAL_PERIOD 0.02

typedef struct {
    cv_text word[MAX_WORDS];
    size_t count;
} sentence;

static bool split_words(cv_text line, sentence *words)
{
    words->count = 0;
    while (words->count < MAX_WORDS && cv_scan_word(&line, &words->word[words->count]))
        words->count++;
    return words->count > 0 && words->count < MAX_WORDS;
}

static bool is_number(cv_text word, const char *suffix, double *value)
{
    return cv_scan_local_number(&word, value) && *value < 1e18 && cv_text_is(word, suffix);
}

static void set_unit(cv_gprof_heading *heading, cv_text unit)
{
    g_snprintf(heading->unit, sizeof heading->unit, "%.*s", (int)unit.length, unit.start);
}

/* "Each sample counts as 0.01 seconds." Translations leave the unit in English, but may go on after
 * it. */
static bool parse_period(const sentence *words, cv_gprof_heading *heading)
{
    size_t last = words->count - 1;
    if (words->count < 4)
        return false;
    bool english = cv_text_is(words->word[0], "Each") && cv_text_is(words->word[1], "sample");
    for (size_t i = last; i > 2; i--) {
        cv_text unit = words->word[i];
        double period;
        if (!is_number(words->word[i - 1], "", &period))
            continue;
        if (i == last ? !english && !(cv_text_is(unit, "seconds.") && period < 1)
                      : !cv_text_is(unit, "seconds") || period > LONGEST_USUAL_PERIOD ||
                            !cv_text_ends_with(words->word[last], "."))
            return false;
        unit.length -= cv_text_ends_with(unit, ".");
        set_unit(heading, unit);
        heading->period = period;
        return true;
    }
    return false;
}

/* "granularity: each sample hit covers 2 byte(s) for 5.25% of 0.19 seconds". Translations move the
 * percent sign and join words to the numbers, but keep their order.
 * AIX has "ngranularity: Each sample hit covers 4 bytes. Time: 0.19 seconds". */
static bool parse_granularity(const sentence *words, cv_gprof_heading *heading)
{
    double numbers[MAX_WORDS] = {0};
    size_t count = 0;
    bool has_share = false, has_label = false;
    for (size_t i = 0; i < words->count; i++) {
        cv_text word = words->word[i];
        has_label |= i < 2 && cv_text_ends_with(word, ":");
        has_share |= count > 0 && cv_text_find(word, "%");
        double value;
        if (cv_scan_local_number(&word, &value) && value < 1e18)
            numbers[count++] = value;
    }
    if (!(has_label && has_share && count == 3) &&
        !cv_text_ends_with(words->word[0], "granularity:"))
        return false;
    heading->sample_share = has_share ? numbers[1] / 100 : 0;
    heading->total = numbers[has_share ? 2 : 1];
    return true;
}

/* "time seconds seconds calls ms/call ms/call name". The unit is cut to fit its column. */
static bool parse_flat_columns(const sentence *words, cv_gprof_heading *heading)
{
    if (words->count != 7 || !cv_text_equals(words->word[1], words->word[2]) ||
        !cv_text_find(words->word[4], "/"))
        return false;
    if (!heading->unit[0])
        set_unit(heading, words->word[1]);
    return true;
}

/* "(K) (K)", under the column names of embedded toolchains. */
static bool parse_scale(const sentence *words, cv_gprof_heading *heading)
{
    static const char *const marks[] = {"(K)", "(M)", "(G)", "(T)"};
    double scale = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(marks) && words->count >= 2; i++) {
        scale *= 1000;
        if (cv_text_is(words->word[0], marks[i]) && cv_text_is(words->word[1], marks[i])) {
            heading->scale = scale;
            return true;
        }
    }
    return false;
}

static bool is_title(const sentence *words)
{
    if (words->count < 2)
        return false;
    cv_text first = words->word[0], second = words->word[1];
    return (cv_text_is(first, "Flat") && cv_text_is(second, "profile:")) ||
           (cv_text_is(first, "Call") && cv_text_is(second, "graph") &&
            (words->count == 2 || cv_text_is(words->word[2], "(explanation")));
}

bool cv_gprof_parse_heading(cv_text line, cv_gprof_heading *heading)
{
    sentence words;
    return split_words(line, &words) &&
           (is_title(&words) || parse_granularity(&words, heading) ||
            parse_period(&words, heading) || parse_flat_columns(&words, heading) ||
            parse_scale(&words, heading));
}

double cv_gprof_scaled(double cost, const cv_gprof_heading *heading)
{
    return heading->scale > 0 ? round(cost * heading->scale) : cost;
}
