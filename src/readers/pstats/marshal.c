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

bool cv_marshal_fail(cv_marshal *marshal, size_t offset, const char *fault)
{
    if (!marshal->fault && !marshal->cut) {
        marshal->fault = fault;
        marshal->fault_offset = offset;
    }
    return false;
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
    for (int64_t shift = 0; shift < ABS(digits) * LONG_DIGIT_BITS; shift += LONG_DIGIT_BITS) {
        uint64_t digit;
        if (!take_unsigned(marshal, at, 2, &digit))
            return false;
        if (shift >= 64 || digit > UINT64_MAX >> shift)
            return cv_marshal_fail(marshal, *at, "a number has more than 64 bits");
        magnitude |= digit << shift;
    }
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
        value->kind = CV_MARSHAL_CONSTANT;
        return true;
    case '{':
        value->kind = CV_MARSHAL_DICTIONARY;
        return true;
    case '(':
    case '[':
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
    return value->kind == CV_MARSHAL_SEQUENCE || value->kind == CV_MARSHAL_DICTIONARY;
}

/* Moves `at` past the items of `container`, itself an item, without following references. */
static bool skip_items(cv_marshal *marshal, size_t *at, const cv_marshal_value *container)
{
    /* The items left at each level below the root; negative in a dictionary. */
    int64_t left[CV_MAX_NESTING - 1];
    size_t depth = 0;
    cv_marshal_value value = *container;
    for (;;) {
        if (is_container(&value)) {
            if (depth == G_N_ELEMENTS(left))
                return cv_marshal_fail(marshal, *at, "nesting passes the limit of 256 levels");
            left[depth++] = value.kind == CV_MARSHAL_SEQUENCE ? (int64_t)value.left : -1;
        } else if (value.kind == CV_MARSHAL_END) {
            if (depth == 0 || left[--depth] >= 0)
                return cv_marshal_fail(marshal, *at, "a tuple lacks an item");
        }
        while (depth && left[depth - 1] == 0)
            depth--;
        if (depth == 0)
            return true;
        left[depth - 1]--;
        size_t target;
        value.kind = CV_MARSHAL_CONSTANT;
        if (is_reference(marshal, *at) ? !take_reference(marshal, at, &target)
                                       : !take_token(marshal, at, &value))
            return false;
    }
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
    if (marshal->cut || marshal->fault || !is_container(container))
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
