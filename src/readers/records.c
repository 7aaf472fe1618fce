#include "readers/records.h"

cv_text cv_take_text(cv_fields *record)
{
    uint64_t length = cv_take_number(record);
    record->overrun |= length > record->rest.length;
    cv_text text = {record->rest.start, record->overrun ? 0 : (size_t)length};
    record->rest = cv_text_after(record->rest, text.length);
    return text;
}

void *cv_take_reference(cv_fields *record, GArray *array)
{
    uint64_t number = cv_take_number(record);
    record->overrun |= number > array->len;
    if (number == 0 || record->overrun)
        return NULL;
    return array->data + (size_t)(number - 1) * g_array_get_element_size(array);
}

cv_id cv_take_thread(cv_fields *record, cv_profile *profile)
{
    uint64_t id = cv_take_number(record);
    cv_text name = cv_take_text(record);
    return cv_profile_add_thread(profile, name, id > 0 && id <= INT64_MAX ? (int64_t)id : -1);
}

cv_loaded_module cv_take_module(cv_fields *record, cv_modules *modules)
{
    cv_module_text text = {0};
    text.path = cv_take_text(record);
    text.build_id = cv_take_text(record);
    text.has_no_build_id = text.build_id.length == 0;
    uint64_t bias = cv_take_number(record);
    text.as_of = cv_take_number(record);
    text.is_executable = cv_take_number(record) != 0;
    return (cv_loaded_module){cv_modules_add(modules, &text), bias, text.is_executable};
}

cv_record_state cv_peek_record(cv_input *input, cv_record *record)
{
    cv_text window = cv_input_window(input, 2 * CV_MAX_NUMBER_BYTES);
    cv_fields header = {window, false};
    uint64_t kind = cv_take_number(&header), length = cv_take_number(&header);
    if (header.overrun ? window.length >= 2 * CV_MAX_NUMBER_BYTES : length > CV_MAX_LINE)
        return CV_RECORD_DAMAGED;
    size_t header_size = window.length - header.rest.length, size = header_size + length;
    window = cv_input_window(input, size);
    if (header.overrun || window.length < size)
        return CV_RECORD_CUT;
    *record = (cv_record){kind, {{window.start + header_size, length}, false}, size};
    return CV_RECORD_WHOLE;
}
