/* Chrome's trace events: spans of time on each thread, whole ("X") or as a beginning and an end. */
#include "readers/chrome/event.h"
#include "readers/chrome/nesting.h"
#include "readers/json/probe.h"
#include "readers/text_cache.h"

#include <inttypes.h>

/* How far down an end looks for its beginning. */
enum { MOST_MISSED_ENDS = 256 };

typedef struct {
    const char *name;
    cv_span span;
} beginning;

/* A thread, by the trace's own ids. */
typedef struct {
    const char *pid, *tid, *name;
    cv_id number;
    GArray *open, *open_includes; /* of beginning */
    int64_t time, latest;         /* of the last beginning or end; and of anything */
    uint32_t step;                /* counts those at `time` */
    cv_span last;
    bool has_time, has_spans;
    bool is_forked; /* so it ends calls that its parent began */
} track;

typedef struct {
    cv_reading *reading;
    cv_spans *spans;
    GPtrArray *tracks;
    GHashTable *tracks_by_id, *process_names;
    cv_text_cache locations;
    int64_t children_lead; /* how much more often a child came before its parent than after */
    uint64_t unpaired, preemptions;
    bool has_includes;
} trace_reader;

static unsigned hash_track(const void *key)
{
    const track *t = key;
    return cv_hash_numbers((uintptr_t)t->pid, (uintptr_t)t->tid);
}

static gboolean is_same_track(const void *left, const void *right)
{
    const track *a = left, *b = right;
    return a->pid == b->pid && a->tid == b->tid;
}

static void destroy_track(void *data)
{
    track *t = data;
    g_array_unref(t->open);
    g_array_unref(t->open_includes);
    g_free(t);
}

/* uftrace gives the main thread no "tid". */
static track *track_of(trace_reader *reader, const cv_chrome_event *event)
{
    track key = {event->pid, event->tid ? event->tid : event->pid, .latest = INT64_MIN};
    track *found = g_hash_table_lookup(reader->tracks_by_id, &key);
    if (found)
        return found;
    key.number = reader->tracks->len;
    key.open = g_array_new(false, false, sizeof(beginning));
    key.open_includes = g_array_new(false, false, sizeof(beginning));
    found = g_memdup2(&key, sizeof key);
    g_ptr_array_add(reader->tracks, found);
    g_hash_table_add(reader->tracks_by_id, found);
    return found;
}

/* LLVM's events name an activity, and their detail the header, template or function. */
static cv_id locate_detail(cv_profile *profile, const char *activity, const char *detail)
{
    bool is_header = strcmp(activity, "Source") == 0;
    g_autofree char *tidied = is_header && g_path_is_absolute(detail)
                                  ? g_canonicalize_filename(detail, "/")
                                  : cv_demangle(cv_text_of(detail));
    detail = tidied ? tidied : detail;
    g_autofree char *name = g_strconcat(activity, " ", detail, NULL);
    return cv_locate(profile, &(cv_frame_text){.module = cv_text_of(activity),
                                               .file = cv_text_of(is_header ? detail : NULL),
                                               .name = cv_text_of(name)});
}

static cv_id locate(trace_reader *reader, const cv_chrome_event *event)
{
    const char *names[] = {event->name, event->args.detail};
    cv_text key = {(const char *)names, sizeof names};
    cv_id location = cv_text_cache_find(&reader->locations, key);
    if (location != CV_NONE)
        return location;
    cv_profile *profile = reader->reading->profile;
    location = event->name && event->args.detail
                   ? locate_detail(profile, event->name, event->args.detail)
                   : cv_locate(profile, &(cv_frame_text){.name = cv_text_of(event->name)});
    cv_text_cache_add(&reader->locations, key, location);
    return location;
}

static bool holds(cv_span outer, cv_span inner)
{
    return inner.start < inner.end && outer.start <= inner.start && inner.end <= outer.end;
}

static void add_span(trace_reader *reader, track *t, cv_span span)
{
    if (t->open->len == 0)
        reader->children_lead += holds(span, t->last) - holds(t->last, span);
    t->last = span;
    t->latest = MAX(t->latest, span.end);
    t->has_spans = true;
    cv_spans_add(reader->spans, span);
}

static cv_span start_span(trace_reader *reader, const track *t, const cv_chrome_event *event)
{
    int64_t time = event->ts.nanoseconds;
    uint32_t step = time == t->time ? t->step : 0;
    return (cv_span){time, time, step, step, t->number, locate(reader, event)};
}

