#include "readers/perf/addresses.h"

#include "callviz/names.h"
#include "readers/frames.h"

bool cv_perf_uses_addresses(const cv_reading *reading)
{
    const cv_read_options *options = &reading->options;
    return options->recording || options->symbols || cv_symbol_files_folders(options->files);
}

/* The rest is anonymous memory and JIT code. */
static bool is_file(cv_text path)
{
    static const char *const others[] = {"//anon", "/memfd:", "/dev/", "/SYSV", "/anon_hugepage"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (cv_text_starts_with(path, others[i]) && !cv_text_starts_with(path, "/dev/shm/"))
            return false;
    return cv_text_starts_with(path, "/") && !cv_text_ends_with(path, ".map");
}

static cv_id add_module(cv_reading *reading, cv_text path)
{
    const cv_perf_recording *recording = reading->options.recording;
    const char *key = cv_profile_intern(reading->profile, path);
    cv_module_text module = {.path = path,
                             .is_executable = !cv_text_find(cv_path_base(path), ".so")};
    if (recording && key) {
        module.build_id = cv_text_of(g_hash_table_lookup(recording->build_ids, key));
        module.as_of = recording->written;
    }
    return cv_modules_add(reading->modules, &module);
}

/* "PERF_RECORD_MMAP2 pid/tid: [0xstart(0xlength) @ offset device inode...]: r-xp path". With
 * --buildid-mmap, "<id>" stands in the place of the device. */
void cv_perf_read_mapping(cv_reading *reading, cv_text line)
{
    const char *record = cv_text_find(line, "PERF_RECORD_MMAP");
    cv_text rest = record ? cv_text_after(line, (size_t)(record - line.start)) : CV_NO_TEXT, word;
    cv_mapping mapping;
    uint64_t process;
    cv_scan_word(&rest, &word); /* the record's name */
    if (!cv_scan_word(&rest, &word) || !cv_scan_count(&word, &process) ||
        !cv_scan_literal(&rest, " [") || !cv_scan_hex(&rest, &mapping.start) ||
        !cv_scan_literal(&rest, "(") || !cv_scan_hex(&rest, &mapping.length) ||
        !cv_scan_literal(&rest, ") @ ") || !cv_scan_hex(&rest, &mapping.offset))
        return;
    const char *close = cv_text_find(rest, "]: ");
    if (!close)
        return;
    cv_text details = cv_text_between(rest.start, close);
    rest = cv_text_after(rest, details.length + strlen("]: "));
    bool is_code = cv_scan_word(&rest, &word) && cv_text_find(word, "x");
    cv_text path = cv_perf_path_of(cv_text_trim(rest));
    if (!is_code || !is_file(path))
        return;
    cv_perf_recording *recording = reading->options.recording;
    if (recording && cv_scan_literal(&details, " <") && cv_text_ends_with(details, ">"))
        g_hash_table_insert(recording->build_ids, g_strndup(path.start, path.length),
                            g_strndup(details.start, details.length - 1));
    mapping.process = (int64_t)MIN(process, INT64_MAX);
    cv_modules_map(reading->modules, add_module(reading, path), mapping);
}

static bool have_one_base_name(const char *ours, cv_text theirs)
{
    g_autofree char *readable = cv_demangle(theirs), *raw = g_strndup(theirs.start, theirs.length);
    cv_short_name a = cv_shorten_name(ours), b = cv_shorten_name(readable ? readable : raw);
    bool are_equal = strcmp(a.base, b.base) == 0;
    cv_short_name_finish(&a);
    cv_short_name_finish(&b);
    return are_equal;
}

/* Whether perf too found the address that far into a symbol. */
static bool is_confirmed(const cv_symbols *symbols, const cv_perf_frame_line *frame,
                         uint64_t address)
{
    const cv_symbol *symbol = cv_symbols_find(symbols, address);
    return symbol && address - symbol->start == frame->offset;
}

/* Versions of perf differ on whether an address is the process's or an offset in the file. */
static bool find_address(cv_reading *reading, cv_id module, const cv_perf_frame_line *frame,
                         cv_perf_context context, uint64_t *address)
{
    const cv_symbols *symbols = cv_modules_symbols(reading->modules, module);
    uint64_t offset, by_mapping = 0, by_offset = 0;
    bool is_mapped =
        cv_modules_offset_of(reading->modules, module, context.process, frame->address, &offset) &&
        cv_symbols_address_of_offset(symbols, offset, &by_mapping);
    bool is_offset =
        context.is_in_chain && cv_symbols_address_of_offset(symbols, frame->address, &by_offset);
    *address = is_offset && !(is_mapped && is_confirmed(symbols, frame, by_mapping)) ? by_offset
               : is_mapped                                                           ? by_mapping
                           : frame->address;
    return reading->options.recording ? is_mapped || is_offset
                                      : is_confirmed(symbols, frame, *address);
}

static cv_id locate_in(cv_reading *reading, cv_id module, const cv_perf_frame_line *frame,
                       cv_perf_context context)
{
    cv_symbols *symbols = cv_modules_symbols(reading->modules, module);
    uint64_t address;
    if (!symbols || !find_address(reading, module, frame, context, &address))
        return CV_NONE;
    /* perf has taken one off where it unwound by DWARF, but every call is longer than that. */
    address -= context.is_return;
    const cv_symbol *symbol = cv_symbols_find(symbols, address);
    if (!symbol ||
        (!reading->options.recording && frame->has_object &&
         !have_one_base_name(cv_symbols_function(symbols, symbol)->name.start, frame->symbol)))
        return CV_NONE;
    return cv_modules_locate_in(reading->modules, module, symbol, address);
}

/* perf names no object where DWARF and the symbol table name a function differently. */
static cv_id locate_anywhere(cv_reading *reading, const cv_perf_frame_line *frame,
                             cv_perf_context context)
{
    cv_id location = CV_NONE;
    for (cv_id module = 0; location == CV_NONE && module < cv_modules_count(reading->modules);
         module++)
        location = locate_in(reading, module, frame, context);
    return location;
}

cv_id cv_perf_locate(cv_reading *reading, const cv_perf_frame_line *frame, cv_perf_context context)
{
    cv_perf_recording *recording = reading->options.recording;
    if (recording && frame->is_kernel)
        recording->names_kernel |= frame->symbol.length > 0;
    if (!frame->has_object && !frame->is_kernel)
        return locate_anywhere(reading, frame, context);
    if (recording && cv_text_ends_with(frame->path, ".map") && frame->symbol.length)
        g_hash_table_insert(recording->files, g_strdup(frame->path.start),
                            g_strdup(frame->path.start));
    if (frame->is_kernel || !is_file(frame->path))
        return CV_NONE;
    cv_id module = add_module(reading, frame->path);
    cv_id location = locate_in(reading, module, frame, context);
    if (!recording || frame->symbol.length)
        return location;
    const cv_symbols *symbols = cv_modules_symbols(reading->modules, module);
    if (location == CV_NONE && cv_modules_is_mapped(reading->modules, module))
        cv_modules_note_unnamed(reading->modules, module);
    else if (location != CV_NONE && context.is_in_chain)
        recording->needs_files |= strcmp(cv_symbols_executable(symbols)->path,
                                         cv_modules_path(reading->modules, module)) != 0;
    return location;
}

void cv_perf_review_modules(cv_reading *reading)
{
    cv_perf_recording *recording = reading->options.recording;
    for (cv_id module = 0;
         recording && recording->needs_files && module < cv_modules_count(reading->modules);
         module++) {
        const cv_symbols *symbols = cv_modules_symbols(reading->modules, module);
        if (symbols)
            g_hash_table_insert(recording->files,
                                g_strdup(cv_modules_path(reading->modules, module)),
                                g_strdup(cv_symbols_executable(symbols)->path));
    }
    if (reading->options.symbols && !cv_modules_used_given(reading->modules))
        cv_profile_warn(reading->profile, "executable-mismatch",
                        "%s is not a build that was sampled here, so it was not used; %s",
                        cv_symbols_executable(reading->options.symbols)->path,
                        recording ? "give the one that ran, or record again"
                                  : "give the one that ran, or give perf.data itself");
}
