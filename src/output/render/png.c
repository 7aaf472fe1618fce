#include "png.h"

#include <libdeflate.h>
#include <math.h>

enum {
    COLOR_RGB = 2,
    COLOR_RGBA = 6,
    FILTER_NONE = 0, /* flat colours pack best unfiltered */
    UNIT_METRE = 1,
    FASTEST_LEVEL = 1,
};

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

static uint32_t blend(uint32_t pixel, uint32_t background)
{
    uint32_t clear = 255 - (pixel >> 24);
    for (int shift = 0; shift < 24 && clear > 0; shift += 8)
        pixel += (background >> shift & 0xFF) * clear / 255 << shift;
    return pixel;
}

/* In place: rows shrink, so writing never overtakes reading. Returns the new size. */
static size_t pack_rgb(cv_raster raster, uint32_t background)
{
    unsigned char *to = raster.pixels;
    for (size_t y = 0; y < raster.height; y++) {
        const unsigned char *row = raster.pixels + 4 * y * raster.width;
        put_big_endian(to, FILTER_NONE << 24 | (blend(pixel_at(row, 0), background) & 0xFFFFFF));
        to += 4;
        for (size_t x = 1; x < raster.width; x++, to += 3)
            put_big_endian(to, blend(pixel_at(row, x), background) << 8);
    }
    return (size_t)(to - raster.pixels);
}

static size_t pack_rgba(cv_raster raster, unsigned char *rows)
{
    unsigned char *to = rows;
    for (size_t y = 0; y < raster.height; y++) {
        *to++ = FILTER_NONE;
        for (size_t x = 0; x < raster.width; x++) {
            uint32_t pixel = pixel_at(raster.pixels, y * raster.width + x), alpha = pixel >> 24;
            for (int shift = 16; shift >= 0; shift -= 8)
                *to++ = (unsigned char)(alpha ? ((pixel >> shift & 0xFF) * 255 + alpha / 2) / alpha
                                              : 0);
            *to++ = (unsigned char)alpha;
        }
    }
    return (size_t)(to - rows);
}

static void write_chunk(FILE *out, const char *type, const void *data, size_t size)
{
    unsigned char length[4], checksum[4];
    put_big_endian(length, (uint32_t)size);
    put_big_endian(checksum, libdeflate_crc32(libdeflate_crc32(0, type, 4), data, size));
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

static bool write_rows(FILE *out, const unsigned char *rows, size_t size)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(FASTEST_LEVEL);
    if (!compressor)
        return false;
    size_t room = libdeflate_zlib_compress_bound(compressor, size);
    g_autofree void *packed = g_malloc(room);
    write_chunk(out, "IDAT", packed,
                libdeflate_zlib_compress(compressor, rows, size, packed, room));
    libdeflate_free_compressor(compressor);
    return true;
}

bool cv_png_write(cv_raster raster, FILE *out)
{
    uint32_t background = background_of(raster);
    bool opaque = background >> 24 == 0xFF;
    write_header(out, raster, opaque);
    g_autofree unsigned char *copy =
        opaque ? NULL : g_malloc_n(raster.height, 4 * (size_t)raster.width + 1);
    size_t size = opaque ? pack_rgb(raster, background) : pack_rgba(raster, copy);
    if (!write_rows(out, opaque ? raster.pixels : copy, size))
        return false;
    write_chunk(out, "IEND", "", 0);
    return !ferror(out);
}
