/* V8's .cpuprofile: a call tree, and for each sample its node and its time. */
#include "readers/json/probe.h"
#include "readers/json/shapes.h"

#include <math.h>

/* Members are named after their keys. */
typedef struct {
    const char *functionName, *url;
    double lineNumber, columnNumber; /* from 0; -1 if unknown */
} call_frame;

typedef struct {
    uint64_t line, ticks; /* this line is from 1 */
} line_ticks;

typedef struct {
    uint64_t id, parent, hitCount;
    call_frame callFrame;
    GArray *children, *positionTicks;

    /* The rest are not keys. */
    cv_id above, frame; /* the parent's index; and the frame, once `is_added` */
    bool is_added;
    double samples, microseconds;
} node;

typedef struct {
    GArray *nodes, *samples, *timeDeltas;
    double startTime, endTime;
} document;

static const cv_json_field call_frame_fields[] = {
    CV_JSON_FIELD(call_frame, functionName, cv_json_string),
    CV_JSON_FIELD(call_frame, url, cv_json_string),
    CV_JSON_FIELD(call_frame, lineNumber, cv_json_number),
    CV_JSON_FIELD(call_frame, columnNumber, cv_json_number),
    {0},
};
static const cv_json_shape call_frame_shape = CV_JSON_OBJECT_OF(call_frame, call_frame_fields);
static const cv_json_field ticks_fields[] = {CV_JSON_FIELD(line_ticks, line, cv_json_count),
                                             CV_JSON_FIELD(line_ticks, ticks, cv_json_count),
                                             {0}};
static const cv_json_shape ticks_shape = CV_JSON_OBJECT_OF(line_ticks, ticks_fields);
static const cv_json_shape ticks_list = CV_JSON_LIST_OF(ticks_shape, CV_MAX_EDGES);
static const cv_json_shape ids = CV_JSON_LIST_OF(cv_json_count, CV_MAX_FRAMES);
static const cv_json_shape numbers = CV_JSON_LIST_OF(cv_json_number, CV_MAX_FRAMES);
static const cv_json_field node_fields[] = {
    CV_JSON_FIELD(node, id, cv_json_count),
    CV_JSON_FIELD(node, callFrame, call_frame_shape),
    CV_JSON_FIELD(node, hitCount, cv_json_count),
    CV_JSON_FIELD(node, children, ids),
    CV_JSON_FIELD(node, positionTicks, ticks_list),
    CV_JSON_FIELD(node, parent, cv_json_count),
    {0},
};
static const cv_json_shape node_shape = CV_JSON_OBJECT_OF(node, node_fields);
static const cv_json_shape node_list = CV_JSON_LIST_OF(node_shape, CV_MAX_EDGES);
static const cv_json_field document_fields[] = {
    CV_JSON_FIELD(document, nodes, node_list),
    CV_JSON_FIELD(document, startTime, cv_json_number),
    CV_JSON_FIELD(document, endTime, cv_json_number),
    CV_JSON_FIELD(document, samples, ids),
    CV_JSON_FIELD(document, timeDeltas, numbers),
    {0},
};
static const cv_json_shape document_shape = CV_JSON_OBJECT_OF(document, document_fields);

typedef struct {
    cv_profile *profile;
    const document *file;
    node *nodes;
    uint32_t count;
    GHashTable *by_id;
    GHashTable *by_name; /* the first call frame with a name and URL; to itself, or NULL if others
                            elsewhere in the file have that name too */
} tree;

static node *find_node(const tree *t, const uint64_t *id)
{
    return g_hash_table_lookup(t->by_id, id);
}

/* Returns what is wrong, or NULL; so do the next few. */
static const char *link_nodes(tree *t)
{
    for (node *n = t->nodes; n < t->nodes + t->count; n++) {
        *n = (node){n->id,       n->parent,        n->hitCount,     n->callFrame,
                    n->children, n->positionTicks, .above = CV_NONE};
        if (n->id == CV_UNKNOWN || !g_hash_table_insert(t->by_id, &n->id, n))
            return "each node needs an \"id\" of its own";
    }
    for (cv_id i = 0; i < t->count; i++) {
        node *n = &t->nodes[i], *parent = find_node(t, &n->parent);
        if (parent && n->above == CV_NONE)
            n->above = (cv_id)(parent - t->nodes);
        for (uint32_t k = 0; k < cv_json_length(n->children); k++) {
            node *child = find_node(t, &g_array_index(n->children, uint64_t, k));
            if (!child || (child->above != CV_NONE && child->above != i))
                return "a child is missing, or has two parents";
            child->above = i;
        }
    }
    return NULL;
}

