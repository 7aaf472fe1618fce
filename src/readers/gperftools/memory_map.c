#include "readers/gperftools/memory_map.h"
#include "readers/call_sites.h"

typedef struct {
    uint64_t start, end, offset;
    cv_id module;
    /* The profile has no build ids, but in the right file a call precedes each return address. */
    uint64_t returns, misfits;
} region;

struct cv_memory_map {
    cv_reading *reading;
    GArray *regions; /* of code, in order of address */
    uint64_t end;    /* of all that is listed */
    bool has_stack, is_cut;
};

/* The second key of cv_modules_remember. */
enum { AS_CHECKED = 1, AS_LOCATED };

static void add_region(cv_memory_map *map, region found, cv_text path)
{
    cv_reading *reading = map->reading;
    if (cv_text_ends_with(path, " (deleted)"))
        path.length -= strlen(" (deleted)");
    g_autofree char *whole = g_strndup(path.start, path.length), *name = g_path_get_basename(whole);
    bool is_executable = !reading->profile->title && *whole == '/' && !strstr(name, ".so");
    found.module = cv_modules_add(reading->modules,
                                  &(cv_module_text){.path = path, .is_executable = is_executable});
    if (is_executable)
        reading->profile->title = cv_modules_name(reading->modules, found.module);
    g_array_append_val(map->regions, found);
}

/* "start-end r-xp offset device inode path" */
static void read_line(cv_memory_map *map, cv_text line, cv_text build)
{
    region found = {0};
    cv_text permissions, device, inode;
    if (!cv_scan_hex(&line, &found.start) || !cv_scan_literal(&line, "-") ||
        !cv_scan_hex(&line, &found.end) || !cv_scan_word(&line, &permissions) ||
        !cv_scan_blanks(&line) || !cv_scan_hex(&line, &found.offset) ||
        !cv_scan_word(&line, &device) || !cv_scan_word(&line, &inode))
        return;
    cv_text path = cv_text_trim(line);
    map->end = MAX(map->end, found.end);
    map->has_stack |= cv_text_is(path, "[stack]");
    g_autoptr(GString) expanded = g_string_new(NULL);
    if (build.length && build.length < PATH_MAX && cv_scan_literal(&path, "$build"))
        g_string_append_len(expanded, build.start, (gssize)build.length);
    g_string_append_len(expanded, path.start, (gssize)path.length);
    if (cv_text_find(permissions, "x") && *expanded->str)
        add_region(map, found, cv_text_of(expanded->str));
}

