#include "png.h"
#include "deflate.h"

#include <libdeflate.h>
#include <math.h>
#include <zlib.h>

enum {
    COLOR_RGB = 2,
    COLOR_RGBA = 6,
    FILTER_NONE = 0, /* flat colours pack best unfiltered */
    UNIT_METRE = 1,
};

/* Rows that one thread encodes. */
typedef struct {
    cv_raster raster;
    uint32_t background;
    bool last;
    size_t size; /* of its rows before packing */
    uint32_t adler;
    GBytes *packed;
} strip;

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

static void *encode_strip(void *data)
{
    strip *part = data;
    cv_raster raster = part->raster;
    g_autofree unsigned char *copy = is_opaque(part->background)
                                         ? NULL
                                         : g_malloc_n(raster.height, 4 * (size_t)raster.width + 1);
    part->size = copy ? pack_rgba(raster, copy) : pack_rgb(raster, part->background);
    const unsigned char *rows = copy ? copy : raster.pixels;
    part->adler = libdeflate_adler32(1, rows, part->size);
    part->packed = cv_deflate_piece(rows, part->size, part->last);
    return NULL;
}

/* Packing is the slowest step of a whole run, so two threads share it. The upper strip is the
 * smaller, as it costs half as much again to leave a stream open. */
static void encode_strips(cv_raster raster, uint32_t background, strip *upper, strip *lower)
{
    *upper = *lower = (strip){.raster = raster, .background = background};
    upper->raster.height = raster.height * 2 / 5;
    lower->raster.height -= upper->raster.height;
    lower->raster.pixels += 4 * (size_t)upper->raster.height * raster.width;
    lower->last = true;
    GThread *thread = g_thread_try_new("png", encode_strip, upper, NULL);
    encode_strip(lower);
    if (thread)
        g_thread_join(thread);
    else
        encode_strip(upper);
}

/* The IDAT chunks together hold one zlib stream: a header, the strips and a checksum. */
static bool write_pixels(FILE *out, cv_raster raster, uint32_t background)
{
    strip strips[2];
    encode_strips(raster, background, &strips[0], &strips[1]);
    bool complete = true;
    uLong adler = 1;
    write_chunk(out, "IDAT", "\x78\x01", 2);
    for (size_t i = 0; i < G_N_ELEMENTS(strips); i++) {
        g_autoptr(GBytes) packed = strips[i].packed;
        complete = complete && packed;
        if (packed)
            write_chunk(out, "IDAT", g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
        adler = adler32_combine(adler, strips[i].adler, (z_off_t)strips[i].size);
    }
    unsigned char checksum[4];
    put_big_endian(checksum, (uint32_t)adler);
    write_chunk(out, "IDAT", checksum, sizeof checksum);
    return complete;
}

bool cv_png_write(cv_raster raster, FILE *out)
{
    uint32_t background = background_of(raster);
    write_header(out, raster, is_opaque(background));
    bool complete = write_pixels(out, raster, background);
    write_chunk(out, "IEND", "", 0);
    return complete && !ferror(out);
}
