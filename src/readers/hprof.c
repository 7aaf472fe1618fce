/* The text output of Java's HPROF agent: numbered stack traces, then tables that rank them. */
#include "readers/reader.h"

#include <math.h>

typedef enum { CPU_SAMPLES, CPU_TIME, MONITOR_TIME, SITES, NO_TABLE } table_kind;

static const char *const table_titles[] = {"CPU SAMPLES", "CPU TIME (ms)", "MONITOR TIME", "SITES"};

/* A frame is made a function only if some table ranks its trace. */
typedef struct {
    const char *name, *file;
    uint32_t line;
} frame;

typedef struct {
    cv_id thread;
    guint first_frame, depth; /* innermost first */
    cv_id stack;              /* CV_NONE until it is ranked */
} trace;

typedef struct {
    cv_id trace;
    double live_bytes, allocated_bytes;
} site;

typedef struct {
    cv_reading *reading;
    GArray *frames, *traces, *stack;
    GArray *sites;            /* of the last SITES table, as each one repeats those before it */
    GHashTable *trace_by_id;  /* to an index in `traces`, plus one */
    GHashTable *thread_names; /* by id */
    bool in_trace;
    table_kind table;
    cv_metric *metric;
    double stated, listed, rounding; /* the open table's whole, its rows' sum, and their error */
    guint deepest;
    uint64_t ranked, at_depth_limit; /* traces; and the deepest ones that start at no entry point */
} parser;

static bool scan_id(cv_text *text, guint *id)
{
    uint64_t value;
    cv_scan_blanks(text);
    if (!cv_scan_count(text, &value) || value > G_MAXUINT)
        return false;
    *id = (guint)value;
    return true;
}

static bool skip_past(cv_text *text, const char *mark)
{
    const char *found = cv_text_find(*text, mark);
    if (found)
        *text = cv_text_between(found + strlen(mark), text->start + text->length);
    return found;
}

/* THREAD START (obj=5000012d, id = 200001, name="main", group="main") */
static void read_thread(parser *p, cv_text line)
{
    guint id;
    if (!skip_past(&line, "id =") || !scan_id(&line, &id) || !skip_past(&line, "name=\""))
        return;
    const char *end = cv_text_find(line, "\", group=");
    if (end)
        g_hash_table_insert(p->thread_names, GUINT_TO_POINTER(id),
                            g_strndup(line.start, (size_t)(end - line.start)));
}

/* "TRACE 300556:" or "TRACE 300556: (thread=200001)", after its first word. */
static bool start_trace(parser *p, cv_text line)
{
    guint id, thread;
    if (!scan_id(&line, &id) || !cv_scan_literal(&line, ":"))
        return false;
    trace added = {.thread = CV_NONE, .first_frame = p->frames->len, .stack = CV_NONE};
    if (skip_past(&line, "(thread=") && scan_id(&line, &thread) && cv_scan_literal(&line, ")")) {
        const char *name = g_hash_table_lookup(p->thread_names, GUINT_TO_POINTER(thread));
        added.thread = cv_profile_add_thread(p->reading->profile, cv_text_of(name), thread);
    }
    g_array_append_val(p->traces, added);
    g_hash_table_insert(p->trace_by_id, GUINT_TO_POINTER(id), GUINT_TO_POINTER(p->traces->len));
    return true;
}

/* "java.io.File.close(File.java:543)". The file may be "<Unknown Source>", and the line
 * "Unknown line" or "Native method". */
static bool parse_frame(cv_profile *profile, cv_text line, frame *parsed)
{
    const char *open = memrchr(line.start, '(', line.length);
    if (!open || open == line.start || !cv_text_ends_with(line, ")"))
        return false;
    cv_text file = cv_text_between(open + 1, line.start + line.length - 1);
    const char *colon = memrchr(file.start, ':', file.length);
    if (colon) {
        cv_text number = cv_text_between(colon + 1, file.start + file.length);
        scan_id(&number, &parsed->line);
        file = cv_text_between(file.start, colon);
    }
    parsed->name = cv_profile_intern(profile, cv_text_trim(cv_text_between(line.start, open)));
    if (!cv_text_find(file, "Unknown Source") && !cv_text_is(file, "Native Method"))
        parsed->file = cv_profile_intern(profile, file);
    return true;
}

