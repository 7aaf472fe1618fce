#include "input/source.h"

#include <errno.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

enum { DECODER_BUFFER = 128 << 10 };

struct cv_source {
    size_t (*read)(cv_source *source, char *buffer, size_t size, GError **error);
    int descriptor;
    cv_source *inner;
    char *storage;
    cv_text pending; /* bytes not yet handed on or decoded */
    bool cut;
    z_stream *zlib;
    bool between_members;
    uint64_t packed, unpacked;
    GIConv converter;
};

size_t cv_source_read(cv_source *source, char *buffer, size_t size, GError **error)
{
    return source->read(source, buffer, size, error);
}

bool cv_source_was_cut(const cv_source *source)
{
    while (!source->cut && source->inner)
        source = source->inner;
    return source->cut;
}

void cv_source_destroy(cv_source *source)
{
    while (source) {
        cv_source *inner = source->inner;
        if (source->zlib)
            inflateEnd(source->zlib);
        if (source->converter)
            g_iconv_close(source->converter);
        g_free(source->zlib);
        g_free(source->storage);
        g_free(source);
        source = inner;
    }
}

static size_t read_descriptor(cv_source *source, char *buffer, size_t size, GError **error)
{
    ssize_t count = TEMP_FAILURE_RETRY(read(source->descriptor, buffer, size));
    if (count >= 0)
        return (size_t)count;
    g_set_error(error, CV_ERROR, CV_ERROR_FAILED, "cannot read it: %s", g_strerror(errno));
    return 0;
}

cv_source *cv_source_from_descriptor(int descriptor)
{
    cv_source source = {.read = read_descriptor, .descriptor = descriptor};
    return g_memdup2(&source, sizeof source);
}

static size_t read_memory(cv_source *source, char *buffer, size_t size,
                          G_GNUC_UNUSED GError **error)
{
    size_t count = MIN(size, source->pending.length);
    if (count) {
        memcpy(buffer, source->pending.start, count);
        source->pending = (cv_text){source->pending.start + count, source->pending.length - count};
    }
    return count;
}

cv_source *cv_source_from_memory(cv_text bytes)
{
    cv_source source = {.read = read_memory, .pending = bytes};
    return g_memdup2(&source, sizeof source);
}

static cv_source *create_decoder(cv_source *inner, cv_text head)
{
    cv_source *source = g_new0(cv_source, 1);
    source->inner = inner;
    source->storage = g_malloc(head.length + DECODER_BUFFER);
    source->pending = (cv_text){memcpy(source->storage, head.start, head.length), head.length};
    return source;
}

/* Keeps the few bytes still pending, and reads more after them. */
static bool refill(cv_source *source, GError **error)
{
    size_t kept = source->pending.length;
    memmove(source->storage, source->pending.start, kept);
    size_t count =
        cv_source_read(source->inner, source->storage + kept, DECODER_BUFFER - kept, error);
    source->pending = (cv_text){source->storage, kept + count};
    return count > 0;
}

static size_t read_gzip(cv_source *source, char *buffer, size_t size, GError **error)
{
    z_stream *zlib = source->zlib;
    zlib->next_out = (Bytef *)buffer;
    uInt room = zlib->avail_out = (uInt)MIN(size, DECODER_BUFFER);
    while (zlib->avail_out == room) {
        bool at_end = !source->pending.length && !refill(source, error);
        if (source->between_members) {
            if (at_end)
                return 0;
            /* Tape and block devices pad a member with zeros. */
            if (source->pending.start[0] == 0) {
                source->pending = (cv_text){source->pending.start + 1, source->pending.length - 1};
                continue;
            }
            inflateReset(zlib);
        }
        zlib->next_in = (const Bytef *)source->pending.start;
        zlib->avail_in = (uInt)source->pending.length;
        int result = inflate(zlib, Z_NO_FLUSH);
        source->packed += source->pending.length - zlib->avail_in;
        source->pending = (cv_text){(const char *)zlib->next_in, zlib->avail_in};
        source->between_members = result == Z_STREAM_END;
        if (result == Z_BUF_ERROR && at_end) {
            source->cut = true;
            return 0;
        }
        if (result != Z_OK && result != Z_STREAM_END) {
            g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                        "the gzip data is damaged (%s); copy or make the file again",
                        zlib->msg ? zlib->msg : "no cause given");
            return 0;
        }
    }
    /* This read is not counted yet, so that a format held whole meets its own limit first. */
    if (source->unpacked > CV_MAX_UNPACKED &&
        source->unpacked / CV_MAX_PACKING_RATIO > source->packed) {
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "it unpacks to over 1 GiB and over 1,000 times its size, which is the limit; "
                    "if it is a real profile, pipe it through zcat");
        return 0;
    }
    source->unpacked += room - zlib->avail_out;
    return room - zlib->avail_out;
}

cv_source *cv_source_gunzip(cv_source *inner, cv_text head)
{
    cv_source *source = create_decoder(inner, head);
    source->read = read_gzip;
    source->zlib = g_new0(z_stream, 1);
    inflateInit2(source->zlib, MAX_WBITS + 16);
    return source;
}

static size_t read_utf16(cv_source *source, char *buffer, size_t size, GError **error)
{
    char *out = buffer;
    for (;;) {
        char *in = (char *)source->pending.start;
        gsize result = g_iconv(source->converter, &in, &source->pending.length, &out, &size);
        source->pending.start = in;
        if (out > buffer)
            return (size_t)(out - buffer);
        if (result == (gsize)-1 && errno == EILSEQ) {
            g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                        "it starts as UTF-16 but does not go on so; save it again as UTF-8");
            return 0;
        }
        if (!refill(source, error)) {
            source->cut = source->pending.length > 0;
            return 0;
        }
    }
}

cv_source *cv_source_from_utf16(cv_source *inner, cv_text head, const char *encoding)
{
    cv_source *source = create_decoder(inner, head);
    source->read = read_utf16;
    source->converter = g_iconv_open("UTF-8", encoding);
    return source;
}
