/* Sysprof's XML: <objects> name the functions, and <nodes> form a call tree by their ids. */
#include "readers/reader.h"

#include <expat.h>

enum { FEED_SIZE = 1 << 20, RECORD_DEPTH = 3, FIELD_DEPTH = 4 };

typedef enum { NOT_PLACED, BEING_PLACED, PLACED } placement;

/* An object or a node. Both draw their ids from one series, in which 0 stands for none. */
typedef struct {
    uint64_t id, object, parent, self;
    uint64_t line;
    bool is_node;
    placement state;
    cv_id target; /* the object's function; the node's place in the tree */
} record;

typedef struct {
    cv_reading *reading;
    XML_Parser xml;
    GArray *records;
    cv_index index;
    GString *text;
    record current;
    bool in_record, closed;
    unsigned depth;
    size_t fed_without_event;
    const char *fault;
    uint64_t fault_line;
} sysprof_parser;

static bool is_capture(cv_text head)
{
    return cv_text_starts_with(head, "\x5E\x97\xCA\xFD");
}

static cv_probe_result looks_like_sysprof(cv_text head)
{
    if (is_capture(head))
        return CV_PROBE_YES;
    const char *root = cv_text_find(head, "<profile>");
    if (!root || cv_text_starts_with(head, "{") ||
        memchr(head.start, 0, (size_t)(root - head.start)))
        return CV_PROBE_NO;
    cv_text rest = cv_text_between(root, head.start + head.length);
    bool fits = cv_text_find(rest, "<call_tree>") || cv_text_find(rest, "<objects>");
    return fits ? CV_PROBE_YES : CV_PROBE_NO;
}

static bool fail_at(sysprof_parser *parser, uint64_t line, const char *fault)
{
    if (!parser->fault) {
        parser->fault = fault;
        parser->fault_line = line;
    }
    return false;
}

static void stop(sysprof_parser *parser, const char *fault)
{
    fail_at(parser, XML_GetCurrentLineNumber(parser->xml), fault);
    XML_StopParser(parser->xml, false);
}

static record *search_records(sysprof_parser *parser, uint64_t id, bool is_node,
                              cv_index_search *search)
{
    *search = cv_index_start(&parser->index, cv_hash_numbers(id, is_node));
    for (cv_id position; (position = cv_index_next(&parser->index, search)) != CV_NONE;) {
        record *found = &g_array_index(parser->records, record, position);
        if (found->id == id && found->is_node == is_node)
            return found;
    }
    return NULL;
}

static cv_text without_space(cv_text text)
{
    while (text.length && g_ascii_isspace(text.start[0]))
        text = cv_text_after(text, 1);
    while (text.length && g_ascii_isspace(text.start[text.length - 1]))
        text.length--;
    return text;
}

static void read_number(sysprof_parser *parser, cv_text text, uint64_t *number)
{
    text = without_space(text);
    if (!cv_scan_count(&text, number) || text.length)
        stop(parser, "an id or a count is not a whole number");
}

/* Objects that share a name are different functions, from different libraries. */
static cv_id locate(sysprof_parser *parser, cv_text name)
{
    cv_profile *profile = parser->reading->profile;
    if (name.length >= 2 && name.start[0] == '"' && name.start[name.length - 1] == '"')
        name = (cv_text){name.start + 1, name.length - 2};
    return cv_locate(profile, &(cv_frame_text){.name = name, .distinct = true});
}

static void start_element(void *data, const char *name, const char **attributes)
{
    sysprof_parser *parser = data;
    parser->fed_without_event = 0;
    g_string_truncate(parser->text, 0);
    if (++parser->depth > CV_MAX_NESTING)
        stop(parser, "nesting passes the limit of 256 levels");
    if (parser->depth == 1 && strcmp(name, "profile") != 0)
        stop(parser, "the outermost element is not <profile>");
    if (parser->depth != RECORD_DEPTH)
        return;
    parser->current = (record){.is_node = strcmp(name, "node") == 0,
                               .line = XML_GetCurrentLineNumber(parser->xml),
                               .target = CV_NONE};
    parser->in_record = parser->current.is_node || strcmp(name, "object") == 0;
    for (; parser->in_record && *attributes; attributes += 2)
        if (strcmp(attributes[0], "id") == 0)
            read_number(parser, cv_text_of(attributes[1]), &parser->current.id);
}

static void end_field(sysprof_parser *parser, const char *name)
{
    record *current = &parser->current;
    cv_text text = {parser->text->str, parser->text->len};
    if (strcmp(name, "self") == 0)
        read_number(parser, text, &current->self);
    else if (strcmp(name, "object") == 0)
        read_number(parser, text, &current->object);
    else if (strcmp(name, "parent") == 0)
        read_number(parser, text, &current->parent);
    else if (strcmp(name, "name") == 0 && !current->is_node)
        current->target = locate(parser, without_space(text));
}

static void end_record(sysprof_parser *parser)
{
    record *current = &parser->current;
    cv_index_search search;
    if (!current->is_node && current->target == CV_NONE) {
        stop(parser, "an object has no name");
    } else if (current->id == 0 || search_records(parser, current->id, current->is_node, &search)) {
        stop(parser, "an id is missing, or used twice");
    } else if (parser->records->len == CV_MAX_FRAMES) {
        stop(parser, "the call tree passes the limit of 100 million nodes");
    } else {
        cv_index_insert(&parser->index, &search, parser->records->len);
        g_array_append_val(parser->records, *current);
    }
}

static void end_element(void *data, const char *name)
{
    sysprof_parser *parser = data;
    if (parser->in_record && parser->depth == FIELD_DEPTH)
        end_field(parser, name);
    else if (parser->in_record && parser->depth == RECORD_DEPTH)
        end_record(parser);
    parser->closed = --parser->depth == 0;
}

