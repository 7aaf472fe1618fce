/* Finding a separate debug file on this machine, where debuggers look for one. */
#include "elf_file.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <zlib.h>

static char **debug_roots(char *const *folders)
{
    g_autoptr(GStrvBuilder) roots = g_strv_builder_new();
    for (; folders && *folders; folders++) {
        g_autofree char *as_sysroot = g_build_filename(*folders, "usr/lib/debug", NULL);
        g_strv_builder_add_many(roots, *folders, as_sysroot, NULL);
    }
    const char *variable = g_getenv("CALLVIZ_DEBUG_PATH");
    g_auto(GStrv) extra = g_strsplit(variable ? variable : "", ":", -1);
    for (char **root = extra; *root; root++)
        if (**root)
            g_strv_builder_add(roots, *root);
    g_strv_builder_add(roots, "/usr/lib/debug");
    return g_strv_builder_end(roots);
}

static GPtrArray *list_places(const char *path, const char *build_id, const char *link,
                              char *const *folders)
{
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) roots = debug_roots(folders);
    for (char **root = roots; build_id && *root; root++)
        g_ptr_array_add(
            places, g_strdup_printf("%s/.build-id/%.2s/%s.debug", *root, build_id, build_id + 2));
    g_autofree char *name = g_path_get_basename(path);
    for (; folders && *folders; folders++) {
        g_ptr_array_add(places, g_build_filename(*folders, link ? link : name, NULL));
        g_ptr_array_add(places, g_strdup_printf("%s/%s.debug", *folders, name));
        g_ptr_array_add(places, g_build_filename(*folders, name, NULL));
    }
    if (!link)
        return places;
    g_autofree char *real_path = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(real_path ? real_path : path);
    g_ptr_array_add(places, g_build_filename(folder, link, NULL));
    g_ptr_array_add(places, g_build_filename(folder, ".debug", link, NULL));
    for (char **root = roots; *root; root++)
        g_ptr_array_add(places, g_build_filename(*root, folder, link, NULL));
    return places;
}

/* A debug file left from another build would give every function the wrong name. */
static bool belongs_to(const cv_elf_file *debug, const cv_elf_file *file, uint32_t checksum)
{
    if (file->build_id && debug->build_id)
        return strcmp(file->build_id, debug->build_id) == 0;
    return crc32_z(0, (const uint8_t *)debug->stored.start, debug->stored.length) == checksum;
}

cv_elf_file *cv_debug_file_open(const cv_elf_file *file, const char *path, char *const *folders)
{
    GElf_Word checksum = 0;
    const char *link = dwelf_elf_gnu_debuglink(file->elf, &checksum);
    g_autoptr(GPtrArray) places = list_places(path, file->build_id, link, folders);
    for (unsigned i = 0; i < places->len; i++) {
        if (!g_file_test(places->pdata[i], G_FILE_TEST_IS_REGULAR))
            continue;
        g_autoptr(cv_elf_file) debug = cv_elf_open(places->pdata[i], NULL);
        if (debug && (cv_elf_has_dwarf(debug) || cv_elf_section_of_type(debug, SHT_SYMTAB)) &&
            belongs_to(debug, file, checksum))
            return g_steal_pointer(&debug);
    }
    return NULL;
}
