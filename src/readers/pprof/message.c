#include "readers/pprof/message.h"

enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_DELIMITED = 2, WIRE_FIXED32 = 5 };

typedef enum { SCAN_DONE, SCAN_CUT, SCAN_BAD } scan_result;

typedef struct {
    uint64_t id;
    cv_text message;
} table_record;

static const char malformed[] = "this is not a well-formed pprof protobuf; copy it again as binary "
                                "data, or convert an older format with pprof -proto";
static const char dangling[] = "the profile refers to a name, function or location that it lacks, "
                               "so it is damaged or cut short; copy or record it again";

static scan_result scan_varint(cv_text *bytes, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < 10; i++) {
        if (i == bytes->length)
            return SCAN_CUT;
        uint8_t byte = (uint8_t)bytes->start[i];
        *value |= (uint64_t)(byte & 0x7F) << (7 * i);
        if (byte < 0x80) {
            *bytes = cv_text_after(*bytes, i + 1);
            return SCAN_DONE;
        }
    }
    return SCAN_BAD;
}

/* Consumes nothing unless the field is whole. */
static scan_result scan_field(cv_text *message, cv_pprof_field *field)
{
    cv_text rest = *message;
    uint64_t tag, length = 0;
    scan_result result = scan_varint(&rest, &tag);
    if (result != SCAN_DONE)
        return result;
    uint64_t wire = tag & 7;
    *field = (cv_pprof_field){tag >> 3, wire == WIRE_DELIMITED, 0, rest};
    if (wire == WIRE_VARINT || wire == WIRE_DELIMITED)
        result = scan_varint(&rest, field->delimited ? &length : &field->value);
    else if ((wire == WIRE_FIXED64 || wire == WIRE_FIXED32) && field->number > PPROF_LAST_FIELD)
        length = wire == WIRE_FIXED64 ? 8 : 4;
    else
        return SCAN_BAD;
    if (field->number == 0 || length > CV_MAX_UNPACKED)
        return SCAN_BAD;
    if (result != SCAN_DONE)
        return result;
    if (length > rest.length)
        return SCAN_CUT;
    *message = cv_text_after(rest, (size_t)length);
    field->bytes =
        cv_text_between(field->delimited ? rest.start : field->bytes.start, message->start);
    return SCAN_DONE;
}

static scan_result scan_profile_field(cv_text *message, cv_pprof_field *field)
{
    scan_result result = scan_field(message, field);
    bool is_message = result == SCAN_DONE &&
                      (field->number <= PPROF_STRING || field->number == PPROF_PERIOD_TYPE);
    return is_message && !field->delimited ? SCAN_BAD : result;
}

static bool is_value_type(cv_text message)
{
    cv_pprof_field field;
    bool any = false;
    for (; message.length; any = true)
        if (scan_field(&message, &field) != SCAN_DONE || field.delimited || field.number > 3)
            return false;
    return any;
}

/* There is no magic number, and fields come in any order. A sample type, or the empty string that
 * opens the string table, takes control characters, so no text passes for either. */
cv_probe_result cv_pprof_probe(cv_text head)
{
    cv_pprof_field field;
    scan_result result;
    bool marked = false;
    size_t samples = 0;
    while ((result = scan_profile_field(&head, &field)) == SCAN_DONE) {
        if (field.number == PPROF_SAMPLE_TYPE || field.number == PPROF_PERIOD_TYPE)
            marked |= is_value_type(field.bytes);
        else if (field.number == PPROF_STRING)
            marked |= field.bytes.length == 0;
        else if (field.number == PPROF_SAMPLE)
            samples++;
    }
    if (marked)
        return result == SCAN_CUT ? CV_PROBE_YES : CV_PROBE_MAYBE;
    return result == SCAN_CUT && samples >= 100 ? CV_PROBE_MAYBE : CV_PROBE_NO;
}

bool cv_pprof_fail(cv_pprof_file *file, const char *fault)
{
    if (!file->fault)
        file->fault = fault;
    return false;
}

bool cv_pprof_expand(cv_pprof_file *file, size_t size)
{
    file->expanded += size;
    return file->expanded <= CV_MAX_UNPACKED ||
           cv_pprof_fail(file, "its names and stacks unpack to more than the limit of 1 GiB; "
                               "record a shorter profile");
}

bool cv_pprof_next_field(cv_pprof_file *file, cv_text *message, cv_pprof_field *field)
{
    return message->length && !file->fault &&
           (scan_field(message, field) == SCAN_DONE || cv_pprof_fail(file, malformed));
}

