/* The perf.data that a run has just recorded. */
#include "perf_file.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <unistd.h>

enum {
    DATA_SECTION_AT = 40, /* in the file's header */
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_2 = 83,
};

/* A PERF_RECORD_MMAP2. Up to `thread`, a PERF_RECORD_COMM is the same. */
typedef struct {
    struct perf_event_header header;
    uint32_t process, thread;
    uint64_t start, length, offset;
    char device_and_flags[32];
    char path[sizeof "[stack]"];
} mapping_record;

/* perf keeps a process's old mappings across exec, and unwinds through a library by the lowest one
 * of its file. So where the old C library lay below the new one, every stack ends inside it. A new
 * image first maps its stack, at the top; stretched down to 0, that displaces all the old ones. */
static void forget_old_image(int descriptor, uint64_t at, mapping_record record, GHashTable *fresh)
{
    void *process = GUINT_TO_POINTER(record.process);
    if (record.header.type == PERF_RECORD_COMM && (record.header.misc & PERF_RECORD_MISC_COMM_EXEC))
        g_hash_table_add(fresh, process);
    if (record.header.type != PERF_RECORD_MMAP2 || !g_hash_table_remove(fresh, process) ||
        memcmp(record.path, "[stack]", sizeof record.path) != 0)
        return;
    uint64_t place[] = {0, record.start + record.length, 0};
    if (pwrite(descriptor, place, sizeof place, (off_t)(at + offsetof(mapping_record, start))) < 0)
        g_hash_table_remove_all(fresh);
}

static bool walk_records(int descriptor, cv_text file)
{
    uint64_t data[2]; /* offset and size */
    if (file.length < DATA_SECTION_AT + sizeof data)
        return true;
    memcpy(data, file.start + DATA_SECTION_AT, sizeof data);
    if (data[1] == 0 || data[0] > file.length || data[1] > file.length - data[0])
        return true;
    g_autoptr(GHashTable) fresh = g_hash_table_new(NULL, NULL);
    bool has_samples = false;
    for (uint64_t at = data[0], end = at + data[1]; at + sizeof(struct perf_event_header) <= end;) {
        mapping_record record = {0};
        memcpy(&record, file.start + at, MIN(sizeof record, end - at));
        if (record.header.size == 0)
            return true;
        has_samples |= record.header.type == PERF_RECORD_SAMPLE ||
                       record.header.type == RECORD_COMPRESSED ||
                       record.header.type == RECORD_COMPRESSED_2;
        forget_old_image(descriptor, at, record, fresh);
        at += record.header.size;
    }
    return has_samples;
}

bool cv_perf_file_prepare(const char *path)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return true;
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(descriptor, false, NULL);
    bool is_worth_reading =
        !file || walk_records(descriptor, (cv_text){g_mapped_file_get_contents(file),
                                                    g_mapped_file_get_length(file)});
    close(descriptor);
    return is_worth_reading;
}
