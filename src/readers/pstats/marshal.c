#include "readers/pstats/marshal.h"

#include "callviz/input.h"

enum {
    REFERABLE = 0x80, /* a flag on the type byte */
    LONG_DIGIT_BITS = 15,
};

void cv_marshal_init(cv_marshal *marshal, cv_text bytes)
{
    *marshal = (cv_marshal){.bytes = bytes,
                            .objects = g_array_new(false, false, sizeof(uint32_t)),
                            .strings = g_array_new(false, false, sizeof(uint32_t))};
}

void cv_marshal_finish(cv_marshal *marshal)
{
    g_array_unref(marshal->objects);
    g_array_unref(marshal->strings);
}

static bool take_bytes(cv_marshal *marshal, size_t *at, uint64_t length, cv_text *bytes)
{
    if (length > marshal->bytes.length - *at) {
        marshal->cut = true;
        return false;
    }
    *bytes = (cv_text){marshal->bytes.start + *at, (size_t)length};
    *at += bytes->length;
    return true;
}

static bool take_unsigned(cv_marshal *marshal, size_t *at, size_t size, uint64_t *value)
{
    cv_text bytes;
    if (!take_bytes(marshal, at, size, &bytes))
        return false;
    *value = 0;
    while (size--)
        *value = *value << 8 | (uint8_t)bytes.start[size];
    return true;
}

static bool take_string(cv_marshal *marshal, size_t *at, size_t size, cv_marshal_value *value)
{
    uint64_t length;
    value->kind = CV_MARSHAL_STRING;
    if (!take_unsigned(marshal, at, size, &length))
        return false;
    if (length > CV_MAX_LINE)
        return cv_marshal_fail(marshal, *at, "a name is longer than the limit of 16 MiB");
    return take_bytes(marshal, at, length, &value->text);
}

static bool take_integer(cv_marshal *marshal, size_t *at, size_t size, cv_marshal_value *value)
{
    uint64_t bits;
    if (!take_unsigned(marshal, at, size, &bits))
        return false;
    int64_t number = size == 4 ? (int32_t)bits : (int64_t)bits;
    value->number = (double)number;
    value->count = number < 0 ? CV_UNKNOWN : (uint64_t)number;
    return true;
}

/* A signed number of digits, and then the digits, least first. */
static bool take_long(cv_marshal *marshal, size_t *at, cv_marshal_value *value)
{
    if (!take_integer(marshal, at, 4, value))
        return false;
    int64_t digits = (int64_t)value->number;
    uint64_t magnitude = 0;
    bool fits = true;
    for (int64_t shift = 0; shift < ABS(digits) * LONG_DIGIT_BITS; shift += LONG_DIGIT_BITS) {
        uint64_t digit;
        if (!take_unsigned(marshal, at, 2, &digit))
            return false;
        fits = fits && shift < 64 && digit <= UINT64_MAX >> shift;
        magnitude |= fits ? digit << shift : 0;
    }
    value->kind = fits ? CV_MARSHAL_NUMBER : CV_MARSHAL_CONSTANT;
    value->number = digits < 0 ? -(double)magnitude : (double)magnitude;
    value->count = digits < 0 ? CV_UNKNOWN : magnitude;
    return true;
}

static bool set_float(cv_marshal_value *value, double number)
{
    value->kind = CV_MARSHAL_NUMBER;
    value->number = number;
    value->count = number >= 0 && number < 0x1p63 ? (uint64_t)number : CV_UNKNOWN;
    return true;
}

static bool take_binary_float(cv_marshal *marshal, size_t *at, cv_marshal_value *value)
{
    uint64_t bits;
    double number;
    if (!take_unsigned(marshal, at, sizeof bits, &bits))
        return false;
    memcpy(&number, &bits, sizeof number);
    return set_float(value, number);
}

static bool take_decimal_float(cv_marshal *marshal, size_t *at, cv_marshal_value *value)
{
    double number;
    if (!take_string(marshal, at, 1, value))
        return false;
    bool negative = cv_scan_literal(&value->text, "-");
    if (!cv_scan_number(&value->text, &number) || value->text.length)
        return cv_marshal_fail(marshal, *at, "a number is malformed");
    return set_float(value, negative ? -number : number);
}

