#include "readers/jit_map.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* Code is freed and its place used again, so a few functions may hold one address. */
enum { OVERLAPS_SEARCHED = 64 };

typedef struct {
    uint64_t start, size;
    cv_text name;
} jit_function;

struct cv_jit_map {
    char *text;
    GArray *functions; /* by address */
};

static int compare_starts(const void *left, const void *right)
{
    const jit_function *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

cv_jit_map *cv_jit_map_open(uint64_t process)
{
    cv_jit_map *map = g_new0(cv_jit_map, 1);
    map->functions = g_array_new(false, false, sizeof(jit_function));
    g_autofree char *path = g_strdup_printf("/tmp/perf-%" PRIu64 ".map", process);
    struct stat status;
    size_t length;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        !g_file_get_contents(path, &map->text, &length, NULL))
        return map;
    /* "START SIZE NAME" */
    for (cv_text rest = {map->text, length}, line; cv_scan_line(&rest, &line);) {
        jit_function function;
        if (!cv_scan_hex(&line, &function.start) || !cv_scan_blanks(&line) ||
            !cv_scan_hex(&line, &function.size) || !cv_scan_blanks(&line))
            continue;
        function.name = line;
        g_array_append_val(map->functions, function);
    }
    g_array_sort(map->functions, compare_starts);
    return map;
}

void cv_jit_map_destroy(cv_jit_map *map)
{
    g_free(map->text);
    g_array_unref(map->functions);
    g_free(map);
}

cv_text cv_jit_map_find(const cv_jit_map *map, uint64_t address)
{
    guint low = 0;
    for (guint high = map->functions->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(map->functions, jit_function, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    /* The one that was written last. */
    cv_text name = CV_NO_TEXT;
    for (guint i = low - MIN(low, OVERLAPS_SEARCHED); i < low; i++) {
        const jit_function *function = &g_array_index(map->functions, jit_function, i);
        if (address - function->start < function->size &&
            (!name.start || function->name.start > name.start))
            name = function->name;
    }
    return name;
}