static int compare_regions(const void *left, const void *right)
{
    const region *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

cv_memory_map *cv_memory_map_create(cv_reading *reading, cv_text text)
{
    cv_memory_map *map = g_new(cv_memory_map, 1);
    *map = (cv_memory_map){reading, .regions = g_array_new(false, false, sizeof(region))};
    bool ends_line = cv_text_ends_with(text, "\n") || cv_text_ends_with(text, "\r");
    cv_text line, build = CV_NO_TEXT;
    while (cv_reading_ok(reading) && cv_scan_line(&text, &line)) {
        line = cv_text_trim(line);
        map->is_cut = !text.length && !ends_line && !map->has_stack;
        if (cv_scan_literal(&line, "build="))
            build = line;
        else if (!map->is_cut)
            read_line(map, line, build);
    }
    g_array_sort(map->regions, compare_regions);
    return map;
}

void cv_memory_map_destroy(cv_memory_map *map)
{
    g_array_unref(map->regions);
    g_free(map);
}

static int compare_to_region(const void *key, const void *element)
{
    uint64_t address = *(const uint64_t *)key;
    const region *candidate = element;
    return address < candidate->start ? -1 : address >= candidate->end;
}

static cv_id locate_module(cv_memory_map *map, const region *holder)
{
    const char *name = cv_modules_name(map->reading->modules, holder->module);
    g_autofree char *bracketed = g_strdup_printf(*name == '[' ? "%s" : "[%s]", name);
    return cv_locate(map->reading->profile,
                     &(cv_frame_text){.module = cv_text_of(name), .name = cv_text_of(bracketed)});
}

/* `address` is the last byte of the supposed call. */
static bool is_misfit(const cv_symbols *symbols, const region *holder, uint64_t address)
{
    if (!cv_symbols_address_of_offset(symbols, address - holder->start + holder->offset, &address))
        return cv_symbols_executable(symbols)->has_code;
    const cv_symbol anywhere = {0};
    return cv_call_site_before(symbols, &anywhere, address + 1).kind == CV_CALL_NONE;
}

static cv_id locate_afresh(cv_memory_map *map, const region *holder, uint64_t address)
{
    cv_modules *modules = map->reading->modules;
    const cv_symbols *symbols = cv_modules_symbols(modules, holder->module);
    cv_id location = CV_NONE;
    if (symbols &&
        cv_symbols_address_of_offset(symbols, address - holder->start + holder->offset, &address))
        location = cv_modules_locate(modules, holder->module, address);
    if (location == CV_NONE && *cv_modules_name(modules, holder->module) != '[')
        cv_modules_note_unnamed(modules, holder->module);
    return location == CV_NONE ? locate_module(map, holder) : location;
}

/* Only the C library and the kernel return from a signal handler, and with no call. */
static bool may_return_from_signal(const cv_memory_map *map, const region *holder)
{
    const char *name = cv_modules_name(map->reading->modules, holder->module);
    return g_str_has_prefix(name, "libc.so") || g_str_has_prefix(name, "libc-") ||
           g_str_has_prefix(name, "libpthread") || g_str_has_prefix(name, "ld-musl") ||
           *name == '[';
}

static region *find_region(const cv_memory_map *map, uint64_t address)
{
    return map->regions->len ? bsearch(&address, map->regions->data, map->regions->len,
                                       sizeof(region), compare_to_region)
                             : NULL;
}

/* Returns whether the frame is a signal's, after which comes an instruction that was interrupted.
 */
static bool check_return(cv_memory_map *map, uint64_t address)
{
    region *holder = find_region(map, address);
    const cv_symbols *symbols =
        holder ? cv_modules_symbols(map->reading->modules, holder->module) : NULL;
    if (!symbols)
        return false;
    cv_id *misfit = cv_modules_remember(map->reading->modules, holder->module, address, AS_CHECKED);
    if (*misfit == CV_NONE) {
        *misfit = is_misfit(symbols, holder, address);
        holder->returns++;
        holder->misfits += *misfit;
    }
    return *misfit && may_return_from_signal(map, holder);
}

void cv_memory_map_check(cv_memory_map *map, uint64_t *addresses, size_t count,
                         bool starts_at_instruction)
{
    bool is_instruction = starts_at_instruction;
    for (size_t i = 0; i < count; i++)
        is_instruction = !is_instruction && check_return(map, --addresses[i]);
}

/* Broken stacks may misfit too, so names are withheld only on stronger evidence. */
static bool is_suspect(const cv_memory_map *map, const region *code)
{
    return code->misfits > may_return_from_signal(map, code) && code->misfits * 10 > code->returns;
}

static bool is_another_build(const cv_memory_map *map, const region *code)
{
    return is_suspect(map, code) && code->misfits * 2 > code->returns;
}

cv_id cv_memory_map_locate(cv_memory_map *map, uint64_t address)
{
    cv_modules *modules = map->reading->modules;
    const region *holder = find_region(map, address);
    if (!holder) {
        map->is_cut |= address >= map->end && !map->has_stack;
        return cv_locate(map->reading->profile, &(cv_frame_text){0});
    }
    cv_id location = *cv_modules_remember(modules, holder->module, address, AS_LOCATED);
    if (location == CV_NONE) {
        location = is_another_build(map, holder) ? locate_module(map, holder)
                                                 : locate_afresh(map, holder, address);
        *cv_modules_remember(modules, holder->module, address, AS_LOCATED) = location;
    }
    return location;
}

void cv_memory_map_warn(const cv_memory_map *map)
{
    cv_reading *reading = map->reading;
    if (map->is_cut)
        cv_reading_cut_short(reading, "before the end of its list of libraries");
    bool has_other_builds = false;
    for (unsigned i = 0; i < map->regions->len; i++) {
        const region *code = &g_array_index(map->regions, region, i);
        has_other_builds |= is_another_build(map, code);
        if (is_suspect(map, code))
            cv_profile_warn(
                reading->profile, "executable-mismatch",
                "%s does not match the profile (stacks return to where it has no call), so its "
                "functions %s; profile again, or give the folder of the build that ran "
                "to "
                "--symbol-path",
                cv_symbols_executable(cv_modules_symbols(reading->modules, code->module))->path,
                is_another_build(map, code) ? "are not named" : "may be misnamed");
    }
    if (reading->options.symbols && !map->is_cut && !has_other_builds &&
        !cv_modules_used_given(reading->modules))
        cv_profile_warn(reading->profile, "executable-mismatch",
                        "%s names nothing in this profile; give the build that ran, under the name "
                        "that it had then",
                        cv_symbols_executable(reading->options.symbols)->path);
}
