#include "readers/json/shapes.h"

#include <math.h>
#include <yajl/yajl_parse.h>

enum { DEEPEST_SHAPE = 8, SMALLEST_FEED = 65536 };

const cv_json_shape cv_json_string = {.type = CV_JSON_STRING, .size = sizeof(char *)};
const cv_json_shape cv_json_number = {.type = CV_JSON_NUMBER, .size = sizeof(double)};
const cv_json_shape cv_json_count = {.type = CV_JSON_COUNT, .size = sizeof(uint64_t)};

/* An open object or list. */
typedef struct {
    const cv_json_shape *shape;
    void *object;
    const cv_json_field *field; /* of the object's last key; NULL if that is unknown */
    GArray *list;
    unsigned lists_before; /* how many there were when this opened */
} frame;

typedef struct {
    cv_reading *reading;
    cv_json_result *result;
    yajl_handle yajl;
    const cv_json_shape *top_shape;
    void *top;
    frame frames[DEEPEST_SHAPE];
    unsigned depth, skipped_depth;
    bool is_closed, has_advanced;
    cv_text feed;
    size_t counted; /* lines are counted up to here in `feed` */
    uint64_t line;
    char *element_fault; /* in an element that will be taken */
    GError *error;
} parser;

/* Where the next value goes; `shape` is NULL if it is not wanted. */
typedef struct {
    const cv_json_shape *shape;
    void *place;
} target;

static void count_lines(parser *p, size_t end)
{
    for (end = MIN(end, p->feed.length); p->counted < end; p->counted++) {
        const char *next = memchr(p->feed.start + p->counted, '\n', end - p->counted);
        p->line += next != NULL;
        p->counted = next ? (size_t)(next - p->feed.start) : end - 1;
    }
    cv_input_set_line_number(p->reading->input, p->line);
}

static const cv_input *input_here(parser *p)
{
    count_lines(p, yajl_get_bytes_consumed(p->yajl));
    return p->reading->input;
}