static bool take_sequence(cv_marshal *marshal, size_t *at, size_t size, cv_marshal_value *value)
{
    uint64_t length;
    if (!take_unsigned(marshal, at, size, &length))
        return false;
    *value = (cv_marshal_value){.kind = CV_MARSHAL_SEQUENCE, .left = (uint32_t)length};
    return true;
}

/* A code object is some bare integers, eight values, a bare line number, and one or two tables.
 * The layout changes with Python's version, which the data does not give. But the first code is a
 * whole script's: its integers are all zero up to the last two, the stack size and the flags, and
 * one of those flags was last set by Python 3.10. */
static bool learn_code_layout(cv_marshal *marshal, size_t start)
{
    enum { FEWEST_INTEGERS = 4, MOST_INTEGERS = 6, NO_FREE_VARIABLES = 0x40 };
    size_t at = start;
    uint64_t stack_size = 0, flags;
    while (stack_size == 0 && at - start < 4 * MOST_INTEGERS)
        if (!take_unsigned(marshal, &at, 4, &stack_size))
            return false;
    if (!take_unsigned(marshal, &at, 4, &flags))
        return false;
    if (at - start < 4 * FEWEST_INTEGERS || at - start > 4 * MOST_INTEGERS)
        return cv_marshal_fail(marshal, start, "a code object has an unknown layout");
    marshal->code_header = at - start;
    marshal->code_tables = flags & NO_FREE_VARIABLES ? 1 : 2;
    return true;
}

static bool take_code(cv_marshal *marshal, size_t *at, cv_marshal_value *value)
{
    cv_text header;
    if (!marshal->code_header && !learn_code_layout(marshal, *at))
        return false;
    *value = (cv_marshal_value){.kind = CV_MARSHAL_CODE, .left = 8 + marshal->code_tables};
    return take_bytes(marshal, at, marshal->code_header, &header);
}

static bool take_payload(cv_marshal *marshal, size_t *at, uint8_t type, cv_marshal_value *value)
{
    *value = (cv_marshal_value){.kind = CV_MARSHAL_NUMBER};
    switch (type) {
    case '0':
        value->kind = CV_MARSHAL_END;
        return true;
    case 'N':
    case 'F':
    case 'T':
    case '.':
        value->kind = CV_MARSHAL_CONSTANT;
        return true;
    case 'y': /* a complex number */
        value->kind = CV_MARSHAL_CONSTANT;
        return take_bytes(marshal, at, 2 * sizeof(double), &value->text);
    case ':': /* a slice */
        *value = (cv_marshal_value){.kind = CV_MARSHAL_SEQUENCE, .left = 3};
        return true;
    case 'c':
        return take_code(marshal, at, value);
    case '{':
        value->kind = CV_MARSHAL_DICTIONARY;
        return true;
    case '(':
    case '[':
    case '<':
    case '>':
    case ')':
        return take_sequence(marshal, at, type == ')' ? 1 : 4, value);
    case 'i':
    case 'I':
        return take_integer(marshal, at, type == 'i' ? 4 : 8, value);
    case 'l':
        return take_long(marshal, at, value);
    case 'f':
        return take_decimal_float(marshal, at, value);
    case 'g':
        return take_binary_float(marshal, at, value);
    case 's':
    case 't':
    case 'u':
    case 'a':
    case 'A':
        return take_string(marshal, at, 4, value);
    case 'z':
    case 'Z':
        return take_string(marshal, at, 1, value);
    default:
        return cv_marshal_fail(marshal, *at - 1, "this kind of value has no place in a profile");
    }
}

/* Reads a scalar, or the head of a container. */
static bool take_token(cv_marshal *marshal, size_t *at, cv_marshal_value *value)
{
    uint32_t start = (uint32_t)*at;
    uint64_t byte;
    if (!take_unsigned(marshal, at, 1, &byte))
        return false;
    if (start >= marshal->indexed) {
        marshal->indexed = *at;
        if (byte & REFERABLE)
            g_array_append_val(marshal->objects, start);
        else if (byte == 't')
            g_array_append_val(marshal->strings, start);
    }
    bool taken = take_payload(marshal, at, (uint8_t)(byte % REFERABLE), value);
    value->offset = *at;
    return taken;
}