static const char *count_samples(tree *t)
{
    const GArray *samples = t->file->samples;
    for (node *n = t->nodes; !cv_json_length(samples) && n < t->nodes + t->count; n++)
        n->samples = n->hitCount == CV_UNKNOWN ? 0 : (double)n->hitCount;
    for (uint32_t i = 0; i < cv_json_length(samples); i++) {
        node *n = find_node(t, &g_array_index(samples, uint64_t, i));
        if (!n)
            return "a sample is of a node that is not listed";
        n->samples++;
    }
    return NULL;
}

typedef struct {
    double time;
    node *node;
} timed_sample;

static int compare_times(const void *left, const void *right)
{
    const timed_sample *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

/* A sample lasts until the next. V8 writes some out of order, with negative deltas. */
static bool add_up_times(tree *t)
{
    const document *file = t->file;
    uint32_t count = cv_json_length(file->samples);
    if (count == 0 || cv_json_length(file->timeDeltas) != count)
        return false;
    g_autoptr(GArray) sorted = g_array_sized_new(false, false, sizeof(timed_sample), count);
    timed_sample sample = {0};
    for (uint32_t i = 0; i < count; i++) {
        sample.time += g_array_index(file->timeDeltas, double, i);
        sample.node = find_node(t, &g_array_index(file->samples, uint64_t, i));
        g_array_append_val(sorted, sample);
    }
    if (!isfinite(sample.time))
        return false;
    g_array_sort(sorted, compare_times);
    const timed_sample *all = &g_array_index(sorted, timed_sample, 0);
    for (uint32_t i = 0; i < count; i++) {
        double next = i + 1 < count ? all[i + 1].time : file->endTime - file->startTime;
        all[i].node->microseconds += next > all[i].time ? next - all[i].time : 0;
    }
    return true;
}

static uint32_t from_one(double position)
{
    return position >= 0 && position < UINT32_MAX - 1 ? (uint32_t)position + 1 : 0;
}

static uint32_t hash_position(const call_frame *frame)
{
    return cv_hash_numbers(from_one(frame->lineNumber), from_one(frame->columnNumber));
}

static unsigned hash_name(const void *key)
{
    const call_frame *frame = key;
    return cv_hash_numbers((uintptr_t)frame->functionName, (uintptr_t)frame->url);
}

static gboolean is_same_name(const void *left, const void *right)
{
    const call_frame *a = left, *b = right;
    return a->functionName == b->functionName && a->url == b->url;
}

static void find_namesakes(tree *t)
{
    for (node *n = t->nodes; n < t->nodes + t->count; n++) {
        void *first = NULL;
        if (!g_hash_table_lookup_extended(t->by_name, &n->callFrame, &first, NULL))
            g_hash_table_add(t->by_name, &n->callFrame);
        else if (hash_position(first) != hash_position(&n->callFrame))
            g_hash_table_insert(t->by_name, first, NULL);
    }
}

/* Namesakes are numbered by position, as another run may have sampled only some of them. */
static cv_id add_function(const tree *t, const call_frame *frame)
{
    g_autofree char *path = frame->url ? g_filename_from_uri(frame->url, NULL, NULL) : NULL;
    bool is_unique = frame->functionName && g_hash_table_lookup(t->by_name, frame);
    return cv_profile_add_function(
        t->profile, &(cv_function_text){.name = cv_text_of(frame->functionName ? frame->functionName
                                                                               : "(anonymous)"),
                                        .file = cv_text_of(path ? path : frame->url),
                                        .line = frame->url ? from_one(frame->lineNumber) : 0,
                                        .ordinal = is_unique ? 0 : hash_position(frame) >> 1});
}

static void add_share(const tree *t, const node *n, cv_id frame, double share)
{
    cv_profile *profile = t->profile;
    cv_profile_add_cost(profile, &profile->metrics[0]->frame_self, frame, n->samples * share);
    cv_profile_add_cost(profile, &profile->metrics[0]->frame_samples, frame, n->samples * share);
    if (profile->metric_count > 1)
        cv_profile_add_cost(profile, &profile->metrics[1]->frame_self, frame,
                            n->microseconds / 1e6 * share);
}

static double ticks_at(const node *n, uint32_t index)
{
    line_ticks at = g_array_index(n->positionTicks, line_ticks, index);
    return at.line < UINT32_MAX && at.ticks != CV_UNKNOWN ? (double)at.ticks : 0;
}

/* Ticks are counted apart from samples, and differ a little, so they give only proportions. */
static void add_node(const tree *t, node *n)
{
    cv_profile *profile = t->profile;
    cv_id parent = n->above == CV_NONE ? CV_NONE : t->nodes[n->above].frame;
    bool is_root = n->above == CV_NONE && g_strcmp0(n->callFrame.functionName, "(root)") == 0;
    n->frame = CV_NONE;
    n->is_added = true;
    if (is_root && n->samples == 0)
        return;
    cv_id id = add_function(t, &n->callFrame);
    const cv_function *function = &profile->functions[id];
    cv_id frame = cv_profile_add_frame(profile, CV_NONE, parent, function->location, CV_UNKNOWN);
    n->frame = is_root ? CV_NONE : frame;
    double ticks = 0;
    for (uint32_t i = 0; function->file && i < cv_json_length(n->positionTicks); i++)
        ticks += ticks_at(n, i);
    if (ticks == 0)
        add_share(t, n, frame, 1);
    for (uint32_t i = 0; ticks > 0 && n->samples > 0 && i < n->positionTicks->len; i++) {
        uint32_t line = (uint32_t)g_array_index(n->positionTicks, line_ticks, i).line;
        cv_id location = cv_profile_add_location(profile, id, function->file, line, CV_NONE);
        add_share(t, n, cv_profile_add_frame(profile, CV_NONE, parent, location, CV_UNKNOWN),
                  ticks_at(n, i) / ticks);
    }
}

/* Nodes may come in any order. */
static const char *add_nodes(tree *t)
{
    g_autofree cv_id *path = cv_ids_create(t->count);
    for (cv_id i = 0; i < t->count && !t->profile->error; i++) {
        uint32_t length = 0;
        for (cv_id at = i; at != CV_NONE && !t->nodes[at].is_added; at = t->nodes[at].above) {
            if (length == t->count)
                return "a node is its own ancestor";
            path[length++] = at;
        }
        while (length > 0)
            add_node(t, &t->nodes[path[--length]]);
    }
    return NULL;
}

static const char *add_tree(tree *t, bool is_cut)
{
    const char *fault = link_nodes(t);
    if (fault || (fault = count_samples(t)))
        return fault;
    cv_metric *samples =
        cv_profile_add_metric(t->profile, cv_text_of("samples"), cv_text_of("samples"));
    samples->sampled = true;
    samples->period = 1;
    if (add_up_times(t))
        cv_profile_add_metric(t->profile, cv_text_of("wall time"), cv_text_of("seconds"));
    else if (cv_json_length(t->file->timeDeltas) && !is_cut)
        cv_profile_warn(t->profile, "inconsistent-input",
                        "there is not one time for each sample, so only samples are counted; save "
                        "the profile again");
    find_namesakes(t);
    return add_nodes(t);
}

static bool read_cpuprofile(cv_reading *reading, GError **error)
{
    document file;
    g_auto(cv_json_result) result = {0};
    if (!cv_json_read(reading, &document_shape, &file, &result, error))
        return false;
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) by_name = g_hash_table_new(hash_name, is_same_name);
    const char *fault = "there is no list of \"nodes\"";
    if (cv_json_length(file.nodes))
        fault = add_tree(&(tree){reading->profile, &file, &g_array_index(file.nodes, node, 0),
                                 file.nodes->len, by_id, by_name},
                         result.cut_short);
    return !fault || cv_input_fail(reading->input, error, "%s; copy or record the profile again",
                                   result.cut_short ? "the input ends inside its nodes" : fault);
}

static cv_probe_result looks_like_cpuprofile(cv_text head)
{
    if (!cv_json_starts_object(head))
        return CV_PROBE_NO;
    return (cv_json_has_key(head, "\"nodes\"") && cv_json_has_key(head, "\"callFrame\"")) ||
                   cv_json_has_key(head, "\"timeDeltas\"")
               ? CV_PROBE_YES
               : CV_PROBE_NO;
}

const cv_reader cv_cpuprofile_reader = {
    .format = {.name = "cpuprofile", .label = "V8", .file_stands_for_module = true},
    .probe = looks_like_cpuprofile,
    .read = read_cpuprofile};
