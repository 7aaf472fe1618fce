/* pprof's profile.proto, gzipped. */
#include "callviz/output.h"
#include "callviz/stacks.h"
#include "output/stacks/amounts.h"
#include "readers/pprof/fields.h"

#include <math.h>

#define ZLIB_CONST
#include <zlib.h>

typedef struct {
    const cv_profile *stacks;
    GString *out, *message, *part; /* the Profile; one of its fields; a field of that */
    GString *strings;              /* the table, as fields */
    GHashTable *string_ids, *mapping_ids;
    const char **files; /* by function; NULL until it is written */
    GPtrArray *amounts; /* for each sample type, by frame */
} encoder;

static void put_varint(GString *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

static void put_number(GString *out, unsigned field, uint64_t value)
{
    if (value == 0)
        return;
    put_varint(out, field << 3);
    put_varint(out, value);
}

static void put_bytes(GString *out, unsigned field, cv_text bytes)
{
    put_varint(out, field << 3 | 2);
    put_varint(out, bytes.length);
    g_string_append_len(out, bytes.start, (gssize)bytes.length);
}

/* Empties `message` for its next use. */
static void put_message(GString *out, unsigned field, GString *message)
{
    put_bytes(out, field, (cv_text){message->str, message->len});
    g_string_truncate(message, 0);
}

/* Numbers keys from 1, as they come. Returns whether this one is new. */
static bool find_id(GHashTable *ids, const char *key, uint64_t *id)
{
    if ((*id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, key))))
        return false;
    *id = g_hash_table_size(ids) + 1;
    g_hash_table_insert(ids, g_strdup(key), GUINT_TO_POINTER(*id));
    return true;
}

static void put_string(encoder *e, GString *out, unsigned field, const char *text)
{
    uint64_t id = 0;
    if (text && *text && find_id(e->string_ids, text, &id))
        put_bytes(e->strings, PPROF_STRING, cv_text_of(text));
    put_number(out, field, id);
}

static void put_type(encoder *e, unsigned field, const char *name, const char *unit)
{
    put_string(e, e->message, PPROF_TYPE_NAME, name);
    put_string(e, e->message, PPROF_TYPE_UNIT, unit);
    put_message(e->out, field, e->message);
}

static bool add_sample_type(encoder *e, const char *name, const char *unit, const cv_column *costs,
                            double scale, GError **error)
{
    uint64_t *amounts = cv_round_costs(e->stacks, costs, scale, error);
    if (amounts)
        g_ptr_array_add(e->amounts, amounts);
    put_type(e, PPROF_SAMPLE_TYPE, name, unit);
    return amounts != NULL;
}

static const char *choose_unit(const cv_metric *metric, double *scale)
{
    bool is_time = strcmp(metric->unit, "seconds") == 0, is_fine = cv_has_fine_weights(metric);
    *scale = is_time ? CV_NANOSECONDS : is_fine ? PPROF_MICROUNITS : 1;
    if (is_time || is_fine)
        return is_time ? "nanoseconds" : "microunits";
    bool is_count = strcmp(metric->name, "samples") == 0 && strcmp(metric->unit, "samples") == 0;
    return is_count ? "count" : metric->unit;
}

/* A file has one count of samples, and it goes to the first metric, which is the default. */
static bool add_sample_types(encoder *e, GError **error)
{
    const cv_profile *stacks = e->stacks;
    const cv_metric *first = stacks->metrics[0];
    bool needs_counts = first->sampled && strcmp(first->unit, "samples") != 0;
    double scale;
    for (cv_id m = 0; m < stacks->metric_count; m++) {
        const cv_metric *metric = stacks->metrics[m];
        const char *unit = choose_unit(metric, &scale);
        needs_counts &= strcmp(metric->name, "samples") != 0;
        if (!add_sample_type(e, metric->name, unit, &metric->frame_self, scale, error))
            return false;
    }
    put_string(e, e->out, PPROF_DEFAULT_SAMPLE_TYPE, first->name);
    if (first->sampled) {
        put_type(e, PPROF_PERIOD_TYPE, first->name, choose_unit(first, &scale));
        put_number(e->out, PPROF_PERIOD, (uint64_t)MIN(round(first->period * scale), 0x1p62));
    }
    return !needs_counts || add_sample_type(e, "samples", "count", &first->frame_samples, 1, error);
}

/* It is marked as having all its names, so that pprof does not look for the file. */
static uint64_t add_mapping(encoder *e, const char *module)
{
    uint64_t id = 0;
    if (module && find_id(e->mapping_ids, module, &id)) {
        put_number(e->part, PPROF_ID, id);
        put_string(e, e->part, PPROF_MAPPING_FILE, module);
        for (unsigned flag = PPROF_MAPPING_HAS_FUNCTIONS; flag <= PPROF_MAPPING_HAS_INLINING;
             flag++)
            put_number(e->part, flag, true);
        put_message(e->out, PPROF_MAPPING, e->part);
    }
    return id;
}

