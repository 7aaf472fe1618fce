/* gmon.out, which a program built with -pg writes as it exits. */
#include "parser.h"

#include <elf.h>

enum { SMALLEST_PAGE = 4096, WINDOWS_GRANULE = 65536 };

/* Windows may move an image either way. The histogram ends with the code; if it does not, the
 * build is another one, or a tool chose the range, and it starts in the code's first granule. */
static uint64_t find_windows_bias(const cv_gmon_histogram *histogram, const cv_symbols *symbols,
                                  uint64_t text_end)
{
    if (text_end && (histogram->high - text_end) % WINDOWS_GRANULE == 0)
        return histogram->high - text_end;
    size_t count;
    uint64_t first = cv_symbols_list(symbols, &count)->start / WINDOWS_GRANULE;
    return cv_symbols_find(symbols, histogram->low)
               ? 0
               : (histogram->low / WINDOWS_GRANULE - first) * WINDOWS_GRANULE;
}

/* glibc before 2.27 wrote the run-time addresses of a position-independent program. */
static uint64_t find_load_bias(const cv_gmon_file *file, const cv_symbols *symbols,
                               uint64_t text_end)
{
    const cv_executable *executable = cv_symbols_executable(symbols);
    if (executable->is_for_windows && file->histogram_count)
        return find_windows_bias(file->histograms, symbols, text_end);
    if (!executable->position_independent || !text_end || file->histogram_count == 0)
        return 0;
    uint64_t bias = file->histograms[0].high - text_end;
    return bias % SMALLEST_PAGE == 0 && bias <= file->histograms[0].low ? bias : 0;
}

static void use_link_addresses(cv_gmon_file *file, const cv_symbols *symbols, uint64_t text_end)
{
    const cv_executable *executable = cv_symbols_executable(symbols);
    uint64_t bias = find_load_bias(file, symbols, text_end);
    uint64_t mask = executable->machine == EM_ARM ? ~(uint64_t)1 : UINT64_MAX; /* the Thumb bit */
    for (size_t i = 0; i < file->histogram_count; i++) {
        file->histograms[i].low -= bias;
        file->histograms[i].high -= bias;
    }
    for (size_t i = 0; i < file->arc_count; i++) {
        file->arcs[i].from = (file->arcs[i].from - bias) & mask;
        file->arcs[i].self = (file->arcs[i].self - bias) & mask;
    }
}

static cv_metric *add_metric(cv_profile *profile, const cv_gmon_file *file)
{
    cv_text name = cv_text_is(file->unit, "seconds") ? cv_text_of("cpu time") : file->unit;
    cv_metric *metric = cv_profile_add_metric(profile, name, file->unit);
    double earlier = metric->period;
    metric->totals = CV_TOTALS_FROM_COUNTS;
    metric->sampled = true;
    metric->period = file->histogram_count ? 1.0 / file->histograms[0].rate : 0;
    for (size_t i = 1; i < file->histogram_count; i++)
        if (file->histograms[i].rate != file->histograms[0].rate)
            metric->period = 0;
    if (metric->flat_self.length && metric->period != earlier)
        metric->period = file->histogram_count ? 0 : earlier;
    return metric;
}

/* A short run that made no calls leaves a sound file with nothing in it. */
static void add_main(cv_gmon_parser *parser)
{
    for (size_t i = 0; i < parser->symbol_count; i++) {
        const cv_symbol *symbol = &parser->list[i];
        if (strcmp(symbol->name, "main") == 0)
            cv_profile_add_flat(parser->profile, CV_NONE, cv_gmon_locate(parser, symbol, 0),
                                CV_UNKNOWN);
    }
}

/* Returns whether the file holds anything. */
static bool add_records(cv_reading *reading, const cv_gmon_file *file, uint64_t text_end)
{
    cv_gmon_parser parser = {
        .file = file,
        .profile = reading->profile,
        .metric = add_metric(reading->profile, file),
        .symbols = reading->options.symbols,
        .modules = reading->modules,
        .module = cv_modules_add_given(reading->modules),
        .has_dwarf = cv_symbols_executable(reading->options.symbols)->has_dwarf,
    };
    parser.list = cv_symbols_list(parser.symbols, &parser.symbol_count);
    parser.uses = g_new0(cv_gmon_use, parser.symbol_count);
    cv_gmon_add_calls(&parser);
    cv_gmon_add_samples(&parser);
    if (!parser.found_any && !file->cut && (file->histogram_count || file->arc_count))
        add_main(&parser);
    cv_gmon_diagnose(&parser, text_end);
    g_free(parser.uses);
    return parser.found_any;
}

static bool check_symbols(const cv_symbols *symbols, GError **error)
{
    const cv_executable *executable = cv_symbols_executable(symbols);
    size_t count;
    const cv_symbol *list = cv_symbols_list(symbols, &count);
    for (size_t i = 0; i < count && !executable->stripped; i++)
        if (list[i].name[0] != '.' && !g_str_has_suffix(list[i].name, "@plt"))
            return true;
    g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                "%s: the executable is stripped, so its functions have no names; give the "
                "unstripped build or its debug file, or link again without -s and do not strip it",
                executable->path);
    return false;
}

static bool read_gmon(cv_reading *reading, GError **error)
{
    const cv_symbols *symbols = reading->options.symbols;
    const cv_executable *executable = cv_symbols_executable(symbols);
    g_auto(cv_gmon_file) file = {0};
    if (!check_symbols(symbols, error) || !cv_gmon_file_read(&file, reading, error))
        return false;
    g_autofree char *title = g_path_get_basename(executable->path);
    reading->profile->title = cv_profile_intern(reading->profile, cv_text_of(title));

    uint64_t text_end = cv_gmon_text_end(symbols);
    use_link_addresses(&file, symbols, text_end);
    bool found_any = add_records(reading, &file, text_end);
    if (reading->profile->metric_count > 1)
        return cv_input_fail(reading->input, error,
                             "it measures %s, unlike the inputs before it, and different metrics "
                             "cannot be added up; give them to callviz separately",
                             reading->profile->metrics[1]->unit);
    if (!found_any && cv_reading_ok(reading))
        return cv_input_fail(reading->input, error,
                             "the file ends %s, and holds no samples or calls of %s; run the "
                             "program again, and check that the disk is not full",
                             file.cut ? file.cut : "after its records", executable->path);
    if (file.cut)
        cv_reading_cut_short(reading, file.cut);
    return true;
}

const cv_reader cv_gmon_reader = {.format = {.name = "gmon",
                                             .label = "gmon.out",
                                             .if_no_samples = CV_GPROF_IF_NO_SAMPLES,
                                             .if_no_calls = CV_GPROF_IF_NO_CALLS,
                                             .counts_by_address = true,
                                             .run_measures_totals = true,
                                             .calls_enter_first_line = true,
                                             .has_one_module = true},
                                  .probe = cv_gmon_probe,
                                  .read = read_gmon,
                                  .needs_executable = true,
                                  .can_add = true};
