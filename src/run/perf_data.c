/* Reading perf.data. Its samples are perf's own affair, so perf unwinds them into text. */
#include "callviz/run.h"
#include "perf_script.h"

#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The layout is in the kernel's tools/perf/Documentation/perf.data-file-format.txt. */
typedef struct {
    uint64_t offset, size;
} section;

typedef struct {
    char magic[8];
    uint64_t size, attribute_size;
    section attributes, data, event_types;
    uint64_t features[4];
} file_header;

typedef struct {
    uint32_t type;
    uint16_t misc, size;
    int32_t process;
    uint8_t id[20], id_size, padding[3];
} build_id_record;

enum { FEATURE_BUILD_ID = 2, MISC_HAS_ID_SIZE = 1 << 15 };

/* With --threads, the header is in a file called data. */
static char *header_path(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR) ? g_build_filename(path, "data", NULL)
                                                 : g_strdup(path);
}

static GMappedFile *map_header(const char *path)
{
    g_autofree char *name = header_path(path);
    g_autoptr(GMappedFile) file =
        g_file_test(name, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(name, false, NULL) : NULL;
    bool is_perf = file && g_mapped_file_get_length(file) >= 8 &&
                   memcmp(g_mapped_file_get_contents(file), "PERFILE2", 8) == 0;
    return is_perf ? g_steal_pointer(&file) : NULL;
}

bool cv_is_perf_data(const char *path)
{
    g_autoptr(GMappedFile) file = map_header(path);
    return file != NULL;
}

static bool copy_from(cv_text bytes, uint64_t offset, void *to, size_t size)
{
    if (offset > bytes.length || size > bytes.length - offset)
        return false;
    memcpy(to, bytes.start + offset, size);
    return true;
}

/* Each feature that is present has a section, listed in order after the data. */
static bool find_build_ids(cv_text bytes, section *found)
{
    file_header header;
    if (!copy_from(bytes, 0, &header, sizeof header) || header.size < sizeof header ||
        !(header.features[0] >> FEATURE_BUILD_ID & 1))
        return false;
    uint64_t before = (header.features[0] & 1) + (header.features[0] >> 1 & 1);
    return copy_from(bytes, header.data.offset + header.data.size + before * sizeof *found, found,
                     sizeof *found) &&
           found->offset <= bytes.length && found->size <= bytes.length - found->offset;
}

/* `perf buildid-list` would make up ids from today's files, for a recording that has none. */
static void read_build_ids(const char *path, GHashTable *build_ids)
{
    g_autoptr(GMappedFile) file = map_header(path);
    cv_text bytes =
        file ? (cv_text){g_mapped_file_get_contents(file), g_mapped_file_get_length(file)}
             : CV_NO_TEXT;
    section found;
    if (!find_build_ids(bytes, &found))
        return;
    bytes = (cv_text){bytes.start + found.offset, found.size};
    for (build_id_record record; copy_from(bytes, 0, &record, sizeof record) &&
                                 record.size > sizeof record && record.size <= bytes.length;
         bytes = cv_text_after(bytes, record.size)) {
        size_t size = record.misc & MISC_HAS_ID_SIZE ? MIN(record.id_size, sizeof record.id)
                                                     : sizeof record.id;
        GString *digits = g_string_new(NULL);
        for (size_t i = 0; i < size; i++)
            g_string_append_printf(digits, "%02x", record.id[i]);
        g_hash_table_insert(build_ids,
                            g_strndup(bytes.start + sizeof record, record.size - sizeof record),
                            g_string_free(digits, false));
    }
}

static cv_profile *read_with(const char *path, const char *const *perf_options,
                             const cv_read_options *options, GError **error)
{
    cv_perf_script *script = cv_perf_script_start(path, perf_options, error);
    if (!script)
        return NULL;
    g_autoptr(cv_input) input = cv_input_from_descriptor(path, cv_perf_script_output(script));
    g_autoptr(GError) reading_failure = NULL;
    cv_marks *none;
    g_autoptr(cv_profile) profile =
        cv_read_profile(cv_reader_named("perf"), input, options, &none, &reading_failure);
    /* If we stopped before its end, perf failed because of us. */
    bool is_drained = cv_input_window(input, 1).length == 0;
    double lost;
    if (!cv_perf_script_finish(script, &lost, is_drained ? error : NULL) && is_drained)
        return NULL;
    if (profile)
        cv_perf_warn_lost(profile, lost);
    else
        g_propagate_error(error, g_steal_pointer(&reading_failure));
    return g_steal_pointer(&profile);
}

/* Adds all that it makes to `made`, each folder before its contents. */
static void link_into(const char *root, const char *recorded, const char *target, GPtrArray *made)
{
    g_autofree char *clean = g_canonicalize_filename(recorded, "/");
    g_autofree char *absolute = g_canonicalize_filename(target, NULL);
    g_autofree char *link = g_strconcat(root, clean, NULL);
    for (char *slash = link + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(link, 0700) == 0)
            g_ptr_array_add(made, g_strdup(link));
        else if (g_file_test(link, G_FILE_TEST_IS_SYMLINK))
            return;
    }
    if (symlink(absolute, link) == 0)
        g_ptr_array_add(made, g_steal_pointer(&link));
}

/* Under --symfs perf looks for the kernel's names only where it is told to. */
static char *find_kernel_names(const cv_perf_recording *recording)
{
    const char *id = g_hash_table_lookup(recording->build_ids, "[kernel.kallsyms]");
    g_autofree char *cached =
        id && strlen(id) > 2
            ? g_strdup_printf("%s/.debug/.build-id/%.2s/%s/kallsyms", g_get_home_dir(), id, id + 2)
            : NULL;
    return cached && g_file_test(cached, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&cached)
                                                                 : g_strdup("/proc/kallsyms");
}

/* perf needs each file to unwind through it, so it gets a tree of links to where they are now. */
static cv_profile *read_with_files(const char *path, const cv_read_options *options, GError **error)
{
    char *root = g_dir_make_tmp("callviz-XXXXXX", error);
    if (!root)
        return NULL;
    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(made, root);
    g_autofree char *cache = g_build_filename(g_get_home_dir(), ".debug", NULL);
    link_into(root, "/.debug", cache, made);
    GHashTableIter files;
    g_hash_table_iter_init(&files, options->recording->files);
    for (void *recorded, *found; g_hash_table_iter_next(&files, &recorded, &found);)
        link_into(root, recorded, found, made);
    g_autofree char *kernel = find_kernel_names(options->recording);
    const char *perf_options[] = {
        "--symfs", root, options->recording->names_kernel ? "--kallsyms" : NULL, kernel, NULL};
    cv_profile *profile = read_with(path, perf_options, options, error);
    for (unsigned i = made->len; i-- > 0;)
        g_remove(made->pdata[i]);
    return profile;
}

cv_profile *cv_read_perf_data(const char *path, const cv_read_options *given, GError **error)
{
    g_autoptr(GHashTable) build_ids =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    read_build_ids(path, build_ids);
    cv_perf_recording recording = {.build_ids = build_ids, .files = files};
    g_autofree char *header = header_path(path);
    struct stat status;
    if (stat(header, &status) == 0)
        recording.written =
            (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
    cv_read_options options = *given;
    options.recording = &recording;
    cv_profile *profile = read_with(path, (const char *[]){NULL}, &options, error);
    if (!profile || !recording.needs_files)
        return profile;
    cv_profile_destroy(profile);
    return read_with_files(path, &options, error);
}