/* Lines have no files here, so a function that has none takes that of a line. */
static const char *add_function(encoder *e, const cv_location *location)
{
    const cv_function *function = &e->stacks->functions[location->function];
    const char **file = &e->files[location->function];
    if (*file)
        return *file;
    *file = function->file ? function->file : location->file ? location->file : "";
    put_number(e->part, PPROF_ID, location->function + 1);
    put_string(e, e->part, PPROF_FUNCTION_NAME, function->name);
    put_string(e, e->part, PPROF_FUNCTION_FILE, *file);
    put_number(e->part, PPROF_FUNCTION_LINE, function->line);
    put_message(e->out, PPROF_FUNCTION, e->part);
    return *file;
}

static void add_location(encoder *e, cv_id id)
{
    const cv_location *all = e->stacks->locations;
    put_number(e->message, PPROF_ID, id + 1);
    put_number(e->message, PPROF_LOCATION_MAPPING,
               add_mapping(e, e->stacks->functions[all[id].host].module));
    for (; id != CV_NONE; id = all[id].inlined_into) {
        const char *file = add_function(e, &all[id]);
        put_number(e->part, PPROF_LINE_FUNCTION, all[id].function + 1);
        put_number(e->part, PPROF_LINE_NUMBER, all[id].file == file ? all[id].line : 0);
        put_message(e->message, PPROF_LOCATION_LINE, e->part);
    }
    put_message(e->out, PPROF_LOCATION, e->message);
}

static bool has_amounts(const encoder *e, cv_id frame)
{
    for (guint i = 0; i < e->amounts->len; i++)
        if (((const uint64_t *)e->amounts->pdata[i])[frame])
            return true;
    return false;
}

static bool add_samples(encoder *e, GError **error)
{
    const cv_profile *stacks = e->stacks;
    uint64_t depths = 0;
    for (cv_id leaf = 0; leaf < stacks->frame_count; leaf++)
        depths += has_amounts(e, leaf) ? stacks->frames[leaf].depth : 0;
    if (depths > CV_MAX_FRAMES)
        return cv_fail(error, CV_TOO_MANY_FRAMES);
    g_autofree bool *is_used = g_new0(bool, stacks->location_count + 1);
    for (cv_id leaf = 0; leaf < stacks->frame_count; leaf++) {
        if (!has_amounts(e, leaf))
            continue;
        for (cv_id i = leaf; i != CV_NONE; i = stacks->frames[i].parent) {
            put_varint(e->part, stacks->frames[i].location + 1);
            is_used[stacks->frames[i].location] = true;
        }
        put_message(e->message, PPROF_SAMPLE_LOCATION, e->part);
        for (guint i = 0; i < e->amounts->len; i++)
            put_varint(e->part, ((const uint64_t *)e->amounts->pdata[i])[leaf]);
        put_message(e->message, PPROF_SAMPLE_VALUE, e->part);
        put_message(e->out, PPROF_SAMPLE, e->message);
    }
    /* Backwards, as a function's first location is the one without a line. */
    for (cv_id l = stacks->location_count; l-- > 0;)
        if (is_used[l])
            add_location(e, l);
    return true;
}

static bool append_gzipped(GString *out, const GString *data, GError **error)
{
    enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };
    if (data->len > CV_MAX_UNPACKED)
        return cv_fail(error, "the pprof profile would pass the limit of 1 GiB; leave small "
                              "functions out with -n");
    z_stream stream = {.next_in = (const Bytef *)data->str, .avail_in = (uInt)data->len};
    int status = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                              Z_DEFAULT_STRATEGY);
    if (status == Z_OK) {
        size_t start = out->len;
        stream.avail_out = (uInt)deflateBound(&stream, data->len);
        stream.next_out = (Bytef *)g_string_set_size(out, start + stream.avail_out)->str + start;
        status = deflate(&stream, Z_FINISH);
        g_string_truncate(out, start + stream.total_out);
        deflateEnd(&stream);
    }
    return status == Z_STREAM_END || cv_fail(error, "cannot gzip the profile: %s", zError(status));
}

static GHashTable *create_ids(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

bool cv_write_pprof(GString *out, const cv_graph *const *graphs, size_t count, const char *title,
                    GError **error)
{
    g_autoptr(cv_profile) stacks = cv_stacks_create(graphs, count, true, error);
    if (!stacks)
        return false;
    g_autoptr(GString) plain = g_string_new(NULL);
    g_autoptr(GString) message = g_string_new(NULL);
    g_autoptr(GString) part = g_string_new(NULL);
    g_autoptr(GString) strings = g_string_new(NULL);
    g_autoptr(GHashTable) string_ids = create_ids();
    g_autoptr(GHashTable) mapping_ids = create_ids();
    g_autofree const char **files = g_new0(const char *, stacks->function_count + 1);
    g_autoptr(GPtrArray) amounts = g_ptr_array_new_with_free_func(g_free);
    encoder e = {stacks, plain, message, part, strings, string_ids, mapping_ids, files, amounts};
    put_bytes(strings, PPROF_STRING, cv_text_of(""));
    if (!add_sample_types(&e, error))
        return false;
    add_mapping(&e, title); /* the first one is the program's */
    if (cv_stacks_are_synthetic(graphs[0]))
        put_string(&e, plain, PPROF_COMMENT, PPROF_SYNTHETIC_STACKS);
    if (!add_samples(&e, error))
        return false;
    g_string_append_len(plain, strings->str, (gssize)strings->len);
    return append_gzipped(out, plain, error);
}
