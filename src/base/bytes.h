/* Numbers in binary formats. */
#ifndef CALLVIZ_BASE_BYTES_H
#define CALLVIZ_BASE_BYTES_H

#include "callviz/base.h"

/* An unsigned number of 2, 4 or 8 bytes. */
static inline uint64_t cv_number_at(const uint8_t *bytes, unsigned size, bool big_endian)
{
    if (size == 2)
        return (uint64_t)bytes[!big_endian] << 8 | bytes[big_endian];
    if (size == 4) {
        uint32_t word;
        memcpy(&word, bytes, sizeof word);
        return big_endian ? GUINT32_FROM_BE(word) : GUINT32_FROM_LE(word);
    }
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return big_endian ? GUINT64_FROM_BE(word) : GUINT64_FROM_LE(word);
}

#endif
