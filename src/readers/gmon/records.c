#include "records.h"

enum { TAG_HISTOGRAM, TAG_ARC, TAG_BLOCKS };

enum {
    TAGGED_HEADER_SIZE = 20,
    UNIT_SIZE = 15,
    SPROF_VERSION = 0x1ffff,
    BSD_VERSION = 0x51879,
    BSD_SPARE_SIZE = 12,
    BSD_USUAL_RATE = 100,
    BSD_WIDEST_BIN = 4096,
};

typedef struct {
    cv_gmon_file *file;
    cv_text rest;
    const char *fault; /* what is wrong with the record that starts at `record` */
    const char *record;
    bool long_has_32_bits; /* a count of 64 then ends in padding, which is not cleared */
} parser;

static uint64_t take(parser *p, unsigned size)
{
    uint64_t value = cv_number_at((const uint8_t *)p->rest.start, size, p->file->big_endian);
    p->rest = cv_text_after(p->rest, size);
    return value;
}

static bool has(parser *p, uint64_t size, const char *where)
{
    if (p->rest.length < size)
        p->file->cut = where;
    return p->rest.length >= size;
}

static void take_bins(parser *p, cv_gmon_histogram histogram)
{
    cv_gmon_file *file = p->file;
    has(p, 2 * (uint64_t)histogram.bin_count, "inside the histogram");
    histogram.bins = (const uint8_t *)p->rest.start;
    histogram.bins_present = (uint32_t)MIN(histogram.bin_count, p->rest.length / 2);
    p->rest = cv_text_after(p->rest, 2 * (size_t)histogram.bins_present);
    file->histograms = cv_array_grow(file->histograms, file->histogram_count, sizeof histogram);
    file->histograms[file->histogram_count++] = histogram;
}

static void take_arc(parser *p, unsigned count_size)
{
    cv_gmon_file *file = p->file;
    unsigned size = 2 * file->pointer_size + count_size;
    if (!has(p, size, "inside a call record"))
        return;
    cv_gmon_arc arc;
    arc.from = take(p, file->pointer_size);
    arc.self = take(p, file->pointer_size);
    arc.count = take(p, count_size);
    if (p->long_has_32_bits)
        arc.count &= UINT32_MAX;
    if (arc.count == 0)
        return;
    arc.count = MIN(arc.count, CV_UNKNOWN - 1);
    if (!file->arcs)
        file->arcs = g_new(cv_gmon_arc, 1 + p->rest.length / size);
    file->arcs[file->arc_count++] = arc;
}

static bool is_unit_name(cv_text unit)
{
    for (size_t i = 0; i < unit.length; i++)
        if (!g_ascii_isprint(unit.start[i]))
            return false;
    return unit.length > 0;
}

static void take_histogram(parser *p)
{
    cv_gmon_file *file = p->file;
    if (!has(p, 2 * file->pointer_size + 8 + UNIT_SIZE + 1, "inside a histogram's header"))
        return;
    cv_gmon_histogram histogram = {0};
    histogram.low = take(p, file->pointer_size);
    histogram.high = take(p, file->pointer_size);
    histogram.bin_count = (uint32_t)take(p, 4);
    histogram.rate = (uint32_t)take(p, 4);
    cv_text unit = cv_text_trim((cv_text){p->rest.start, strnlen(p->rest.start, UNIT_SIZE)});
    p->rest = cv_text_after(p->rest, UNIT_SIZE + 1);

    if (!is_unit_name(unit))
        p->fault = "a histogram has no unit";
    else if (file->unit.length && !cv_text_equals(unit, file->unit))
        p->fault = "its histograms have different units";
    else if (histogram.low > histogram.high ||
             (histogram.low == histogram.high && histogram.bin_count))
        p->fault = "a histogram covers no addresses";
    else if (histogram.rate == 0 || histogram.rate > INT32_MAX)
        p->fault = "a histogram has no sampling rate";
    else
        take_bins(p, histogram);
    file->unit = unit;
}

/* Basic-block counts, which compilers no longer write, say nothing of calls or time. */
static void skip_blocks(parser *p)
{
    const char *where = "inside a basic-block record";
    uint64_t size = has(p, 4, where) ? take(p, 4) * 2 * p->file->pointer_size : 0;
    if (has(p, size, where))
        p->rest = cv_text_after(p->rest, (size_t)size);
}

static void parse_tagged(parser *p)
{
    if (!has(p, TAGGED_HEADER_SIZE, "inside its header"))
        return;
    p->rest = cv_text_after(p->rest, strlen("gmon"));
    if (take(p, 4) > 1)
        p->fault = "its version is unknown";
    p->rest = cv_text_after(p->rest, TAGGED_HEADER_SIZE - 8);
    while (p->rest.length && !p->fault && !p->file->cut) {
        p->record = p->rest.start;
        p->rest = cv_text_after(p->rest, 1);
        if (*p->record == TAG_ARC)
            take_arc(p, 4);
        else if (*p->record == TAG_HISTOGRAM)
            take_histogram(p);
        else if (*p->record == TAG_BLOCKS)
            skip_blocks(p);
        else
            p->fault = "a record is of an unknown kind";
    }
}

