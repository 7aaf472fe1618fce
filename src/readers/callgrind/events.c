/* What the events measure, and the events that a file derives from others. */
#include "readers/callgrind/callgrind.h"

typedef struct {
    const char *name;
    double size, divisor; /* one count is size / divisor of the unit */
} unit;

static bool is_listed(cv_text word, const char *list)
{
    cv_text rest = cv_text_of(list);
    for (cv_text listed; cv_scan_word(&rest, &listed);)
        if (listed.length == word.length &&
            g_ascii_strncasecmp(listed.start, word.start, word.length) == 0)
            return true;
    return false;
}

typedef struct {
    const char *words;
    unit unit;
} spelling;

/* These mean the same wherever they stand. Sizes are pprof's, in powers of 1,024. */
static const spelling measures[] = {
    {"s sec secs seconds", {"seconds", 1, 1}},
    {"ms msec msecs millisecond milliseconds", {"seconds", 1, 1e3}},
    {"us µs μs usec usecs microsecond microseconds", {"seconds", 1, 1e6}},
    {"ns nsec nsecs nanosecond nanoseconds", {"seconds", 1, 1e9}},
    {"mins minutes", {"seconds", 60, 1}},
    {"hrs hours", {"seconds", 3600, 1}},
    {"B bytes", {"bytes", 1, 1}},
    {"kB KiB kbytes kilobytes", {"bytes", 0x1p10, 1}},
    {"MB MiB megabytes", {"bytes", 0x1p20, 1}},
    {"GB GiB gigabytes", {"bytes", 0x1p30, 1}},
    {"TB TiB", {"bytes", 0x1p40, 1}},
    {0},
};

/* These only at the end: "CPU cycles", but not "instructions cache misses". */
static const spelling things[] = {
    {"instructions", {"instructions", 1, 1}},
    {"calls", {"calls", 1, 1}},
    {"cycles", {"cycles", 1, 1}},
    {"samples", {"samples", 1, 1}},
    {"blocks", {"blocks", 1, 1}},
    {0},
};

/* And these only alone. */
static const spelling events[] = {
    {"Ir", {"instructions", 1, 1}},
    {"Dr", {"reads", 1, 1}},
    {"Dw", {"writes", 1, 1}},
    {"I1mr D1mr D1mw ILmr DLmr DLmw I2mr D2mr D2mw ILdmr DLdmr DLdmw", {"misses", 1, 1}},
    {"Bc Bi", {"branches", 1, 1}},
    {"Bcm Bim", {"mispredictions", 1, 1}},
    {"sysCount", {"calls", 1, 1}},
    {"CEst", {"cycles", 1, 1}},
    {"hits", {"samples", 1, 1}},
    {"memory MemorySize SpLoss1 SpLoss2", {"bytes", 1, 1}},
    {"sysTime", {"seconds", 1, 1e3}},
    {0},
};

static bool find_unit(const spelling *known, cv_text word, unit *found)
{
    while (known->words && !is_listed(word, known->words))
        known++;
    *found = known->words ? known->unit : *found;
    return known->words != NULL;
}

/* "Nanoseconds", "Time_(10ns)", "inuse_space(kB)", "Wall time in 100 ns" or "CPU cycles". A rate,
 * such as "bytes per call", is in neither unit. */
static bool find_stated_unit(cv_text text, unit *found)
{
    if (text.length == 0 || cv_text_find(text, "/") || cv_text_find(text, " per "))
        return false;
    g_autofree char *words = g_strdelimit(g_strndup(text.start, text.length), "()[]_,", ' ');
    cv_text rest = cv_text_trim(cv_text_of(words)), word = CV_NO_TEXT;
    double size = 1;
    bool is_found = false;
    while (cv_scan_word(&rest, &word)) {
        if (cv_scan_number(&word, &size) && word.length == 0)
            continue;
        word.length -= cv_text_ends_with(word, ".");
        if ((word.length > 1 || rest.length == 0) && find_unit(measures, word, found)) {
            found->size *= size;
            is_found = true;
        }
        size = 1;
    }
    return find_unit(things, word, found) || is_found || find_unit(events, text, found);
}

/* "name = formula : long name", where the last two are optional. */
typedef struct {
    cv_text name, formula, long_name;
} definition;