static void clear_scalar(const cv_json_shape *shape, void *place)
{
    if (shape->type == CV_JSON_NUMBER || shape->type == CV_JSON_COST)
        *(double *)place = NAN;
    else if (shape->type == CV_JSON_COUNT)
        *(uint64_t *)place = CV_UNKNOWN;
    else if (shape->type != CV_JSON_OBJECT)
        memset(place, 0, shape->size);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tables, whatever the input. */
static void clear(const cv_json_shape *shape, void *place)
{
    clear_scalar(shape, place);
    for (const cv_json_field *field = shape->fields; field && field->key; field++)
        clear(field->shape, G_STRUCT_MEMBER_P(place, field->offset));
}

static target next_target(parser *p)
{
    p->has_advanced = true;
    if (p->skipped_depth)
        return (target){0};
    if (!p->depth)
        return (target){p->top_shape, p->top};
    const frame *open = &p->frames[p->depth - 1];
    if (!open->list)
        return open->field ? (target){open->field->shape,
                                      G_STRUCT_MEMBER_P(open->object, open->field->offset)}
                           : (target){0};
    if (open->list->len == open->shape->limit) {
        cv_input_fail(
            input_here(p), &p->error,
            "\"%s\" is over the limit of %zu items; profile a smaller part of the program",
            open[-1].field->key, open->shape->limit);
        return (target){0};
    }
    const cv_json_shape *element = open->shape->element;
    g_array_set_size(open->list, open->list->len + 1);
    void *place = open->list->data + (open->list->len - 1) * element->size;
    clear(element, place);
    return (target){element, place};
}

/* Parsing goes on, as a later key may show that the file is of another format or version. */
static void note_wrong_type(parser *p, const cv_json_shape *wanted)
{
    static const char *const types[] = {
        [CV_JSON_STRING] = "a string",
        [CV_JSON_NUMBER] = "a number",
        [CV_JSON_COST] = "a number from 0 to 1e100",
        [CV_JSON_COUNT] = "a whole number, 0 or more",
        [CV_JSON_TRUTH] = "true or false",
        [CV_JSON_SCALAR] = "a number or a string",
        [CV_JSON_OBJECT] = "an object",
        [CV_JSON_LIST] = "a list",
    };
    if (wanted->is_lenient)
        return;
    const char *key = "";
    bool will_be_taken = false;
    for (const frame *open = p->frames; open < p->frames + p->depth; open++) {
        key = open->field ? open->field->key : key;
        will_be_taken |= open->shape->take != NULL;
    }
    bool is_item = p->depth && p->frames[p->depth - 1].list;
    g_autofree char *fault =
        *key ? g_strdup_printf("%s\"%s\" must be %s", is_item ? "each item of " : "", key,
                               types[wanted->type])
             : g_strdup_printf("%s must be an object", is_item ? "each item" : "a profile");
    if (will_be_taken) {
        if (!p->element_fault)
            p->element_fault = g_steal_pointer(&fault);
        return;
    }
    unsigned dialect = p->depth && p->frames[0].field ? p->frames[0].field->dialect : 0;
    for (unsigned i = 0; i < CV_JSON_DIALECTS; i++)
        if ((!dialect || dialect == i + 1) && !p->result->faults[i])
            cv_input_fail(input_here(p), &p->result->faults[i],
                          "%s; correct it, or write the file again", fault);
}

/* After any whole value. Returns whether to go on. */
static int end_value(parser *p, unsigned lists_before)
{
    const frame *open = p->depth && !p->skipped_depth ? &p->frames[p->depth - 1] : NULL;
    if (open && open->shape->take && !p->error) {
        input_here(p);
        open->shape->take(p->top, open->list->data, p->element_fault);
        g_clear_pointer(&p->element_fault, g_free);
        g_array_set_size(open->list, 0);
        g_ptr_array_set_size(p->result->lists, (int)lists_before);
    }
    p->is_closed = !p->depth && !p->skipped_depth;
    return !p->error && cv_reading_ok(p->reading);
}

static int end_scalar(parser *p, target to, bool fits)
{
    if (to.shape && !fits)
        note_wrong_type(p, to.shape);
    return end_value(p, p->result->lists->len);
}

static int on_null(void *data)
{
    target to = next_target(data);
    if (to.shape)
        clear(to.shape, to.place);
    return end_scalar(data, to, true);
}

static int on_truth(void *data, int truth)
{
    target to = next_target(data);
    bool fits = to.shape && to.shape->type == CV_JSON_TRUTH;
    if (fits)
        *(cv_json_truth *)to.place = truth ? CV_JSON_TRUE : CV_JSON_FALSE;
    return end_scalar(data, to, fits);
}

static bool store_scalar(const parser *p, target to, cv_text text)
{
    if (to.shape && to.shape->store)
        to.shape->store(p->reading->profile, text, to.place);
    return to.shape && to.shape->store;
}

static int on_string(void *data, const unsigned char *start, size_t length)
{
    parser *p = data;
    target to = next_target(p);
    cv_text text = {(const char *)start, length};
    bool fits = to.shape && to.shape->type == CV_JSON_STRING;
    if (fits)
        *(const char **)to.place = cv_profile_intern(p->reading->profile, text);
    return end_scalar(p, to, fits || store_scalar(p, to, text));
}

static double parse_number(cv_text text)
{
    char buffer[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *copy = text.length < sizeof buffer ? NULL : g_strndup(text.start, text.length);
    if (!copy) {
        memcpy(buffer, text.start, text.length);
        buffer[text.length] = '\0';
    }
    return g_ascii_strtod(copy ? copy : buffer, NULL);
}

static bool store_number(target to, cv_text text)
{
    uint64_t count = 0;
    cv_text rest = text;
    bool is_count = cv_scan_count(&rest, &count) && !rest.length && count != CV_UNKNOWN;
    double value = is_count ? (double)count : parse_number(text);
    if (to.shape->type == CV_JSON_COUNT) {
        /* Tools that hold every number as a double write 3.0 or 1e+17. */
        if (!is_count && !(value >= 0 && value < 0x1p64 && value == floor(value)))
            return false;
        *(uint64_t *)to.place = is_count ? count : (uint64_t)value;
        return true;
    }
    if (to.shape->type != CV_JSON_NUMBER &&
        !(to.shape->type == CV_JSON_COST && value >= 0 && value < 1e100))
        return false;
    *(double *)to.place = value;
    return true;
}

static int on_number(void *data, const char *start, size_t length)
{
    target to = next_target(data);
    cv_text text = {start, length};
    return end_scalar(data, to,
                      store_scalar(data, to, text) || (to.shape && store_number(to, text)));
}

static int open_value(parser *p, cv_json_type type)
{
    if (p->depth + p->skipped_depth == CV_MAX_NESTING)
        return cv_input_fail(input_here(p), &p->error,
                             "over the limit of %d levels of nesting; check that it is a profile",
                             CV_MAX_NESTING);
    target to = next_target(p);
    if (!to.shape || to.shape->type != type) {
        if (to.shape)
            note_wrong_type(p, to.shape);
        p->skipped_depth++;
        return !p->error;
    }
    frame *open = &p->frames[p->depth++];
    *open = (frame){to.shape, to.place, NULL, NULL, p->result->lists->len};
    if (type == CV_JSON_LIST) {
        open->list = g_array_new(FALSE, FALSE, (unsigned)to.shape->element->size);
        *(GArray **)to.place = open->list;
        g_ptr_array_add(p->result->lists, open->list);
    }
    return true;
}

static int on_object(void *data)
{
    return open_value(data, CV_JSON_OBJECT);
}

static int on_list(void *data)
{
    return open_value(data, CV_JSON_LIST);
}

static int on_close(void *data)
{
    parser *p = data;
    p->has_advanced = true;
    if (!p->skipped_depth)
        return end_value(p, p->frames[--p->depth].lists_before);
    p->skipped_depth--;
    return end_value(p, p->result->lists->len);
}

static int on_key(void *data, const unsigned char *start, size_t length)
{
    parser *p = data;
    p->has_advanced = true;
    if (p->skipped_depth)
        return true;
    frame *open = &p->frames[p->depth - 1];
    cv_text key = {(const char *)start, length};
    /* Keys mostly come in the table's order. */
    const cv_json_field *field = open->field ? open->field + 1 : open->shape->fields;
    if (!field->key || !cv_text_is(key, field->key))
        for (field = open->shape->fields; field->key && !cv_text_is(key, field->key);)
            field++;
    open->field = field->key ? field : NULL;
    return true;
}

static void fail_on_syntax(parser *p)
{
    unsigned char *cause = yajl_get_error(p->yajl, 0, NULL, 0);
    g_autofree char *text = g_strdup((const char *)cause);
    yajl_free_error(p->yajl, cause);
    g_strchomp(g_strdelimit(text, ".", ' '));
    if (p->is_closed)
        cv_input_fail(input_here(p), &p->error,
                      "more follows the end of the JSON; give each profile as a file of its own");
    else
        cv_input_fail(input_here(p), &p->error,
                      "not valid JSON (%s); correct it, or write the file again", text);
}

/* yajl scans an unfinished token again with each feed, so the feeds grow with it. */
static void feed_all(parser *p)
{
    cv_input *input = p->reading->input;
    for (size_t pending = 0; !p->error && cv_reading_ok(p->reading);) {
        size_t wanted = MAX(SMALLEST_FEED, pending);
        p->feed = cv_input_window(input, wanted);
        p->feed.length = MIN(p->feed.length, wanted);
        p->counted = 0;
        p->has_advanced = false;
        if (!p->feed.length)
            return;
        yajl_status status =
            yajl_parse(p->yajl, (const unsigned char *)p->feed.start, p->feed.length);
        if (status == yajl_status_error)
            fail_on_syntax(p);
        if (status != yajl_status_ok)
            return;
        count_lines(p, p->feed.length);
        pending = p->has_advanced ? 0 : pending + p->feed.length;
        if (pending > CV_MAX_LINE)
            cv_input_fail(input, &p->error,
                          "a value is over the limit of %d bytes; check that it is a profile",
                          CV_MAX_LINE);
        cv_input_skip(input, p->feed.length);
    }
}

static void drop_unfinished_elements(parser *p)
{
    /* From the inside, as an element holds the lists below it. */
    for (unsigned i = p->depth; i-- > 0;) {
        GArray *list = p->frames[i].list;
        if (list && (i + 1 < p->depth || p->skipped_depth))
            g_array_set_size(list, list->len - 1);
    }
}

bool cv_json_parse(cv_reading *reading, const cv_json_shape *shape, void *top,
                   cv_json_result *result, GError **error)
{
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_boolean = on_truth,
                                             .yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_close,
                                             .yajl_start_array = on_list,
                                             .yajl_end_array = on_close};
    *result =
        (cv_json_result){.lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    parser p = {.reading = reading, .result = result, .top_shape = shape, .top = top, .line = 1};
    clear(shape, top);
    p.yajl = yajl_alloc(&callbacks, NULL, &p);
    /* The profile repairs bad UTF-8. */
    yajl_config(p.yajl, yajl_dont_validate_strings, 1);
    feed_all(&p);
    yajl_free(p.yajl);
    g_free(p.element_fault);
    if (p.error) {
        g_propagate_error(error, p.error);
        return false;
    }
    result->cut_short = !p.is_closed && !(shape->may_stay_open && p.depth == 1 && !p.skipped_depth);
    drop_unfinished_elements(&p);
    return true;
}

bool cv_json_read(cv_reading *reading, const cv_json_shape *shape, void *top,
                  cv_json_result *result, GError **error)
{
    if (!cv_json_parse(reading, shape, top, result, error) || !cv_reading_ok(reading))
        return false;
    if (result->faults[0]) {
        g_propagate_error(error, g_steal_pointer(&result->faults[0]));
        return false;
    }
    if (result->cut_short)
        cv_reading_cut_short(reading, "before the JSON is closed");
    cv_input_set_line_number(reading->input, 0);
    return true;
}

void cv_json_result_finish(cv_json_result *result)
{
    g_clear_pointer(&result->lists, g_ptr_array_unref);
    for (unsigned i = 0; i < CV_JSON_DIALECTS; i++)
        g_clear_error(&result->faults[i]);
}