/* With no magic number to go by, the header must describe a believable histogram. */
static bool take_bsd_header(parser *p, cv_gmon_histogram *histogram)
{
    cv_gmon_file *file = p->file;
    const char *start = p->rest.start;
    if (p->rest.length < 2 * file->pointer_size + 4)
        return false;
    histogram->low = take(p, file->pointer_size);
    histogram->high = take(p, file->pointer_size);
    uint64_t size = take(p, 4);
    parser newer = *p;
    if (newer.rest.length >= 8 + BSD_SPARE_SIZE && take(&newer, 4) == BSD_VERSION) {
        histogram->rate = (uint32_t)take(&newer, 4);
        p->rest = cv_text_after(newer.rest, BSD_SPARE_SIZE);
    }
    uint64_t header_size = (uint64_t)(p->rest.start - start);
    if (size <= header_size || size % 2 || histogram->low >= histogram->high ||
        histogram->low % 2 || !memchr(start, '\0', header_size))
        return false;
    histogram->bin_count = (uint32_t)((size - header_size) / 2);
    uint64_t bin_width = (histogram->high - histogram->low) / histogram->bin_count;
    return bin_width >= 1 && bin_width <= BSD_WIDEST_BIN;
}

static void parse_bsd(parser *p)
{
    cv_gmon_histogram histogram = {0};
    if (!take_bsd_header(p, &histogram)) {
        p->fault = "it has neither a GNU nor a BSD header";
        return;
    }
    p->file->rate_assumed = histogram.rate == 0;
    if (p->file->rate_assumed)
        histogram.rate = BSD_USUAL_RATE;
    take_bins(p, histogram);
    while (p->rest.length && !p->file->cut)
        take_arc(p, p->file->pointer_size);
}

static parser parse(cv_gmon_file *file, cv_text bytes, unsigned pointer_size, bool big_endian,
                    bool long_has_32_bits)
{
    *file = (cv_gmon_file){.pointer_size = pointer_size,
                           .big_endian = big_endian,
                           .tagged = cv_text_starts_with(bytes, "gmon")};
    parser p = {file, bytes, .record = bytes.start, .long_has_32_bits = long_has_32_bits};
    (file->tagged ? parse_tagged : parse_bsd)(&p);
    return p;
}

static const struct {
    unsigned pointer_size;
    bool big_endian;
} layouts[] = {{8, false}, {4, false}, {8, true}, {4, true}};

cv_probe_result cv_gmon_probe(cv_text head)
{
    if (cv_scan_literal(&head, "gmon")) {
        if (memchr(head.start, '\0', MIN(head.length, 4)))
            return CV_PROBE_YES;
        return head.length < 2 ? CV_PROBE_MAYBE : CV_PROBE_NO;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        cv_gmon_file file = {.pointer_size = layouts[i].pointer_size,
                             .big_endian = layouts[i].big_endian};
        cv_gmon_histogram histogram = {0};
        if (take_bsd_header(&(parser){.file = &file, .rest = head}, &histogram))
            return CV_PROBE_MAYBE;
    }
    return CV_PROBE_NO;
}

static const char *order_name(bool big_endian)
{
    return big_endian ? "big-endian" : "little-endian";
}

/* A file that does not read whole as the executable's may do so as another machine's. */
static bool check_machine(cv_text bytes, const cv_reading *reading, GError **error)
{
    const cv_executable *executable = cv_symbols_executable(reading->options.symbols);
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        g_auto(cv_gmon_file) other = {0};
        parser p = parse(&other, bytes, layouts[i].pointer_size, layouts[i].big_endian, false);
        if (!p.fault && !other.cut && (other.histogram_count || other.arc_count > 2))
            return cv_input_fail(reading->input, error,
                                 "written by a %u-bit %s program, but %s is %u-bit %s; give the "
                                 "executable that wrote it",
                                 other.pointer_size * 8, order_name(other.big_endian),
                                 executable->path, executable->pointer_size * 8,
                                 order_name(executable->big_endian));
    }
    return true;
}

static bool is_from_sprof(cv_text bytes, bool big_endian)
{
    return cv_scan_literal(&bytes, "gmon") && bytes.length >= 4 &&
           cv_number_at((const uint8_t *)bytes.start, 4, big_endian) == SPROF_VERSION;
}

static bool is_from_mingw(const cv_symbols *symbols)
{
    return cv_symbols_executable(symbols)->is_for_windows &&
           !cv_symbols_defines(symbols, "cygwin_crt0") && !cv_symbols_defines(symbols, "msys_crt0");
}

bool cv_gmon_file_read(cv_gmon_file *file, cv_reading *reading, GError **error)
{
    const cv_executable *executable = cv_symbols_executable(reading->options.symbols);
    cv_text bytes;
    if (!cv_input_read_all(reading->input, &bytes, error))
        return false;
    if (is_from_sprof(bytes, executable->big_endian))
        return cv_input_fail(reading->input, error,
                             "this is an LD_PROFILE file, which callviz does not read; use sprof, "
                             "or profile the library with perf");
    parser p = parse(file, bytes, executable->pointer_size, executable->big_endian,
                     is_from_mingw(reading->options.symbols));
    if ((p.fault || file->cut) && !check_machine(bytes, reading, error))
        return false;
    if (p.fault)
        return cv_input_fail(reading->input, error,
                             "damaged at byte %zu: %s; check that %s wrote it, or run that again",
                             (size_t)(p.record - bytes.start), p.fault, executable->path);
    if (!file->unit.length)
        file->unit = cv_text_of("seconds");
    return true;
}

void cv_gmon_file_finish(cv_gmon_file *file)
{
    g_free(file->histograms);
    g_free(file->arcs);
}