static cv_text take_after(cv_text *text, const char *separator)
{
    const char *at = cv_text_find(*text, separator);
    if (!at)
        return CV_NO_TEXT;
    cv_text after = cv_text_between(at + 1, text->start + text->length);
    *text = cv_text_trim(cv_text_between(text->start, at));
    return cv_text_trim(after);
}

static definition definition_at(const cv_cg_reader *reader, guint index)
{
    definition found = {.name = cv_text_of(reader->definitions->pdata[index])};
    found.long_name = take_after(&found.name, ":");
    found.formula = take_after(&found.name, "=");
    return found;
}

static unit unit_of(const cv_cg_reader *reader, cv_text name)
{
    unit found = {"events", 1, 1};
    for (guint i = 0; i < reader->definitions->len; i++) {
        definition defined = definition_at(reader, i);
        if (cv_text_equals(defined.name, name) && find_stated_unit(defined.long_name, &found))
            return found;
    }
    if (reader->dialect == CV_CG_XDEBUG && cv_text_is(name, "Time"))
        name = cv_text_of("microseconds");
    find_stated_unit(name, &found);
    return found;
}

static cv_id metric_named(const cv_profile *profile, cv_text name)
{
    for (cv_id i = 0; i < profile->metric_count; i++)
        if (cv_text_is(name, profile->metrics[i]->name))
            return i;
    return CV_NONE;
}

/* "Ir + 10 * Bm + 100 LLm" becomes a factor for each metric. */
static bool parse_formula(const cv_profile *profile, cv_text formula, double *factors)
{
    while (formula.length) {
        cv_text term = formula;
        formula = take_after(&term, "+");
        uint64_t factor = 1;
        cv_cg_scan_number(&term, &factor);
        cv_scan_blanks(&term);
        cv_scan_literal(&term, "*");
        cv_id source = metric_named(profile, cv_text_trim(term));
        if (source == CV_NONE)
            return false;
        factors[source] += (double)factor;
    }
    return true;
}

static void derive_event(cv_profile *profile, definition defined)
{
    double factors[CV_MAX_METRICS] = {0};
    if (defined.formula.length == 0 || metric_named(profile, defined.name) != CV_NONE)
        return;
    if (!parse_formula(profile, defined.formula, factors)) {
        cv_profile_warn(profile, "dropped-metric",
                        "an event whose formula is not a sum of the file's events is left out; "
                        "check the \"event:\" lines");
        return;
    }
    cv_metric *sum = cv_profile_add_metric(profile, defined.name, cv_text_of("events"));
    for (cv_id i = 0; i < profile->metric_count; i++) {
        const cv_metric *term = profile->metrics[i];
        if (factors[i] == 0 || term == sum)
            continue;
        sum->had_negatives |= term->had_negatives;
        cv_profile_add_column(profile, &sum->flat_self, &term->flat_self, factors[i]);
        cv_profile_add_column(profile, &sum->flat_total, &term->flat_total, factors[i]);
        cv_profile_add_column(profile, &sum->edge_total, &term->edge_total, factors[i]);
    }
}

static void convert(cv_column *column, unit to)
{
    for (cv_id i = 0; i < column->length; i++)
        column->values[i] = column->values[i] * to.size / to.divisor;
}

void cv_cg_settle_events(cv_cg_reader *reader)
{
    cv_profile *profile = reader->reading->profile;
    for (guint i = 0; i < reader->definitions->len; i++)
        derive_event(profile, definition_at(reader, i));
    /* Where recursion is split into levels, the first level's lines are a function's exact total,
     * even inside a cycle. The merged edges alone would count it again at each level. */
    bool has_totals = reader->has_levels;
    for (cv_id i = 0; i < profile->metric_count; i++) {
        cv_metric *metric = profile->metrics[i];
        unit real = unit_of(reader, cv_text_of(metric->name));
        metric->unit = cv_profile_intern(profile, cv_text_of(real.name));
        metric->totals = has_totals ? CV_TOTALS_GIVEN : CV_TOTALS_FROM_EDGES;
        if (!has_totals) {
            g_free(metric->flat_total.values);
            metric->flat_total = (cv_column){0};
        }
        convert(&metric->flat_self, real);
        convert(&metric->flat_total, real);
        convert(&metric->edge_total, real);
    }
}
