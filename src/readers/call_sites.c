#include "readers/call_sites.h"
#include "base/bytes.h"

#include <elf.h>

enum { LONGEST_CALL = 7 };

/* The last few bytes before `address`. */
typedef struct {
    const uint8_t *end;
    unsigned length;
    uint64_t address;
    bool big_endian;
} code;

static const cv_call_site no_call = {CV_CALL_NONE, 0}, by_pointer = {CV_CALL_INDIRECT, 0};

/* The `size` bytes that start `back` bytes before the end; 0, which is no call, if out of reach. */
static uint32_t bits(const code *c, unsigned back, unsigned size)
{
    if (back > c->length)
        return 0;
    return size == 1 ? *(c->end - back)
                     : (uint32_t)cv_number_at(c->end - back, size, c->big_endian);
}

/* The signed value of the low `width` bits, for adding to an address. */
static uint64_t extend(uint64_t value, unsigned width)
{
    uint64_t sign = (uint64_t)1 << (width - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

static cv_call_site direct(uint64_t target)
{
    return (cv_call_site){CV_CALL_DIRECT, target};
}

/* The length of `call *operand` without prefixes, from its ModRM and SIB bytes. */
static unsigned x86_indirect_length(uint32_t modrm, uint32_t sib)
{
    uint32_t mode = modrm >> 6, base = modrm & 7;
    if (mode == 3)
        return 2;
    bool indexed = base == 4;
    bool absolute = mode == 0 && (indexed ? sib & 7 : base) == 5;
    return 2U + indexed + (mode == 2 || absolute ? 4U : mode);
}

static cv_call_site decode_x86(const code *c, bool long_mode)
{
    uint64_t distance = extend(bits(c, 4, 4), 32);
    if (bits(c, 5, 1) == 0xe8)
        return direct(c->address + distance);
    for (unsigned length = LONGEST_CALL; length >= 2; length--) {
        uint32_t modrm = bits(c, length - 1, 1), sib = length > 2 ? bits(c, length - 2, 1) : 0;
        if (bits(c, length, 1) != 0xff || (modrm & 0x38) != 0x10 ||
            x86_indirect_length(modrm, sib) != length)
            continue;
        uint64_t base = long_mode && modrm == 0x15 ? c->address : 0;
        return (cv_call_site){CV_CALL_INDIRECT, length == 6 ? base + distance : 0};
    }
    return no_call;
}

static cv_call_site decode_aarch64(const code *c)
{
    uint32_t word = bits(c, 4, 4);
    if (word >> 26 == 0x25) /* bl */
        return direct(c->address - 4 + 4 * extend(word, 26));
    return (word & 0xfefff000) == 0xd63f0000 ? by_pointer : no_call; /* blr, blraa */
}

static cv_call_site decode_thumb(const code *c)
{
    uint32_t first = bits(c, 4, 2), second = bits(c, 2, 2);
    if (first >> 11 != 0x1e || second >> 14 != 3)
        return (second & 0xff87) == 0x4780 ? by_pointer : no_call; /* blx to a register */
    uint32_t sign = first >> 10 & 1;
    uint32_t high = (second >> 12 & 2) | (second >> 11 & 1);
    uint32_t halfwords =
        sign << 23 | (sign ? high : high ^ 3) << 21 | (first & 0x3ff) << 11 | (second & 0x7ff);
    uint64_t base = second & 0x1000 ? c->address : c->address & ~(uint64_t)3; /* bl, or blx */
    return direct(base + 2 * extend(halfwords, 24));
}

static cv_call_site decode_arm(const code *c)
{
    cv_call_site thumb = decode_thumb(c);
    if (thumb.kind != CV_CALL_NONE || c->address % 4)
        return thumb;
    uint32_t word = bits(c, 4, 4);
    uint64_t target = c->address + 4 + 4 * extend(word, 24);
    if (word >> 25 == 0x7d) /* blx */
        return direct(target + (word >> 23 & 2));
    if ((word >> 24 & 0xf) == 0xb) /* bl */
        return direct(target);
    return (word & 0x0ffffff0) == 0x012fff30 ? by_pointer : no_call; /* blx to a register */
}

static cv_call_site decode_powerpc(const code *c)
{
    uint32_t word = bits(c, 4, 4);
    if ((word & 0xfc000003) == 0x48000001) /* bl */
        return direct(c->address - 4 + extend(word - 1, 26));
    return word == 0x4e800421 || word == 0x4e800021 ? by_pointer : no_call; /* bctrl, blrl */
}

static cv_call_site decode_s390(const code *c)
{
    if (bits(c, 6, 2) == 0xc0e5) /* brasl %r14 */
        return direct(c->address - 6 + 2 * extend(bits(c, 4, 4), 32));
    return (bits(c, 2, 2) & 0xfff0) == 0x0de0 ? by_pointer : no_call; /* basr %r14 */
}

cv_call_site cv_call_site_before(const cv_symbols *symbols, const cv_symbol *function,
                                 uint64_t return_address)
{
    const cv_executable *executable = cv_symbols_executable(symbols);
    unsigned length = (unsigned)MIN(return_address - function->start, LONGEST_CALL);
    const uint8_t *bytes = cv_symbols_code(symbols, return_address - length, length);
    if (!bytes)
        return (cv_call_site){CV_CALL_UNREADABLE, 0};
    code c = {bytes + length, length, return_address, false};
    switch (executable->machine) {
    case EM_386:
    case EM_X86_64:
        return decode_x86(&c, executable->machine == EM_X86_64);
    case EM_ARM:
        return executable->big_endian ? (cv_call_site){CV_CALL_UNREADABLE, 0} : decode_arm(&c);
    case EM_AARCH64:
        return return_address % 4 ? no_call : decode_aarch64(&c);
    case EM_PPC:
    case EM_PPC64:
        c.big_endian = executable->big_endian;
        return return_address % 4 ? no_call : decode_powerpc(&c);
    case EM_S390:
        c.big_endian = true;
        return decode_s390(&c);
    default:
        return (cv_call_site){CV_CALL_UNREADABLE, 0};
    }
}
