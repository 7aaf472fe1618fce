/* pprof's protobuf: samples that each hold a stack, labels, and a value for every sample type. */
#include "readers/pprof/frames.h"

typedef struct {
    cv_metric *metric;
    double per_unit; /* the file's units in one of the metric's */
    bool varies;     /* samples differ in cost */
} sample_type;

typedef struct {
    cv_pprof_file *file;
    cv_profile *profile;
    cv_pprof_frames *frames;
    sample_type types[CV_MAX_METRICS];
    uint64_t values[CV_MAX_METRICS]; /* of the current sample */
    size_t type_count;
    cv_id counter;         /* the type that counts samples, or CV_NONE */
    double whole, unnamed; /* in the default metric */
} pprof_parser;

typedef struct {
    cv_text name;
    int64_t id;
} thread_labels;

/* Zero for a unit that is no time. */
static double units_in_a_second(cv_text unit)
{
    static const struct {
        const char *name, *symbol;
        double count;
    } units[] = {{"nanosecond", "ns", 1e9},
                 {"microsecond", "us", 1e6},
                 {"millisecond", "ms", 1e3},
                 {"second", "s", 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (cv_text_starts_with(unit, units[i].name) || cv_text_is(unit, units[i].symbol))
            return units[i].count;
    return 0;
}

static bool counts_samples(cv_text name)
{
    return cv_text_is(name, "samples") || cv_text_is(name, "sample");
}

static cv_text unit_to_show(cv_text name, cv_text unit)
{
    if (units_in_a_second(unit) > 0)
        return cv_text_of("seconds");
    if (cv_text_is(unit, "microunits"))
        return cv_text_of("units");
    if (unit.length && !cv_text_is(unit, "count"))
        return unit;
    if (counts_samples(name))
        return cv_text_of("samples");
    return cv_text_of(cv_text_ends_with(name, "objects") ? "objects" : "count");
}

/* Types that share a name stay apart, so that their values are never added. */
static cv_metric *add_distinct_metric(cv_profile *profile, cv_text name, cv_text unit)
{
    const char *interned = cv_profile_intern(profile, name.length ? name : unit);
    bool taken = false;
    for (cv_id id = 0; id < profile->metric_count; id++)
        taken |= profile->metrics[id]->name == interned;
    g_autofree char *distinct =
        g_strdup_printf(taken ? "%s#%u" : "%s", interned, profile->metric_count + 1);
    return cv_profile_add_metric(profile, cv_text_of(distinct), unit);
}

static void add_sample_type(pprof_parser *parser, cv_text message)
{
    cv_pprof_file *file = parser->file;
    cv_pprof_scalars fields = cv_pprof_read_scalars(file, message);
    cv_text name = cv_pprof_string(file, fields.at[PPROF_TYPE_NAME]);
    cv_text unit = cv_pprof_string(file, fields.at[PPROF_TYPE_UNIT]);
    if (MAX(fields.at[PPROF_TYPE_NAME], fields.at[PPROF_TYPE_UNIT]) >= file->strings->len)
        cv_pprof_fail(file, "the input ends before its table of names; copy or record it again");
    if (parser->type_count == CV_MAX_METRICS)
        cv_pprof_fail(file, "there are more sample types than the limit of 256; record fewer");
    if (file->fault)
        return;
    cv_metric *metric = add_distinct_metric(parser->profile, name, unit_to_show(name, unit));
    if (parser->counter == CV_NONE && counts_samples(name) && strcmp(metric->unit, "samples") == 0)
        parser->counter = (cv_id)parser->type_count;
    double per_unit = cv_text_is(unit, "microunits") ? PPROF_MICROUNITS : units_in_a_second(unit);
    parser->types[parser->type_count++] =
        (sample_type){.metric = metric, .per_unit = MAX(per_unit, 1)};
}

/* The count of samples stands behind times, and behind whatever the period is given in. */
static void describe_metrics(pprof_parser *parser)
{
    cv_pprof_file *file = parser->file;
    cv_profile *profile = parser->profile;
    cv_text preferred = cv_pprof_string(file, file->scalars.at[PPROF_DEFAULT_SAMPLE_TYPE]);
    cv_text periodic =
        cv_pprof_string(file, cv_pprof_read_scalars(file, file->period_type).at[PPROF_TYPE_NAME]);
    profile->default_metric = profile->metric_count - 1;
    for (cv_id id = 0; id < profile->metric_count; id++) {
        cv_metric *metric = profile->metrics[id];
        if (cv_text_is(preferred, metric->name))
            profile->default_metric = id;
        metric->sampled = parser->counter != CV_NONE &&
                          (id == parser->counter || cv_text_is(periodic, metric->name) ||
                           strcmp(metric->unit, "seconds") == 0);
    }
}

/* Profilers spell these keys in many ways: "thread id", "thread_id", "thread.id", "ThreadID". */
static void read_label(cv_pprof_file *file, cv_text message, thread_labels *thread)
{
    cv_pprof_scalars label = cv_pprof_read_scalars(file, message);
    cv_text spelt = cv_pprof_string(file, label.at[PPROF_LABEL_KEY]);
    char key[16] = {0};
    for (size_t i = 0, length = 0; i < spelt.length && length < sizeof key - 1; i++)
        if (g_ascii_isalnum(spelt.start[i]))
            key[length++] = g_ascii_tolower(spelt.start[i]);
    static const char *const names[] = {"thread", "threadname", "threadcomm", NULL};
    static const char *const ids[] = {"thread", "threadid", "tid", NULL};
    bool is_name = g_strv_contains(names, key), is_id = g_strv_contains(ids, key);
    if (!is_name && !is_id)
        return;

    cv_text text = cv_pprof_string(file, label.at[PPROF_LABEL_STRING]), rest = text;
    uint64_t number = label.at[PPROF_LABEL_NUMBER];
    bool numeric = text.length == 0 || (cv_scan_count(&rest, &number) && rest.length == 0);
    if (is_id && numeric && number <= INT64_MAX)
        thread->id = (int64_t)number;
    else if (text.length && (is_name || thread->name.length == 0))
        thread->name = text;
}

static void add_values(pprof_parser *parser, cv_id stack, bool named)
{
    const uint64_t *values = parser->values;
    cv_profile *profile = parser->profile;
    for (size_t i = 0; i < parser->type_count; i++) {
        sample_type *type = &parser->types[i];
        cv_metric *metric = type->metric;
        double cost = (double)values[i] / type->per_unit;
        cv_profile_add_cost(profile, &metric->frame_self, stack, cost);
        if (i == profile->default_metric) {
            parser->whole += cost;
            parser->unnamed += named ? 0 : cost;
        }
        if (!metric->sampled)
            continue;
        double count = (double)values[parser->counter];
        cv_profile_add_cost(profile, &metric->frame_samples, stack, count);
        if (values[i] == 0 && count == 0)
            continue;
        double each = count > 0 ? (double)values[i] / count / type->per_unit : 0;
        type->varies |= each == 0 || (metric->period != 0 && metric->period != each);
        metric->period = type->varies ? 0 : each;
    }
}

static void add_sample(pprof_parser *parser, cv_text message)
{
    cv_pprof_file *file = parser->file;
    uint64_t number;
    size_t count = 0;
    thread_labels labels = {.id = -1};
    for (cv_pprof_field field; cv_pprof_next_field(file, &message, &field);) {
        if (field.number == PPROF_SAMPLE_LOCATION) {
            while (cv_pprof_next_varint(file, &field.bytes, &number))
                cv_pprof_frames_push(parser->frames, number);
        } else if (field.number == PPROF_SAMPLE_VALUE) {
            for (; cv_pprof_next_varint(file, &field.bytes, &number); count++) {
                bool is_negative = number > INT64_MAX;
                parser->values[count % CV_MAX_METRICS] = is_negative ? 0 : number;
                if (is_negative && count < parser->type_count)
                    parser->types[count].metric->had_negatives = true;
            }
        } else if (field.number == PPROF_SAMPLE_LABEL && field.delimited) {
            read_label(file, field.bytes, &labels);
        }
    }
    if (count != parser->type_count) {
        cv_pprof_fail(file, "a sample does not have one value for each sample type, so the profile "
                            "is damaged; copy or record it again");
    } else if (!file->fault) {
        cv_id thread = labels.name.length || labels.id >= 0
                           ? cv_profile_add_thread(parser->profile, labels.name, labels.id)
                           : CV_NONE;
        bool named = false;
        cv_id stack = cv_pprof_frames_take(parser->frames, thread, &named);
        add_values(parser, stack, named);
    }
}

static void for_each(pprof_parser *parser, uint64_t number, void (*add)(pprof_parser *, cv_text))
{
    cv_text rest = parser->file->bytes;
    cv_pprof_field field;
    while (!parser->profile->error && cv_pprof_next_field(parser->file, &rest, &field))
        if (field.number == number)
            add(parser, field.bytes);
}

static void add_samples(pprof_parser *parser)
{
    cv_pprof_file *file = parser->file;
    for_each(parser, PPROF_SAMPLE_TYPE, add_sample_type);
    if (parser->type_count == 0) {
        cv_pprof_fail(file, "there are no sample types, so this is not a whole pprof protobuf; "
                            "copy it again, or convert an older format with pprof -proto");
        return;
    }
    describe_metrics(parser);
    for_each(parser, PPROF_SAMPLE, add_sample);
    if (parser->profile->frame_count == 0 && file->cut)
        cv_pprof_fail(file, "the input ends before its first sample; copy it again");
    if (file->mappings.records->len)
        parser->profile->title = cv_profile_intern(parser->profile, cv_pprof_module(file, 0));
}

static bool has_synthetic_stacks(const cv_pprof_file *file)
{
    for (guint i = 0; i < file->strings->len; i++)
        if (cv_text_is(g_array_index(file->strings, cv_text, i), PPROF_SYNTHETIC_STACKS))
            return true;
    return false;
}

static bool read_pprof(cv_reading *reading, GError **error)
{
    cv_text bytes;
    if (!cv_input_read_all(reading->input, &bytes, error))
        return false;
    g_auto(cv_pprof_file) file;
    cv_pprof_file_init(&file, bytes, cv_input_was_cut(reading->input));
    g_autoptr(cv_pprof_frames) frames = cv_pprof_frames_create(&file, reading);
    pprof_parser parser = {
        .file = &file, .profile = reading->profile, .frames = frames, .counter = CV_NONE};
    add_samples(&parser);
    if (file.fault && cv_reading_ok(reading))
        return cv_input_fail(reading->input, error, "%s", file.fault);
    if (reading->profile->frame_count == 0)
        return cv_input_fail_as_empty(
            reading->input, error,
            "the profile holds no samples; record for longer, while the program is busy");
    if (has_synthetic_stacks(&file))
        cv_profile_warn(reading->profile, "synthetic-stacks", PPROF_SYNTHETIC_STACKS);
    if (file.cut)
        cv_reading_cut_short(reading, "inside the profile's tables");
    else if (parser.unnamed > parser.whole / 10)
        cv_profile_warn(reading->profile, "missing-symbols",
                        "%.0f%% of the cost is in code without symbols; name the executable "
                        "before the profile, and give its libraries' folder to --symbol-path",
                        100 * parser.unnamed / parser.whole);
    return true;
}

const cv_reader cv_pprof_reader = {.format = {.name = "pprof", .refuses_negatives = true},
                                   .probe = cv_pprof_probe,
                                   .read = read_pprof};