/* An unreadable frame keeps its place, or its neighbours would seem to call each other. */
static void read_frame(parser *p, cv_text line)
{
    frame parsed = {0};
    if (!parse_frame(p->reading->profile, line, &parsed) && !cv_text_is(line, "<empty>"))
        cv_reading_skip_line(p->reading, "not a stack frame");
    g_array_append_val(p->frames, parsed);
    g_array_index(p->traces, trace, p->traces->len - 1).depth++;
}

static cv_id locate(const parser *p, const frame *from)
{
    return cv_locate(p->reading->profile, &(cv_frame_text){.file = cv_text_of(from->file),
                                                           .name = cv_text_of(from->name),
                                                           .line = from->line});
}

/* The file does not state its depth limit, but cut traces all have just that many frames. */
static void count_depth(parser *p, guint depth, const frame *outermost)
{
    cv_text name = cv_text_of(outermost->name);
    if (depth > p->deepest) {
        p->deepest = depth;
        p->at_depth_limit = 0;
    }
    p->ranked++;
    p->at_depth_limit += depth == p->deepest && name.length && !cv_text_ends_with(name, ".main") &&
                         !cv_text_ends_with(name, ".run");
}

static cv_id node_of(parser *p, cv_id id)
{
    static const frame unknown = {0};
    trace *ranked = &g_array_index(p->traces, trace, id);
    if (ranked->stack != CV_NONE)
        return ranked->stack;
    guint depth = MAX(ranked->depth, 1);
    const frame *frames =
        ranked->depth ? &g_array_index(p->frames, frame, ranked->first_frame) : &unknown;
    g_array_set_size(p->stack, depth);
    for (guint i = 0; i < depth; i++)
        g_array_index(p->stack, cv_id, i) = locate(p, &frames[depth - 1 - i]);
    count_depth(p, depth, &frames[depth - 1]);
    ranked->stack = cv_profile_add_stack(p->reading->profile, ranked->thread,
                                         &g_array_index(p->stack, cv_id, 0), depth);
    return ranked->stack;
}

static cv_metric *add_metric(const parser *p, const char *name, const char *unit)
{
    return cv_profile_add_metric(p->reading->profile, cv_text_of(name), cv_text_of(unit));
}

/* The agent leaves out rows below its `cutoff`, but counts them in the total. */
static void end_table(parser *p)
{
    if (p->metric && p->stated - p->listed > p->rounding)
        p->metric->omitted += p->stated - p->listed;
    p->table = NO_TABLE;
    p->metric = NULL;
}

/* "CPU SAMPLES BEGIN (total = 3362) Fri Dec 18 16:33:36 2009", after BEGIN. */
static void start_table(parser *p, table_kind table, cv_text line)
{
    uint64_t total = 0;
    if (table != SITES && !(skip_past(&line, "total =") && cv_scan_blanks(&line) &&
                            cv_scan_count(&line, &total) && line.length)) {
        cv_reading_skip_line(p->reading, "a table's title without its total");
        return;
    }
    p->table = table;
    p->stated = table == CPU_SAMPLES ? (double)total : (double)total / 1000;
    p->listed = p->rounding = 0;
    if (table == SITES) {
        g_array_set_size(p->sites, 0);
    } else if (table == CPU_SAMPLES) {
        /* The file does not give the sampling interval. */
        p->metric = add_metric(p, "cpu time", "samples");
        p->metric->sampled = true;
        p->metric->period = 1;
    } else {
        p->metric = add_metric(p, table == CPU_TIME ? "method time" : "monitor wait", "seconds");
    }
    if (table == CPU_TIME)
        cv_profile_warn(p->reading->profile, "missing-entries",
                        "HPROF lists no trace that took less than a millisecond, so call counts "
                        "are lower bounds; a smaller depth, with cutoff=0, loses fewer");
}