static void add_whole(trace_reader *reader, const cv_chrome_event *event)
{
    /* LLVM ends with a row for each activity's sum. */
    if (event->args.average && event->name && g_str_has_prefix(event->name, "Total "))
        return;
    if (!event->dur.is_given || event->dur.nanoseconds < 0) {
        cv_reading_skip_line(reader->reading, "an \"X\" event needs a \"dur\" of 0 or more");
        return;
    }
    track *t = track_of(reader, event);
    cv_span span = start_span(reader, t, event);
    span.end += event->dur.nanoseconds;
    add_span(reader, t, span);
}

static void set_clock(track *t, int64_t time)
{
    t->step = t->has_time && time == t->time ? t->step + 1 : 0;
    t->has_time = true;
    t->time = time;
    t->latest = MAX(t->latest, time);
}

static void end_innermost(trace_reader *reader, track *t, GArray *open, int64_t time, uint32_t step)
{
    cv_span span = g_array_index(open, beginning, open->len - 1).span;
    g_array_set_size(open, open->len - 1);
    /* An open span lasts until the end of its thread, which may be too long to subtract. */
    span.end = MIN(time, INT64_MAX / 2);
    span.end_step = step;
    if (span.end >= span.start)
        add_span(reader, t, span);
    else
        reader->unpaired++;
}

/* An end need not have a name. */
static void add_end(trace_reader *reader, track *t, GArray *open, const cv_chrome_event *event)
{
    unsigned missed = 0, reach = MIN(open->len, MOST_MISSED_ENDS);
    while (missed < reach && event->name &&
           g_array_index(open, beginning, open->len - 1 - missed).name != event->name)
        missed++;
    t->is_forked |= !open->len && !t->has_spans && event->name &&
                    (g_str_has_suffix(event->name, "fork") || strcmp(event->name, "daemon") == 0);
    if (t->is_forked && !open->len)
        return;
    if (missed == reach) {
        /* uftrace writes only the end of a pre-emption. */
        ++*(g_strcmp0(event->name, "linux:schedule") == 0 ? &reader->preemptions
                                                          : &reader->unpaired);
        return;
    }
    reader->unpaired += missed;
    for (unsigned i = 0; i <= missed; i++)
        end_innermost(reader, t, open, event->ts.nanoseconds, open == t->open ? t->step : 0);
}

static void add_boundary(trace_reader *reader, const cv_chrome_event *event, bool is_include)
{
    track *t = track_of(reader, event);
    GArray *open = is_include ? t->open_includes : t->open;
    reader->has_includes |= is_include;
    if (!is_include)
        set_clock(t, event->ts.nanoseconds);
    if (g_ascii_toupper(*event->ph) == 'E') {
        add_end(reader, t, open, event);
        return;
    }
    beginning begun = {event->name, start_span(reader, t, event)};
    g_array_append_val(open, begun);
    if (open->len > CV_MAX_DEPTH && cv_reading_ok(reader->reading))
        cv_fail(&reader->reading->profile->error,
                "over the limit of %d frames in a stack; give each \"B\" event its \"E\"",
                CV_MAX_DEPTH);
}

/* uftrace writes "[id] name". */
static const char *without_id(const char *name)
{
    cv_text rest = cv_text_of(name);
    uint64_t id;
    return cv_scan_literal(&rest, "[") && cv_scan_count(&rest, &id) && cv_scan_literal(&rest, "] ")
               ? rest.start
               : name;
}

static void add_name(trace_reader *reader, const cv_chrome_event *event)
{
    const char *name =
        cv_profile_intern(reader->reading->profile, cv_text_of(without_id(event->args.name)));
    if (g_strcmp0(event->name, "thread_name") == 0)
        track_of(reader, event)->name = name;
    else if (g_strcmp0(event->name, "process_name") == 0)
        g_hash_table_insert(reader->process_names, (void *)event->pid, (void *)name);
}

static void take_event(void *data, const cv_chrome_event *event)
{
    trace_reader *reader = data;
    if (!event->ph && (event->name || event->ts.is_given))
        cv_reading_skip_line(reader->reading, "an event needs a \"ph\"");
    int phase = event->ph && !event->ph[1] ? event->ph[0] : 0;
    /* Asynchronous events belong to no stack, except clang's for headers, since version 19. */
    bool is_include = (phase == 'b' || phase == 'e') && g_strcmp0(event->cat, "Source") == 0;
    if (phase == 'M')
        add_name(reader, event);
    else if (phase != 'X' && phase != 'B' && phase != 'E' && !is_include)
        return;
    else if (!event->ts.is_given)
        cv_reading_skip_line(reader->reading, "an event needs a \"ts\" in microseconds");
    else if (phase == 'X')
        add_whole(reader, event);
    else
        add_boundary(reader, event, is_include);
}

