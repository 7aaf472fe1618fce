/* Most of a large report is arc rows, in GNU gprof's fixed columns of eight bytes. Each is read
 * here as one word, since a loop over digits is mispredicted at nearly every number. */
#include "readers/gprof/rows.h"

/*                  0.05    0.00       3/7           name [12] */
enum { SELF = 12, CHILDREN = 20, CALLS = 28, SLASH = 36, ALL_CALLS = 37, NAME = 49, WORD = 8 };

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))
#define SPACES EACH_BYTE(' ')

/* The first byte is the lowest. */
static uint64_t load(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return GUINT64_FROM_LE(word);
}

/* Sets the top bit of each byte that is no digit. */
static uint64_t mark_others(uint64_t word)
{
    word ^= EACH_BYTE('0');
    return (word | (word + EACH_BYTE(0x80 - 10))) & EACH_BYTE(0x80);
}

/* Of eight digits, where a space or a NUL is a zero. */
static uint64_t value_of(uint64_t word)
{
    word &= EACH_BYTE(0x0F);
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    return (word * 10000 + (word >> 32)) & 0xFFFFFFFF;
}

/* The bits that the digits at the start or the end take, up to seven digits. */
static int leading_bits(uint64_t word)
{
    return __builtin_ctzll(mark_others(word) | UINT64_C(1) << 63) & ~7;
}

static int trailing_bits(uint64_t word)
{
    return __builtin_clzll(mark_others(word) | 0x80);
}

/* "    0.05". */
static bool is_small_cost(uint64_t word)
{
    return (word & load("\xFF\xFF\xFF\xFF\0\xFF\0\0")) == load("    \0.\0\0") &&
           !(mark_others(word) & load("\0\0\0\0\xFF\0\xFF\xFF"));
}

bool cv_gprof_parse_fixed_row(cv_text line, cv_gprof_row *row)
{
    const char *c = line.start, *close = c + line.length - 1;
    if (line.length < NAME + strlen("f [1]") || c[SLASH] != '/' || *close != ']' ||
        load(c) != SPACES || load(c + SELF - WORD) != SPACES ||
        memcmp(c + NAME - 4, "    ", 4) != 0 || !is_small_cost(load(c + SELF)) ||
        !is_small_cost(load(c + CHILDREN)))
        return false;
    uint64_t calls = load(c + CALLS), all_calls = load(c + ALL_CALLS), index = load(close - WORD);
    int calls_bits = trailing_bits(calls), all_bits = leading_bits(all_calls);
    int index_bits = trailing_bits(index);
    const char *name = c + NAME, *open = close - index_bits / 8 - 1;
    if (!calls_bits || (calls ^ SPACES) << calls_bits || !all_bits ||
        (all_calls ^ SPACES) >> all_bits || !index_bits || *open != '[' || open[-1] != ' ')
        return false;
    /* A name that needs a closer look, as for a cycle's mark, is left to the general parser. */
    if (open - 1 <= name || (unsigned char)*name <= '9' || (unsigned char)open[-2] <= ' ' ||
        open[-2] == '>')
        return false;
    const char *self = c + SELF + 4;
    row->shape = CV_GPROF_ARC;
    row->self = (double)((self[0] - '0') * 100 + (self[2] - '0') * 10 + (self[3] - '0')) / 100;
    row->calls = value_of(calls);
    row->all_calls = value_of(all_calls << (64 - all_bits));
    row->label = cv_text_between(name, open - 1);
    row->index = (cv_id)value_of(index & UINT64_MAX << (64 - index_bits));
    row->suppressed = row->in_cycle = row->whole_cycle = false;
    return true;
}