static bool read_title(parser *p, cv_text line)
{
    for (table_kind table = 0; table < NO_TABLE; table++) {
        cv_text rest = line;
        if (!cv_scan_literal(&rest, table_titles[table]) || !cv_scan_blanks(&rest))
            continue;
        bool begins = cv_scan_literal(&rest, "BEGIN");
        if (!begins && !cv_text_is(rest, "END"))
            return false;
        end_table(p);
        if (begins)
            start_table(p, table, rest);
        return true;
    }
    return false;
}

static bool scan_column(cv_text *text, const char *suffix, double *value)
{
    return cv_scan_local_number(text, value) && *value < 1e18 && cv_scan_literal(text, suffix) &&
           cv_scan_blanks(text);
}

static void add_cost(parser *p, cv_id ranked, double percent, double count)
{
    cv_profile *profile = p->reading->profile;
    cv_id stack = node_of(p, ranked);
    /* The agent counts whole milliseconds, which undoes the rounding of a short run's shares. */
    double cost = p->table == CPU_SAMPLES ? count : round(p->stated * percent * 10) / 1000;
    if (!cv_reading_ok(p->reading))
        return;
    p->listed += cost;
    cv_profile_add_cost(profile, &p->metric->frame_self, stack, cost);
    if (p->table == CPU_SAMPLES)
        cv_profile_add_cost(profile, &p->metric->frame_samples, stack, count);
    else
        p->rounding += p->stated * 0.005 / 100;
    if (p->table == CPU_TIME) {
        cv_profile_frame at = profile->frames[stack];
        cv_profile_add_frame(profile, at.thread, at.parent, at.location, (uint64_t)count);
    }
}

/* "rank self% accum% count trace name". SITES has live bytes and objects, and allocated bytes and
 * objects, in place of the count. Returns what is wrong with the row, or NULL. */
static const char *read_ranking(parser *p, cv_text line)
{
    double rank, percent, accumulated, figures[4];
    bool ok = scan_column(&line, "", &rank) && scan_column(&line, "%", &percent) &&
              scan_column(&line, "%", &accumulated);
    for (int i = 0; ok && i < (p->table == SITES ? 4 : 1); i++)
        ok = scan_column(&line, "", &figures[i]);
    guint id;
    if (!ok || !scan_id(&line, &id) || !cv_scan_blanks(&line))
        return "not a row of the table";
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(p->trace_by_id, GUINT_TO_POINTER(id)));
    if (!known)
        return "no TRACE has this row's number";
    if (p->table == SITES) {
        site added = {known - 1, figures[0], figures[2]};
        g_array_append_val(p->sites, added);
    } else {
        add_cost(p, known - 1, percent, figures[0]);
    }
    return NULL;
}

static void read_table_line(parser *p, cv_text line)
{
    if (cv_text_starts_with(line, "rank") || cv_text_starts_with(line, "percent"))
        return;
    const char *fault = read_ranking(p, line);
    if (fault && !cv_input_line_is_unfinished(p->reading->input))
        cv_reading_skip_line(p->reading, fault);
}

static bool starts_other_record(cv_text line)
{
    return cv_text_starts_with(line, "THREAD ") || cv_text_starts_with(line, "HEAP DUMP ") ||
           cv_text_starts_with(line, "MONITOR DUMP ") || cv_text_starts_with(line, "JAVA PROFILE ");
}

static void read_line(parser *p, cv_text line)
{
    cv_text rest = line;
    if (cv_scan_literal(&rest, "TRACE ")) {
        p->in_trace = start_trace(p, rest);
    } else if (read_title(p, line) || starts_other_record(line)) {
        p->in_trace = false;
        if (cv_scan_literal(&rest, "THREAD START"))
            read_thread(p, rest);
    } else if (p->in_trace) {
        read_frame(p, line);
    } else if (p->table != NO_TABLE) {
        read_table_line(p, line);
    } else if (cv_input_line_is_unfinished(p->reading->input) &&
               (cv_text_starts_with(line, "CPU") || cv_text_starts_with(line, "SITES"))) {
        cv_reading_cut_short(p->reading, "inside a table's title");
    }
}

