/* From histogram bins to the own cost of functions. */
#include "parser.h"

#include <elf.h>

enum {
    FULL_SCALE = 65536,
    NARROW_BIN = 8,
    MOST_PARTS = 64, /* into which a bin is cut to find its source lines */
};

typedef struct {
    uint64_t start, end;
    uint32_t samples, rate;
} bin;

/* The scale that glibc gave to profil(), or 0 if the number of bins is not glibc's. */
static uint64_t glibc_scale(const cv_gmon_file *file, const cv_gmon_histogram *histogram)
{
    uint64_t range = histogram->high - histogram->low, size = 2 * (uint64_t)histogram->bin_count;
    uint64_t word = file->pointer_size;
    if (!file->tagged || size != (range / 2 + word - 1) / word * word)
        return 0;
    /* Single precision is what glibc uses. */
    return size >= range ? FULL_SCALE : (uint64_t)((float)size / (float)range * (float)FULL_SCALE);
}

/* profil() puts an address in bin (address - low) / 2 * scale / 65536. */
static uint64_t bin_start(const cv_gmon_histogram *histogram, uint64_t scale, uint64_t index)
{
    if (scale)
        return histogram->low + 2 * ((index * FULL_SCALE + scale - 1) / scale);
    uint64_t range = histogram->high - histogram->low, count = histogram->bin_count;
    return histogram->low + range / count * index + range % count * index / count;
}

/* A sample is the address of an instruction. Where those are all four bytes long, a bin that lies
 * across two of them holds the start of only one. */
static bin align_to_instructions(bin b, unsigned machine)
{
    bool fixed_width = machine == EM_AARCH64 || machine == EM_PPC || machine == EM_PPC64;
    bin aligned = {(b.start + 3) / 4 * 4, (b.end + 3) / 4 * 4, b.samples, b.rate};
    return fixed_width && aligned.start < aligned.end ? aligned : b;
}

static void list_bins(const cv_gmon_parser *parser, const cv_gmon_histogram *histogram,
                      GArray *bins)
{
    const cv_gmon_file *file = parser->file;
    if (histogram->bin_count == 0)
        return;
    uint64_t scale = glibc_scale(file, histogram);
    for (uint64_t i = 0; i < histogram->bins_present; i++) {
        /* Nearly all bins are empty. */
        static const uint8_t zeros[32];
        while (2 * (histogram->bins_present - i) > sizeof zeros &&
               memcmp(histogram->bins + 2 * i, zeros, sizeof zeros) == 0)
            i += sizeof zeros / 2;
        uint64_t samples = cv_number_at(histogram->bins + 2 * i, 2, file->big_endian);
        if (!samples)
            continue;
        uint64_t start = bin_start(histogram, scale, i), end = bin_start(histogram, scale, i + 1);
        bin found = {start, MAX(end, start + 1), (uint32_t)samples, histogram->rate};
        found = align_to_instructions(found, cv_symbols_executable(parser->symbols)->machine);
        g_array_append_val(bins, found);
    }
}

static const cv_symbol *first_ending_after(const cv_gmon_parser *parser, uint64_t address)
{
    size_t low = 0, high = parser->symbol_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (parser->list[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return parser->list + low;
}

/* The symbols that have bytes in the bin are `*first` and those after it. Returns their number. */
static size_t find_owners(const cv_gmon_parser *parser, const bin *b, const cv_symbol **first)
{
    *first = first_ending_after(parser, b->start);
    size_t count = 0, left = parser->symbol_count - (size_t)(*first - parser->list);
    while (count < left && (*first)[count].start < b->end)
        count++;
    /* The bytes before a PLT stub are padding, or the part of another stub that runs only once. */
    if (count == 2 && b->end - b->start <= NARROW_BIN &&
        g_str_has_suffix((*first)[1].name, "@plt")) {
        ++*first;
        return 1;
    }
    return count;
}

static void charge(cv_gmon_parser *parser, cv_id location, double samples, uint32_t rate)
{
    if (location == CV_NONE) {
        parser->metric->overhead += samples / rate;
        return;
    }
    cv_id entry = cv_profile_add_flat(parser->profile, CV_NONE, location, CV_UNKNOWN);
    cv_profile_add_cost(parser->profile, &parser->metric->flat_samples, entry, samples);
    cv_profile_add_cost(parser->profile, &parser->metric->flat_self, entry, samples / rate);
}

static bin overlap(const bin *b, const cv_symbol *symbol)
{
    return (bin){MAX(b->start, symbol->start), MIN(b->end, symbol->end), b->samples, b->rate};
}

/* Charges the `share` of a bin that falls to `part`, which lies in `symbol`. */
static void charge_part(cv_gmon_parser *parser, const cv_symbol *symbol, bin part, double share)
{
    uint64_t length = part.end - part.start,
             steps = parser->has_dwarf ? MIN(length, MOST_PARTS) : 1;
    cv_id location = cv_gmon_locate(parser, symbol, part.start);
    for (uint64_t first = 0, i = 1; i <= steps; i++) {
        cv_id next =
            i < steps ? cv_gmon_locate(parser, symbol, part.start + length / steps * i) : CV_NONE;
        if (i < steps && next == location)
            continue;
        charge(parser, location, part.samples * share * ((double)(i - first) / (double)steps),
               part.rate);
        location = next;
        first = i;
    }
}

/* Padding never runs, so a bin is shared only among functions, by their bytes in it. In a narrow
 * bin, a function known to have run leaves nothing to a neighbour that shows no sign of it. */
static void share_bin(cv_gmon_parser *parser, const bin *b, const cv_symbol *owners, size_t count)
{
    uint64_t all_bytes = 0, bytes_that_ran = 0;
    for (size_t i = 0; i < count; i++) {
        bin part = overlap(b, &owners[i]);
        all_bytes += part.end - part.start;
        bytes_that_ran += cv_gmon_use_of(parser, &owners[i])->ran ? part.end - part.start : 0;
    }
    bool selective = bytes_that_ran && b->end - b->start <= NARROW_BIN;
    double whole = (double)(selective ? bytes_that_ran : all_bytes);
    for (size_t i = 0; i < count; i++) {
        bin part = overlap(b, &owners[i]);
        if (!selective || cv_gmon_use_of(parser, &owners[i])->ran)
            charge_part(parser, &owners[i], part, (double)(part.end - part.start) / whole);
    }
}

static void add_bin(cv_gmon_parser *parser, const bin *b)
{
    const cv_symbol *owners;
    size_t count = b->start < b->end ? find_owners(parser, b, &owners) : 0;
    parser->samples += b->samples;
    if (count) {
        share_bin(parser, b, owners, count);
        return;
    }
    if (cv_gmon_is_within_program(parser, b->start))
        parser->unnamed_samples += b->samples;
    else
        parser->stray_samples += b->samples;
    charge(parser, cv_gmon_locate(parser, NULL, b->start), b->samples, b->rate);
}

void cv_gmon_add_samples(cv_gmon_parser *parser)
{
    g_autoptr(GArray) bins = g_array_new(FALSE, FALSE, sizeof(bin));
    for (size_t i = 0; i < parser->file->histogram_count; i++)
        list_bins(parser, &parser->file->histograms[i], bins);
    for (unsigned i = 0; i < bins->len; i++) {
        const cv_symbol *owner;
        if (find_owners(parser, &g_array_index(bins, bin, i), &owner) == 1)
            cv_gmon_use_of(parser, owner)->ran = true;
    }
    for (unsigned i = 0; i < bins->len && !parser->profile->error; i++)
        add_bin(parser, &g_array_index(bins, bin, i));
}
