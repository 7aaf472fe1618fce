#include "readers/sleepy/archive.h"

#include <unzip.h>

typedef struct {
    cv_text bytes;
    size_t position;
} memory_file;

static const char damaged[] = "the zip archive is damaged; copy it again as binary data";

static void *memory_open(void *file, const void *path G_GNUC_UNUSED, int mode G_GNUC_UNUSED)
{
    return file;
}

static uLong memory_read(void *context G_GNUC_UNUSED, void *stream, void *buffer, uLong size)
{
    memory_file *file = stream;
    size_t count = MIN(size, file->bytes.length - file->position);
    if (count)
        memcpy(buffer, file->bytes.start + file->position, count);
    file->position += count;
    return count;
}

static ZPOS64_T memory_tell(void *context G_GNUC_UNUSED, void *stream)
{
    return ((memory_file *)stream)->position;
}

static long memory_seek(void *context G_GNUC_UNUSED, void *stream, ZPOS64_T offset, int origin)
{
    memory_file *file = stream;
    size_t base = origin == ZLIB_FILEFUNC_SEEK_CUR   ? file->position
                  : origin == ZLIB_FILEFUNC_SEEK_END ? file->bytes.length
                                                     : 0;
    if (offset > file->bytes.length - base)
        return -1;
    file->position = base + (size_t)offset;
    return 0;
}

static int memory_succeed(void *context G_GNUC_UNUSED, void *stream G_GNUC_UNUSED)
{
    return 0;
}

/* minizip never gives more than the declared size, so checking that is enough against bombs. */
static const char *unpack_member(unzFile zip, const unz_file_info64 *member, uint64_t *room,
                                 GString *content)
{
    if (member->uncompressed_size > *room)
        return "the archive unpacks to more than the limit of 1 GiB; record a shorter profile";
    *room -= member->uncompressed_size;
    bool encrypted = member->flag & 1;
    if (encrypted || (member->compression_method != 0 && member->compression_method != Z_DEFLATED))
        return "the archive is encrypted, or not packed with deflate; use the file as Very Sleepy "
               "saved it";
    if (unzOpenCurrentFile(zip) != UNZ_OK)
        return damaged;
    char buffer[1 << 16];
    int count;
    while ((count = unzReadCurrentFile(zip, buffer, sizeof buffer)) > 0)
        g_string_append_len(content, buffer, count);
    bool sound = unzCloseCurrentFile(zip) == UNZ_OK;
    return sound && count == 0 && content->len == member->uncompressed_size ? NULL : damaged;
}

static const char *unpack_members(unzFile zip, const char *const *names, GString **contents,
                                  size_t count)
{
    uint64_t room = CV_MAX_UNPACKED;
    int status = unzGoToFirstFile(zip);
    for (; status == UNZ_OK; status = unzGoToNextFile(zip)) {
        unz_file_info64 member;
        char path[1024] = {0};
        if (unzGetCurrentFileInfo64(zip, &member, path, sizeof path - 1, NULL, 0, NULL, 0) !=
            UNZ_OK)
            return damaged;
        const char *slash = strrchr(g_strdelimit(path, "\\", '/'), '/');
        for (size_t i = 0; i < count; i++) {
            if (g_ascii_strcasecmp(slash ? slash + 1 : path, names[i]) != 0)
                continue;
            if (contents[i])
                return "the archive holds more than one capture; give each as an input of its own";
            contents[i] = g_string_new(NULL);
            const char *fault = unpack_member(zip, &member, &room, contents[i]);
            if (fault)
                return fault;
        }
    }
    return status == UNZ_END_OF_LIST_OF_FILE ? NULL : damaged;
}

const char *cv_archive_unpack(cv_text archive, const char *const *names, GString **contents,
                              size_t count)
{
    memory_file file = {archive, 0};
    zlib_filefunc64_def access = {.zopen64_file = memory_open,
                                  .zread_file = memory_read,
                                  .ztell64_file = memory_tell,
                                  .zseek64_file = memory_seek,
                                  .zclose_file = memory_succeed,
                                  .zerror_file = memory_succeed,
                                  .opaque = &file};
    unzFile zip = unzOpen2_64("", &access);
    if (!zip)
        return "this is no zip archive, or it was cut short before its directory; copy it again as "
               "binary data";
    const char *fault = unpack_members(zip, names, contents, count);
    unzClose(zip);
    return fault;
}