static void end_open_spans(trace_reader *reader, track *t, GArray *open)
{
    reader->unpaired += open->len;
    while (open->len)
        end_innermost(reader, t, open, t->latest, UINT32_MAX);
}

static cv_id add_thread(const trace_reader *reader, const track *t)
{
    cv_profile *profile = reader->reading->profile;
    const char *process = g_hash_table_lookup(reader->process_names, t->pid);
    /* uftrace names a thread as if it were a process. */
    const track *named =
        t->name ? t : g_hash_table_lookup(reader->tracks_by_id, &(track){.pid = t->tid, t->tid});
    const char *name = named && named->name ? named->name : process;
    profile->title = profile->title ? profile->title : process;
    int64_t id = -1;
    if (t->tid && !g_ascii_string_to_signed(t->tid, 10, 0, INT64_MAX, &id, NULL))
        name = t->name ? t->name : t->tid;
    return name || id >= 0 ? cv_profile_add_thread(profile, cv_text_of(name), id) : CV_NONE;
}

static void warn_of_flaws(const trace_reader *reader, uint64_t overlaps)
{
    cv_profile *profile = reader->reading->profile;
    if (reader->unpaired)
        cv_profile_warn(profile, "unbalanced-trace",
                        "%" PRIu64 " of the beginnings and ends have no partner, so some costs are "
                        "wrong; trace the whole run, and write each thread's events in order",
                        reader->unpaired);
    /* clang reads ahead, so a header may begin or end inside a declaration. */
    if (overlaps && !reader->has_includes)
        cv_profile_warn(profile, "unbalanced-trace",
                        "%" PRIu64 " of the events outlast the one in which they start, which "
                        "may not be their caller; give concurrent work a \"tid\" of its own",
                        overlaps);
    if (reader->preemptions)
        cv_profile_warn(profile, "misattributed",
                        "the program was pre-empted, and the wait counts as time in the function "
                        "that was running; if that matters, trace on a quieter machine");
}

static bool add_frames(trace_reader *reader, GError **error)
{
    cv_reading *reading = reader->reading;
    g_autofree cv_id *threads = cv_ids_create(reader->tracks->len);
    for (unsigned i = 0; i < reader->tracks->len; i++) {
        track *t = reader->tracks->pdata[i];
        end_open_spans(reader, t, t->open);
        end_open_spans(reader, t, t->open_includes);
        if (t->has_spans)
            threads[i] = add_thread(reader, t);
    }
    warn_of_flaws(
        reader, cv_nest_spans(reading->profile, reader->spans, threads, reader->children_lead > 0));
    return reading->profile->frame_count || reading->skipped_lines ||
           cv_input_fail(reading->input, error,
                         "there are no events with a duration (\"ph\" of \"X\", or \"B\" and "
                         "\"E\"); check that the trace is whole, or for JavaScript, save a "
                         ".cpuprofile");
}

static bool read_chrome(cv_reading *reading, GError **error)
{
    g_autoptr(cv_spans) spans = cv_spans_create();
    g_autoptr(GPtrArray) tracks = g_ptr_array_new_with_free_func(destroy_track);
    g_autoptr(GHashTable) tracks_by_id = g_hash_table_new(hash_track, is_same_track);
    g_autoptr(GHashTable) process_names = g_hash_table_new(NULL, NULL);
    trace_reader reader = {reading, spans, tracks, tracks_by_id, .process_names = process_names};
    bool is_read = cv_chrome_read_events(reading, take_event, &reader, error);
    cv_text_cache_finish(&reader.locations);
    return is_read && add_frames(&reader, error);
}

static cv_probe_result looks_like_chrome(cv_text head)
{
    bool is_trace = cv_json_starts_object(head)
                        ? cv_json_has_key(head, "\"traceEvents\"")
                        : cv_json_starts_list_of_objects(head) && cv_json_has_key(head, "\"ph\"");
    return is_trace ? CV_PROBE_YES : CV_PROBE_NO;
}

const cv_reader cv_chrome_reader = {
    .format = {.name = "chrome",
               .label = "trace events",
               .verb = "traced",
               .if_no_calls = "no event lies inside another on the same thread"},
    .probe = looks_like_chrome,
    .read = read_chrome};
