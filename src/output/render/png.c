#include "png.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <math.h>

enum {
    COLOR_RGB = 2,
    COLOR_RGBA = 6,
    FILTER_NONE = 0, /* flat colours pack best unfiltered */
    UNIT_METRE = 1,
    CHUNK_SIZE = 1 << 16,
};

static bool is_opaque(uint32_t pixel)
{
    return pixel >> 24 == 0xFF;
}

static uint32_t pixel_at(const unsigned char *pixels, size_t index)
{
    uint32_t pixel;
    memcpy(&pixel, pixels + 4 * index, sizeof pixel);
    return pixel;
}

static void put_big_endian(unsigned char *to, uint32_t number)
{
    number = GUINT32_TO_BE(number);
    memcpy(to, &number, sizeof number);
}

/* Graphviz paints the background short of the picture's outermost pixels, so look inside them. */
static uint32_t background_of(cv_raster raster)
{
    return pixel_at(raster.pixels,
                    MIN(raster.height - 1, 2) * raster.width + MIN(raster.width - 1, 2));
}

static inline uint32_t blend(uint32_t pixel, uint32_t background)
{
    if (G_LIKELY(is_opaque(pixel)))
        return pixel;
    uint32_t clear = 255 - (pixel >> 24);
    for (int shift = 0; shift < 24; shift += 8)
        pixel += (background >> shift & 0xFF) * clear / 255 << shift;
    return pixel;
}

/* These return the row's end. This one writes a byte past it. */
static unsigned char *pack_rgb(const unsigned char *pixels, size_t width, uint32_t background,
                               unsigned char *to)
{
    for (size_t x = 0; x < width; x++, to += 3)
        put_big_endian(to, blend(pixel_at(pixels, x), background) << 8);
    return to;
}

static unsigned char *pack_rgba(const unsigned char *pixels, size_t width, unsigned char *to)
{
    for (size_t x = 0; x < width; x++) {
        uint32_t pixel = pixel_at(pixels, x), alpha = pixel >> 24;
        for (int shift = 16; shift >= 0; shift -= 8)
            *to++ =
                (unsigned char)(alpha ? ((pixel >> shift & 0xFF) * 255 + alpha / 2) / alpha : 0);
        *to++ = (unsigned char)alpha;
    }
    return to;
}

static void write_chunk(FILE *out, const char *type, const void *data, size_t size)
{
    unsigned char length[4], checksum[4];
    put_big_endian(length, (uint32_t)size);
    put_big_endian(checksum,
                   crc32_gzip_refl(crc32_gzip_refl(0, (const void *)type, 4), data, size));
    fwrite(length, 1, sizeof length, out);
    fwrite(type, 1, 4, out);
    fwrite(data, 1, size, out);
    fwrite(checksum, 1, sizeof checksum, out);
}

static void write_header(FILE *out, cv_raster raster, bool opaque)
{
    unsigned char header[13] = {[8] = 8, [9] = opaque ? COLOR_RGB : COLOR_RGBA};
    put_big_endian(header, raster.width);
    put_big_endian(header + 4, raster.height);
    unsigned char density[9] = {[8] = UNIT_METRE};
    uint32_t per_metre = (uint32_t)lround(raster.dpi / 0.0254);
    put_big_endian(density, per_metre);
    put_big_endian(density + 4, per_metre);

    fputs("\x89PNG\r\n\x1A\n", out);
    write_chunk(out, "IHDR", header, sizeof header);
    write_chunk(out, "pHYs", density, sizeof density);
}

/* Takes all of the stream's input, and writes each chunk that fills up. */
static bool compress(struct isal_zstream *stream, unsigned char *chunk, FILE *out)
{
    bool is_finished = false;
    while (stream->avail_in || (stream->end_of_stream && !is_finished)) {
        if (isal_deflate(stream) != COMP_OK)
            return false;
        is_finished = stream->internal_state.state == ZSTATE_END;
        if (stream->avail_out == 0 || is_finished) {
            write_chunk(out, "IDAT", chunk, CHUNK_SIZE - stream->avail_out);
            stream->next_out = chunk;
            stream->avail_out = CHUNK_SIZE;
        }
    }
    return true;
}

static bool write_pixels(FILE *out, cv_raster raster, uint32_t background)
{
    g_autofree struct isal_zstream *stream = g_new0(struct isal_zstream, 1);
    g_autofree unsigned char *work = g_malloc(ISAL_DEF_LVL1_DEFAULT);
    g_autofree unsigned char *chunk = g_malloc(CHUNK_SIZE);
    g_autofree unsigned char *row = g_malloc(4 * (size_t)raster.width + 1);
    isal_deflate_init(stream);
    stream->level = 1;
    stream->level_buf = work;
    stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream->gzip_flag = IGZIP_ZLIB;
    stream->next_out = chunk;
    stream->avail_out = CHUNK_SIZE;
    row[0] = FILTER_NONE;
    for (size_t y = 0; y < raster.height; y++) {
        const unsigned char *pixels = raster.pixels + 4 * y * raster.width;
        const unsigned char *end = is_opaque(background)
                                       ? pack_rgb(pixels, raster.width, background, row + 1)
                                       : pack_rgba(pixels, raster.width, row + 1);
        stream->next_in = row;
        stream->avail_in = (uint32_t)(end - row);
        stream->end_of_stream = y + 1 == raster.height;
        if (!compress(stream, chunk, out))
            return false;
    }
    return true;
}

bool cv_png_write(cv_raster raster, FILE *out)
{
    uint32_t background = background_of(raster);
    write_header(out, raster, is_opaque(background));
    bool complete = write_pixels(out, raster, background);
    write_chunk(out, "IEND", "", 0);
    return complete && !ferror(out);
}