static void add_text(void *data, const char *text, int length)
{
    sysprof_parser *parser = data;
    parser->fed_without_event = 0;
    if (parser->depth != FIELD_DEPTH)
        return;
    if (parser->text->len + (size_t)length > CV_MAX_LINE)
        stop(parser, "a name is longer than the limit of 16 MiB");
    else
        g_string_append_len(parser->text, text, length);
}

/* expat is never told that the input has ended, so a cut leaves `closed` false and is no fault. */
static void parse(sysprof_parser *parser)
{
    cv_input *input = parser->reading->input;
    XML_SetUserData(parser->xml, parser);
    XML_SetElementHandler(parser->xml, start_element, end_element);
    XML_SetCharacterDataHandler(parser->xml, add_text);
    while (!parser->fault && cv_reading_ok(parser->reading)) {
        cv_text chunk = cv_input_window(input, FEED_SIZE);
        size_t length = MIN(chunk.length, FEED_SIZE);
        if (length == 0)
            return;
        parser->fed_without_event += length;
        const char *fault = NULL;
        if (XML_Parse(parser->xml, chunk.start, (int)length, false) != XML_STATUS_OK)
            fault = XML_ErrorString(XML_GetErrorCode(parser->xml));
        else if (parser->fed_without_event > CV_MAX_LINE)
            fault = "a tag is longer than the limit of 16 MiB";
        if (fault)
            fail_at(parser, XML_GetCurrentLineNumber(parser->xml), fault);
        cv_input_skip(input, length);
    }
}

/* Adds a node to the tree, after any of its ancestors that come later in the file. */
static bool place_node(sysprof_parser *parser, record *node, GPtrArray *path)
{
    cv_index_search search;
    while (node && node->state != PLACED) {
        if (node->state == BEING_PLACED)
            return fail_at(parser, node->line, "a node is its own ancestor");
        node->state = BEING_PLACED;
        g_ptr_array_add(path, node);
        record *parent = search_records(parser, node->parent, true, &search);
        if (!parent && node->parent != 0 && parser->closed)
            return fail_at(parser, node->line, "a node's parent is missing");
        node = parent;
    }
    for (cv_id parent = node ? node->target : CV_NONE; path->len; parent = node->target) {
        node = g_ptr_array_steal_index(path, path->len - 1);
        const record *object = search_records(parser, node->object, false, &search);
        if (!object)
            return fail_at(parser, node->line, "a node's object is missing");
        node->target = cv_profile_add_frame(parser->reading->profile, CV_NONE, parent,
                                            object->target, CV_UNKNOWN);
        node->state = PLACED;
    }
    return true;
}

static void add_costs(sysprof_parser *parser)
{
    cv_profile *profile = parser->reading->profile;
    cv_metric *metric =
        cv_profile_add_metric(profile, cv_text_of("samples"), cv_text_of("samples"));
    metric->sampled = true;
    metric->period = 1;
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    record *records = (record *)parser->records->data;
    for (size_t i = 0; i < parser->records->len && !parser->fault && !profile->error; i++) {
        record *node = &records[i];
        if (node->is_node && place_node(parser, node, path)) {
            cv_profile_add_cost(profile, &metric->frame_self, node->target, (double)node->self);
            cv_profile_add_cost(profile, &metric->frame_samples, node->target, (double)node->self);
        }
    }
    /* A file that ends before its tree still has a flat profile, in the objects. */
    for (size_t i = 0; i < parser->records->len && profile->frame_count == 0; i++) {
        if (records[i].is_node)
            continue;
        cv_id row = cv_profile_add_flat(profile, CV_NONE, records[i].target, CV_UNKNOWN);
        cv_profile_add_cost(profile, &metric->flat_self, row, (double)records[i].self);
        cv_profile_add_cost(profile, &metric->flat_samples, row, (double)records[i].self);
    }
}

/* Passes over a title or blank lines, which XML does not allow. Returns how many lines. */
static uint64_t skip_to_markup(cv_input *input)
{
    cv_text head = cv_input_peek(input);
    const char *markup = cv_text_find(head, "<");
    uint64_t lines = 0;
    for (const char *c = head.start; markup && c < markup; c++)
        lines += *c == '\n';
    cv_input_skip(input, markup ? (size_t)(markup - head.start) : 0);
    return lines;
}

static bool read_sysprof(cv_reading *reading, GError **error)
{
    if (is_capture(cv_input_peek(reading->input)))
        return cv_input_fail(reading->input, error,
                             "this is a binary Sysprof capture, and only Sysprof's XML profiles "
                             "can be read; record with perf record -g, or with callviz run");
    uint64_t lines_above = skip_to_markup(reading->input);
    g_autoptr(GArray) records = g_array_new(false, false, sizeof(record));
    g_autoptr(GString) text = g_string_new(NULL);
    sysprof_parser parser = {
        .reading = reading, .xml = XML_ParserCreate("UTF-8"), .records = records, .text = text};
    parse(&parser);
    if (!parser.fault)
        add_costs(&parser);
    uint64_t line = parser.fault ? parser.fault_line : XML_GetCurrentLineNumber(parser.xml);
    cv_input_set_line_number(reading->input, lines_above + line);
    XML_ParserFree(parser.xml);
    cv_index_finish(&parser.index);

    if (parser.fault)
        return cv_input_fail(reading->input, error, "%s; save the profile again from Sysprof",
                             parser.fault);
    if (!parser.closed)
        cv_reading_cut_short(reading, "before </profile>");
    return true;
}

const cv_reader cv_sysprof_reader = {
    .format.name = "sysprof", .probe = looks_like_sysprof, .read = read_sysprof};
