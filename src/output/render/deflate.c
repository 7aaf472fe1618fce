#include "deflate.h"

#include <libdeflate.h>
#include <zlib.h>

enum {
    FASTEST_LEVEL = 1,
    BLOCK_HEADER_BITS = 3,
    /* What inflate reports in `data_type`. */
    UNUSED_BITS = 7,
    IN_LAST_BLOCK = 64,
    AT_END_OF_BLOCK = 128,
};

static const unsigned char empty_block_length[] = {0, 0, 0xFF, 0xFF};

/* Blocks start and end on any bit, so only unpacking finds the last one. */
static bool find_last_block(unsigned char *stream, size_t size, size_t *first_bit, size_t *end_bit)
{
    z_stream reader = {.next_in = stream, .avail_in = (uInt)size};
    if (inflateInit2(&reader, -MAX_WBITS) != Z_OK)
        return false;
    unsigned char discarded[1 << 17];
    bool found = false;
    *first_bit = *end_bit = 0;
    while (!found) {
        reader.next_out = discarded;
        reader.avail_out = sizeof discarded;
        if (inflate(&reader, Z_BLOCK) != Z_OK)
            break;
        if (reader.data_type & AT_END_OF_BLOCK) {
            *first_bit = *end_bit;
            *end_bit = 8 * reader.total_in - (size_t)(reader.data_type & UNUSED_BITS);
            found = reader.data_type & IN_LAST_BLOCK;
        }
    }
    inflateEnd(&reader);
    return found;
}

/* libdeflate only writes whole streams. This takes the mark off the last block, and adds an empty
 * stored block, which ends on a whole byte. Returns the new size, or 0. */
static size_t leave_open(unsigned char *stream, size_t size)
{
    size_t first_bit, end_bit;
    if (!find_last_block(stream, size, &first_bit, &end_bit))
        return 0;
    stream[first_bit / 8] &= (unsigned char)~(1U << first_bit % 8);
    stream[size] = 0;
    stream[end_bit / 8] &= (unsigned char)((1U << end_bit % 8) - 1);
    size = (end_bit + BLOCK_HEADER_BITS + 7) / 8;
    memcpy(stream + size, empty_block_length, sizeof empty_block_length);
    return size + sizeof empty_block_length;
}

GBytes *cv_deflate_piece(const unsigned char *bytes, size_t size, bool last)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(FASTEST_LEVEL);
    if (!compressor)
        return NULL;
    size_t room = libdeflate_deflate_compress_bound(compressor, size);
    g_autofree unsigned char *stream = g_malloc(room + 1 + sizeof empty_block_length);
    size_t length = libdeflate_deflate_compress(compressor, bytes, size, stream, room);
    libdeflate_free_compressor(compressor);
    if (!last)
        length = leave_open(stream, length);
    return length > 0 ? g_bytes_new_take(g_steal_pointer(&stream), length) : NULL;
}