bool cv_pprof_next_varint(cv_pprof_file *file, cv_text *packed, uint64_t *value)
{
    return packed->length && !file->fault &&
           (scan_varint(packed, value) == SCAN_DONE || cv_pprof_fail(file, malformed));
}

cv_pprof_scalars cv_pprof_read_scalars(cv_pprof_file *file, cv_text message)
{
    cv_pprof_scalars scalars = {{0}};
    for (cv_pprof_field field; cv_pprof_next_field(file, &message, &field);)
        if (field.number <= PPROF_LAST_FIELD && !field.delimited)
            scalars.at[field.number] = field.value;
    return scalars;
}

static cv_id search_table(cv_pprof_table *table, uint64_t id, cv_index_search *search)
{
    *search = cv_index_start(&table->index, cv_hash_numbers(id, 0));
    cv_id position;
    do
        position = cv_index_next(&table->index, search);
    while (position != CV_NONE && g_array_index(table->records, table_record, position).id != id);
    return position;
}

static void add_record(cv_pprof_file *file, cv_pprof_table *table, cv_text message)
{
    table_record record = {cv_pprof_read_scalars(file, message).at[PPROF_ID], message};
    cv_index_search search;
    if (search_table(table, record.id, &search) != CV_NONE) {
        cv_pprof_fail(file, "two records have the same id; if profiles were joined with cat, give "
                            "them as separate inputs");
        return;
    }
    cv_index_insert(&table->index, &search, table->records->len);
    g_array_append_val(table->records, record);
}

static void add_field(cv_pprof_file *file, const cv_pprof_field *field)
{
    if (field->number == PPROF_MAPPING)
        add_record(file, &file->mappings, field->bytes);
    else if (field->number == PPROF_LOCATION)
        add_record(file, &file->locations, field->bytes);
    else if (field->number == PPROF_FUNCTION)
        add_record(file, &file->functions, field->bytes);
    else if (field->number == PPROF_STRING)
        g_array_append_val(file->strings, field->bytes);
    else if (field->number == PPROF_PERIOD_TYPE)
        file->period_type = field->bytes;
    else if (field->number <= PPROF_LAST_FIELD)
        file->scalars.at[field->number] = field->value;
}

void cv_pprof_file_init(cv_pprof_file *file, cv_text bytes, bool cut)
{
    *file = (cv_pprof_file){
        .strings = g_array_new(false, false, sizeof(cv_text)),
        .mappings.records = g_array_new(false, false, sizeof(table_record)),
        .locations.records = g_array_new(false, false, sizeof(table_record)),
        .functions.records = g_array_new(false, false, sizeof(table_record)),
    };
    cv_text rest = bytes;
    cv_pprof_field field;
    scan_result result = SCAN_DONE;
    while (rest.length && !file->fault && (result = scan_profile_field(&rest, &field)) == SCAN_DONE)
        add_field(file, &field);
    file->bytes = (cv_text){bytes.start, bytes.length - rest.length};
    file->cut = cut || result == SCAN_CUT;
    if (result == SCAN_BAD || (file->strings->len && cv_pprof_string(file, 0).length))
        cv_pprof_fail(file, malformed);
}

void cv_pprof_file_finish(cv_pprof_file *file)
{
    cv_pprof_table *tables[] = {&file->mappings, &file->locations, &file->functions};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_array_unref(tables[i]->records);
        cv_index_finish(&tables[i]->index);
    }
    g_array_unref(file->strings);
}

cv_text cv_pprof_string(cv_pprof_file *file, uint64_t index)
{
    if (index >= file->strings->len) {
        if (!file->cut)
            cv_pprof_fail(file, dangling);
        return CV_NO_TEXT;
    }
    cv_text string = g_array_index(file->strings, cv_text, index);
    if (string.length > CV_MAX_LINE)
        cv_pprof_fail(file, "a name is longer than the limit of 16 MiB; record the profile again");
    return cv_pprof_expand(file, string.length) && !file->fault ? string : CV_NO_TEXT;
}

cv_id cv_pprof_find(cv_pprof_file *file, cv_pprof_table *table, uint64_t id)
{
    cv_index_search search;
    cv_id position = search_table(table, id, &search);
    if (position == CV_NONE && id != 0 && !file->cut)
        cv_pprof_fail(file, dangling);
    return position;
}

cv_text cv_pprof_message(const cv_pprof_table *table, cv_id position)
{
    return position == CV_NONE ? CV_NO_TEXT
                               : g_array_index(table->records, table_record, position).message;
}