static void add_sites(parser *p)
{
    if (p->sites->len == 0)
        return;
    cv_profile *profile = p->reading->profile;
    cv_metric *allocated = add_metric(p, "allocated", "bytes"),
              *live = add_metric(p, "live", "bytes");
    for (guint i = 0; i < p->sites->len && cv_reading_ok(p->reading); i++) {
        const site *each = &g_array_index(p->sites, site, i);
        cv_id stack = node_of(p, each->trace);
        cv_profile_add_cost(profile, &allocated->frame_self, stack, each->allocated_bytes);
        cv_profile_add_cost(profile, &live->frame_self, stack, each->live_bytes);
    }
}

static bool finish(parser *p, GError **error)
{
    cv_profile *profile = p->reading->profile;
    if (p->table != NO_TABLE || p->in_trace)
        cv_reading_cut_short(p->reading, p->in_trace ? "inside a trace" : "inside a table");
    end_table(p);
    /* The agent writes its CPU table last, and that is the one that people come for. */
    profile->default_metric = profile->metric_count ? profile->metric_count - 1 : 0;
    add_sites(p);
    if (p->ranked == 0)
        return cv_input_fail(p->reading->input, error,
                             "no table ranks any trace; record with -agentlib:hprof=cpu=samples, "
                             "and let the program exit, as the tables are written then");
    if (p->at_depth_limit * 10 > p->ranked)
        cv_profile_warn(profile, "truncated-stacks",
                        "%" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " traces stop at %u frames, "
                        "so their outer callers' totals are too low; record with a larger depth, "
                        "such as depth=200 among the agent's options",
                        p->at_depth_limit, p->ranked, p->deepest);
    return true;
}

static bool is_binary(cv_text head)
{
    static const size_t version_end = sizeof "JAVA PROFILE 1.0.1" - 1;
    return cv_text_starts_with(head, "JAVA PROFILE ") && head.length > version_end &&
           head.start[version_end] == '\0';
}

/* Its rows would pass for folded stacks, as signatures hold semicolons. */
static bool is_old_format(cv_text head)
{
    return cv_text_starts_with(head, "count callee caller time");
}

static void leave_trace(void *data)
{
    parser *p = data;
    p->in_trace = false;
}

static bool read_hprof(cv_reading *reading, GError **error)
{
    if (is_old_format(cv_input_peek(reading->input)))
        return cv_input_fail(reading->input, error,
                             "this is HPROF's old format, which has no traces; record with "
                             "cpu=times in place of cpu=old");
    if (is_binary(cv_input_peek(reading->input)))
        return cv_input_fail(reading->input, error,
                             "this is binary HPROF, such as a heap dump; record text, with "
                             "-agentlib:hprof=cpu=samples,format=a");
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(frame));
    g_autoptr(GArray) traces = g_array_new(false, false, sizeof(trace));
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(cv_id));
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(site));
    g_autoptr(GHashTable) trace_by_id = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) thread_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    parser p = {.reading = reading,
                .frames = frames,
                .traces = traces,
                .stack = stack,
                .sites = sites,
                .trace_by_id = trace_by_id,
                .thread_names = thread_names,
                .table = NO_TABLE};
    cv_reading_on_loss(reading, leave_trace, &p);
    for (cv_text line; cv_reading_next_line(reading, &line);)
        if (line.length)
            read_line(&p, cv_text_trim(line));
    return finish(&p, error);
}

/* People often strip the long header, so the records themselves count too. */
static cv_probe_result probe_hprof(cv_text head)
{
    if (is_old_format(head))
        return CV_PROBE_YES;
    for (cv_text line; cv_scan_line(&head, &line);) {
        guint id;
        line = cv_text_trim(line);
        if (cv_text_starts_with(line, "JAVA PROFILE 1.0") ||
            cv_text_starts_with(line, "THREAD START (obj="))
            return CV_PROBE_YES;
        if (cv_scan_literal(&line, "TRACE ") && scan_id(&line, &id) &&
            (cv_text_is(line, ":") || cv_text_starts_with(line, ": (thread=")))
            return CV_PROBE_YES;
    }
    return CV_PROBE_NO;
}

const cv_reader cv_hprof_reader = {
    .format.name = "hprof", .probe = probe_hprof, .read = read_hprof};