static bool is_reference(const cv_marshal *marshal, size_t at)
{
    return at < marshal->bytes.length && g_ascii_tolower(marshal->bytes.start[at]) == 'r';
}

static bool take_reference(cv_marshal *marshal, size_t *at, size_t *target)
{
    const GArray *table =
        marshal->bytes.start[(*at)++] == 'r' ? marshal->objects : marshal->strings;
    uint64_t index;
    if (!take_unsigned(marshal, at, 4, &index))
        return false;
    if (index >= table->len)
        return cv_marshal_fail(marshal, *at, "a reference leads nowhere");
    *target = g_array_index(table, uint32_t, index);
    return true;
}

static bool is_container(const cv_marshal_value *value)
{
    return value->kind == CV_MARSHAL_SEQUENCE || value->kind == CV_MARSHAL_DICTIONARY ||
           value->kind == CV_MARSHAL_CODE;
}

typedef struct {
    cv_marshal_kind kind;
    uint32_t left;
} open_container;

static bool skip_token(cv_marshal *marshal, size_t *at, open_container *within,
                       cv_marshal_value *value)
{
    cv_text first_line;
    if (within->kind == CV_MARSHAL_CODE && within->left == marshal->code_tables &&
        !take_bytes(marshal, at, 4, &first_line))
        return false;
    if (within->kind != CV_MARSHAL_DICTIONARY)
        within->left--;
    size_t target;
    value->kind = CV_MARSHAL_CONSTANT;
    return is_reference(marshal, *at) ? take_reference(marshal, at, &target)
                                      : take_token(marshal, at, value);
}

/* Moves `at` past the items of `container`, itself an item, without following references. */
static bool skip_items(cv_marshal *marshal, size_t *at, const cv_marshal_value *container)
{
    open_container open[CV_MAX_NESTING - 1];
    size_t depth = 0;
    cv_marshal_value value = *container;
    do {
        if (is_container(&value)) {
            if (depth == G_N_ELEMENTS(open))
                return cv_marshal_fail(marshal, *at, "nesting passes the limit of 256 levels");
            open[depth++] = (open_container){value.kind, value.left};
        } else if (value.kind == CV_MARSHAL_END) {
            if (depth == 0 || open[--depth].kind != CV_MARSHAL_DICTIONARY)
                return cv_marshal_fail(marshal, *at, "a tuple lacks an item");
        }
        while (depth && open[depth - 1].kind != CV_MARSHAL_DICTIONARY && open[depth - 1].left == 0)
            depth--;
    } while (depth && skip_token(marshal, at, &open[depth - 1], &value));
    return depth == 0;
}

bool cv_marshal_root(cv_marshal *marshal, cv_marshal_value *root)
{
    size_t at = 0;
    return take_token(marshal, &at, root);
}

static bool take_whole(cv_marshal *marshal, size_t *at, cv_marshal_value *item)
{
    return take_token(marshal, at, item) && (!is_container(item) || skip_items(marshal, at, item));
}

static bool take_referred(cv_marshal *marshal, size_t *at, cv_marshal_value *item)
{
    size_t target;
    if (!take_reference(marshal, at, &target))
        return false;
    size_t end = target;
    if (!take_whole(marshal, &end, item))
        return false;
    marshal->expanded += end - target;
    return marshal->expanded <= CV_MAX_UNPACKED ||
           cv_marshal_fail(marshal, *at, "references unpack to more than the limit of 1 GiB");
}

bool cv_marshal_next(cv_marshal *marshal, cv_marshal_value *container, cv_marshal_value *item)
{
    if (marshal->cut || marshal->fault ||
        (container->kind != CV_MARSHAL_SEQUENCE && container->kind != CV_MARSHAL_DICTIONARY))
        return false;
    if (container->kind == CV_MARSHAL_SEQUENCE) {
        if (container->left == 0)
            return false;
        container->left--;
    }
    size_t *at = &container->offset;
    bool taken = is_reference(marshal, *at) ? take_referred(marshal, at, item)
                                            : take_whole(marshal, at, item);
    if (taken && item->kind == CV_MARSHAL_END)
        container->kind = CV_MARSHAL_END;
    return taken && item->kind != CV_MARSHAL_END;
}
