/* Inlined from a header, two levels deep. */
static inline __attribute__((always_inline)) unsigned rotate(unsigned x, int by)
{
    return x << by | x >> (32 - by);
}

static inline __attribute__((always_inline)) unsigned mix(unsigned x)
{
    x = rotate(x, 5) * 2654435761u;
    return x ^ rotate(x, 13) / 7;
}
