/* The builder. */
#include "model/lookup.h"

/* Far above any real cost, yet low enough that no sum of them overflows. */
#define MAX_COST 1e100

cv_profile *cv_profile_create(void)
{
    cv_profile *profile = g_new0(cv_profile, 1);
    profile->warnings = cv_warnings_create();
    profile->lookup = g_new0(struct cv_profile_lookup, 1);
    profile->lookup->strings = cv_string_pool_create();
    profile->lookup->last_stack = g_array_new(FALSE, FALSE, sizeof(cv_id));
    return profile;
}

void cv_metric_destroy(cv_metric *metric)
{
    g_free(metric->flat_self.values);
    g_free(metric->flat_samples.values);
    g_free(metric->flat_total.values);
    g_free(metric->edge_total.values);
    g_free(metric->frame_self.values);
    g_free(metric->frame_samples.values);
    g_free(metric);
}

void cv_profile_destroy(cv_profile *profile)
{
    if (!profile)
        return;
    struct cv_profile_lookup *lookup = profile->lookup;
    cv_index_finish(&lookup->function_index);
    cv_index_finish(&lookup->location_index);
    cv_index_finish(&lookup->thread_index);
    cv_index_finish(&lookup->flat_index);
    cv_index_finish(&lookup->edge_index);
    cv_index_finish(&lookup->frame_index);
    cv_string_pool_destroy(lookup->strings);
    g_array_unref(lookup->last_stack);
    g_free(lookup->spans);
    g_free(lookup->claims);
    g_free(lookup);
    for (cv_id i = 0; i < profile->metric_count; i++)
        cv_metric_destroy(profile->metrics[i]);
    g_free(profile->metrics);
    g_free(profile->functions);
    g_free(profile->locations);
    g_free(profile->threads);
    g_free(profile->flat);
    g_free(profile->edges);
    g_free(profile->frames);
    g_array_unref(profile->warnings);
    g_clear_pointer(&profile->runs, g_ptr_array_unref);
    g_clear_error(&profile->error);
    g_free(profile);
}

static bool within_limit(cv_profile *profile, size_t count, size_t limit, const char *what)
{
    if (count <= limit)
        return true;
    if (!profile->error)
        g_set_error(&profile->error, CV_ERROR, CV_ERROR_FAILED,
                    "over the limit of %zu %s; profile a smaller part of the program", limit, what);
    return false;
}

const char *cv_profile_intern(cv_profile *profile, cv_text text)
{
    if (!within_limit(profile, text.length, CV_MAX_LINE, "bytes in a name"))
        return NULL;
    return cv_string_pool_intern(profile->lookup->strings, text);
}

cv_format cv_format_join(const cv_format *a, const cv_format *b)
{
    if (g_strcmp0(a->name, b->name) == 0)
        return *a;
    return (cv_format){.name = "mixed",
                       .counts_by_address = a->counts_by_address || b->counts_by_address};
}

void cv_profile_set_format(cv_profile *profile, cv_format format)
{
    profile->format = format;
    profile->format.name = cv_profile_intern(profile, cv_text_of(format.name));
}

int cv_function_compare(const cv_function *a, const cv_function *b)
{
    int order = strcmp(a->name, b->name);
    if (!order)
        order = g_strcmp0(a->module, b->module);
    if (!order)
        order = g_strcmp0(a->file, b->file);
    return order ? order : (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

static void reserve_functions(cv_profile *profile, size_t count)
{
    struct cv_profile_lookup *lookup = profile->lookup;
    if (count <= lookup->function_capacity)
        return;
    profile->functions = cv_array_reserve(profile->functions, &lookup->function_capacity, count,
                                          sizeof(cv_function));
    lookup->claims = g_renew(uint32_t, lookup->claims, lookup->function_capacity);
}

static void reserve_locations(cv_profile *profile, size_t count)
{
    struct cv_profile_lookup *lookup = profile->lookup;
    if (count <= lookup->location_capacity)
        return;
    profile->locations = cv_array_reserve(profile->locations, &lookup->location_capacity, count,
                                          sizeof(cv_location));
    lookup->spans = g_renew(cv_edge_span, lookup->spans, lookup->location_capacity);
}

static void reserve_edges(cv_profile *profile, size_t count)
{
    profile->edges = cv_array_reserve(profile->edges, &profile->lookup->edge_capacity, count,
                                      sizeof(cv_profile_edge));
}

void cv_profile_expect(cv_profile *profile, size_t functions, size_t edges)
{
    uint32_t count = (uint32_t)MIN(functions, CV_MAX_FUNCTIONS);
    reserve_functions(profile, count);
    reserve_locations(profile, count);
    reserve_edges(profile, MIN(edges, CV_MAX_EDGES));
    cv_index_reserve(&profile->lookup->function_index, count);
    /* Some strings are no function's name. */
    cv_string_pool_reserve(profile->lookup->strings, count + count / 8);
}

static cv_id append_location(cv_profile *profile, cv_location location)
{
    if (!within_limit(profile, profile->location_count + 1, CV_MAX_EDGES, "locations"))
        return 0;
    reserve_locations(profile, profile->location_count + 1);
    profile->lookup->spans[profile->location_count] = (cv_edge_span){0};
    profile->locations[profile->location_count] = location;
    return profile->location_count++;
}

static cv_id find_or_add_function(cv_profile *profile, cv_function key)
{
    struct cv_profile_lookup *lookup = profile->lookup;
    cv_index *index = &lookup->function_index;
    uint32_t place = cv_hash_numbers((uintptr_t)key.module, (uintptr_t)key.file);
    cv_index_search search = cv_index_start(
        index, cv_hash_numbers((uintptr_t)key.name, (uint64_t)place << 32 | key.ordinal));
    for (cv_id id; (id = cv_index_next(index, &search)) != CV_NONE;) {
        const cv_function *known = &profile->functions[id];
        if (known->name == key.name && known->file == key.file && known->module == key.module &&
            known->ordinal == key.ordinal)
            return id;
    }
    cv_id id = profile->function_count;
    if (!within_limit(profile, id + 1, CV_MAX_FUNCTIONS, "functions"))
        return 0;
    key.location = append_location(profile, (cv_location){id, CV_NONE, id, 1, 0, NULL});
    reserve_functions(profile, id + 1);
    profile->functions[id] = key;
    lookup->claims[id] = 0;
    cv_index_insert(index, &search, id);
    return profile->function_count++;
}

cv_id cv_profile_add_function(cv_profile *profile, const cv_function_text *function)
{
    cv_function key = {.name = cv_profile_intern(profile, function->name),
                       .file = cv_profile_intern(profile, function->file),
                       .module = cv_profile_intern(profile, function->module),
                       .ordinal = function->ordinal};
    if (!key.name)
        key.name = cv_profile_intern(profile, cv_text_of("[unknown]"));
    cv_id id = find_or_add_function(profile, key);
    /* The n-th namesake goes straight to the n-th ordinal. */
    for (uint32_t taken;
         function->distinct && !profile->error && (taken = profile->lookup->claims[id]++);) {
        key.ordinal += taken;
        id = find_or_add_function(profile, key);
    }
    cv_function *added = &profile->functions[id];
    added->flags |= function->flags;
    if (function->line && (!added->line || function->line < added->line))
        added->line = function->line;
    if (function->process.length && !added->process)
        added->process = cv_profile_intern(profile, function->process);
    return id;
}

cv_function_text cv_function_text_of(const cv_function *function)
{
    return (cv_function_text){cv_text_of(function->name),
                              cv_text_of(function->file),
                              cv_text_of(function->module),
                              cv_text_of(function->process),
                              function->line,
                              function->ordinal,
                              function->flags,
                              false};
}

void cv_profile_restart_ordinals(cv_profile *profile)
{
    for (cv_id f = 0; f < profile->function_count; f++)
        profile->lookup->claims[f] = 0;
}

cv_id cv_profile_add_location(cv_profile *profile, cv_id function, const char *interned_file,
                              uint32_t line, cv_id inlined_into)
{
    if (line == 0 && inlined_into == CV_NONE)
        return profile->functions[function].location;
    cv_location key = {function, inlined_into, function, 1, line, line ? interned_file : NULL};
    cv_index *index = &profile->lookup->location_index;
    cv_index_search search =
        cv_index_start(index, cv_hash_numbers((uint64_t)function << 32 | inlined_into,
                                              (uintptr_t)key.file + ((uint64_t)line << 40)));
    for (cv_id id; (id = cv_index_next(index, &search)) != CV_NONE;) {
        const cv_location *known = &profile->locations[id];
        if (known->function == function && known->inlined_into == inlined_into &&
            known->line == line && known->file == key.file)
            return id;
    }
    if (inlined_into != CV_NONE) {
        key.host = profile->locations[inlined_into].host;
        key.depth = profile->locations[inlined_into].depth + 1;
    }
    if (!within_limit(profile, key.depth, CV_MAX_INLINE_DEPTH, "functions inlined at one place"))
        return inlined_into;
    cv_id id = append_location(profile, key);
    cv_index_insert(index, &search, id);
    return id;
}

cv_id cv_profile_add_thread(cv_profile *profile, cv_text name, int64_t id)
{
    cv_thread key = {cv_profile_intern(profile, name), id};
    cv_index *index = &profile->lookup->thread_index;
    cv_index_search search =
        cv_index_start(index, cv_hash_numbers((uintptr_t)key.name, (uint64_t)id));
    for (cv_id known; (known = cv_index_next(index, &search)) != CV_NONE;)
        if (profile->threads[known].name == key.name && profile->threads[known].id == id)
            return known;
    if (!within_limit(profile, profile->thread_count + 1, CV_MAX_FUNCTIONS, "threads"))
        return 0;
    profile->threads = cv_array_grow(profile->threads, profile->thread_count, sizeof key);
    profile->threads[profile->thread_count] = key;
    cv_index_insert(index, &search, profile->thread_count);
    return profile->thread_count++;
}

cv_metric *cv_profile_add_metric(cv_profile *profile, cv_text name, cv_text unit)
{
    cv_metric key = {.unit = cv_profile_intern(profile, unit)};
    if (!key.unit)
        key.unit = cv_profile_intern(profile, cv_text_of("units"));
    key.name = cv_profile_intern(profile, name);
    if (!key.name)
        key.name = key.unit;
    for (cv_id i = 0; i < profile->metric_count; i++)
        if (profile->metrics[i]->name == key.name && profile->metrics[i]->unit == key.unit)
            return profile->metrics[i];
    if (!within_limit(profile, profile->metric_count + 1, CV_MAX_METRICS, "metrics"))
        return profile->metrics[0];
    profile->metrics = g_renew(cv_metric *, profile->metrics, profile->metric_count + 1);
    return profile->metrics[profile->metric_count++] = g_memdup2(&key, sizeof key);
}

cv_metric *cv_profile_add_metric_like(cv_profile *profile, const cv_metric *metric)
{
    cv_metric *copy =
        cv_profile_add_metric(profile, cv_text_of(metric->name), cv_text_of(metric->unit));
    const char *name = copy->name, *unit = copy->unit;
    *copy = *metric;
    copy->name = name;
    copy->unit = unit;
    cv_metric_forget_costs(copy);
    return copy;
}

cv_id cv_profile_add_flat(cv_profile *profile, cv_id thread, cv_id location, uint64_t calls)
{
    cv_index *index = &profile->lookup->flat_index;
    cv_index_search search = cv_index_start(index, cv_hash_numbers(location, thread));
    for (cv_id id; (id = cv_index_next(index, &search)) != CV_NONE;) {
        cv_flat_entry *entry = &profile->flat[id];
        if (entry->location == location && entry->thread == thread) {
            entry->calls = cv_count_add(entry->calls, calls);
            return id;
        }
    }
    if (!within_limit(profile, profile->flat_count + 1, CV_MAX_EDGES, "functions in all threads"))
        return 0;
    profile->flat = cv_array_grow(profile->flat, profile->flat_count, sizeof(cv_flat_entry));
    profile->flat[profile->flat_count] = (cv_flat_entry){thread, location, calls};
    cv_index_insert(index, &search, profile->flat_count);
    return profile->flat_count++;
}

static uint32_t hash_edge(const cv_profile_edge *edge)
{
    return cv_hash_numbers((uint64_t)edge->caller << 32 | edge->callee, edge->thread);
}

static bool is_same_edge(const cv_profile_edge *a, const cv_profile_edge *b)
{
    return a->caller == b->caller && a->callee == b->callee && a->thread == b->thread;
}

/* An edge joins the index only when a later one is looked up. */
static cv_id look_up_edge(cv_profile *profile, const cv_profile_edge *key)
{
    cv_index *index = &profile->lookup->edge_index;
    cv_index_reserve(index, profile->edge_count);
    while (index->count < profile->edge_count)
        cv_index_add(index, hash_edge(&profile->edges[index->count]), index->count);
    cv_index_search search = cv_index_start(index, hash_edge(key));
    for (cv_id id; (id = cv_index_next(index, &search)) != CV_NONE;)
        if (is_same_edge(&profile->edges[id], key))
            return id;
    return CV_NONE;
}

/* Most inputs list one caller's calls together, and then need no index: an edge
 * can lie only between its caller's first and its callee's last. */
static cv_id find_known_edge(cv_profile *profile, const cv_profile_edge *key)
{
    enum { MOST_SEARCHED = 16 };
    const cv_edge_span *spans = profile->lookup->spans;
    uint32_t first = spans[key->caller].first_out, last = spans[key->callee].last_in;
    for (uint32_t at = last; first && at >= first; at--) {
        if (is_same_edge(&profile->edges[at - 1], key))
            return at - 1;
        if (last - first > MOST_SEARCHED)
            return look_up_edge(profile, key);
    }
    return CV_NONE;
}

cv_id cv_profile_add_new_edge(cv_profile *profile, cv_profile_edge edge)
{
    if (!within_limit(profile, profile->edge_count + 1, CV_MAX_EDGES, "edges"))
        return 0;
    reserve_edges(profile, profile->edge_count + 1);
    profile->edges[profile->edge_count++] = edge;
    cv_edge_span *spans = profile->lookup->spans;
    if (!spans[edge.caller].first_out)
        spans[edge.caller].first_out = profile->edge_count;
    spans[edge.callee].last_in = profile->edge_count;
    return profile->edge_count - 1;
}

cv_id cv_profile_add_edge(cv_profile *profile, cv_id thread, cv_id caller, cv_id callee,
                          uint64_t count)
{
    cv_profile_edge edge = {thread, caller, callee, count};
    cv_id id = find_known_edge(profile, &edge);
    if (id == CV_NONE)
        return cv_profile_add_new_edge(profile, edge);
    profile->edges[id].count = cv_count_add(profile->edges[id].count, count);
    return id;
}

cv_id cv_profile_add_frame(cv_profile *profile, cv_id thread, cv_id parent, cv_id location,
                           uint64_t calls)
{
    cv_index *index = &profile->lookup->frame_index;
    cv_index_search search =
        cv_index_start(index, cv_hash_numbers((uint64_t)parent << 32 | location, thread));
    for (cv_id id; (id = cv_index_next(index, &search)) != CV_NONE;) {
        cv_profile_frame *frame = &profile->frames[id];
        if (frame->parent == parent && frame->location == location && frame->thread == thread) {
            frame->calls = cv_count_add(frame->calls, calls);
            return id;
        }
    }
    uint32_t depth = parent == CV_NONE ? 1 : profile->frames[parent].depth + 1;
    if (!within_limit(profile, depth, CV_MAX_DEPTH, "frames in a stack") ||
        !within_limit(profile, profile->frame_count + 1, CV_MAX_FRAMES, "call-tree nodes"))
        return 0;
    profile->frames =
        cv_array_grow(profile->frames, profile->frame_count, sizeof(cv_profile_frame));
    profile->frames[profile->frame_count] =
        (cv_profile_frame){thread, parent, location, depth, calls};
    cv_index_insert(index, &search, profile->frame_count);
    return profile->frame_count++;
}

cv_id cv_profile_add_stack(cv_profile *profile, cv_id thread, const cv_id *locations, size_t depth)
{
    if (!within_limit(profile, depth, CV_MAX_DEPTH, "frames in a stack"))
        depth = 1;
    GArray *last = profile->lookup->last_stack;
    size_t shared = 0;
    for (size_t most = MIN(depth, last->len); shared < most; shared++) {
        const cv_profile_frame *frame = &profile->frames[g_array_index(last, cv_id, shared)];
        if (frame->location != locations[shared] || frame->thread != thread)
            break;
    }
    g_array_set_size(last, (unsigned)depth);
    cv_id frame = shared ? g_array_index(last, cv_id, shared - 1) : CV_NONE;
    for (size_t i = shared; i < depth; i++) {
        frame = cv_profile_add_frame(profile, thread, frame, locations[i], CV_UNKNOWN);
        g_array_index(last, cv_id, i) = frame;
    }
    return frame;
}

void cv_profile_add_cost(cv_profile *profile, cv_column *column, cv_id index, double cost)
{
    if (cost == 0)
        return;
    if (!(cost > 0 && cost < MAX_COST)) {
        if (!profile->error)
            g_set_error(&profile->error, CV_ERROR, CV_ERROR_FAILED,
                        "%g is not a possible cost; the file is damaged, or is a difference of "
                        "two profiles",
                        cost);
        return;
    }
    if (index >= column->length) {
        uint32_t length = index + index / 2 + 16;
        column->values = g_renew(double, column->values, length);
        memset(column->values + column->length, 0, (length - column->length) * sizeof(double));
        column->length = length;
    }
    column->values[index] += cost;
}

void cv_profile_check_size(cv_profile *profile)
{
    size_t frames = 0;
    for (cv_id n = 0; n < profile->frame_count; n++)
        frames += profile->locations[profile->frames[n].location].depth;
    within_limit(profile, frames, CV_MAX_FRAMES, "call-tree nodes");
}

bool cv_profile_has_lines(const cv_profile *profile)
{
    for (cv_id l = 0; l < profile->location_count; l++)
        if (profile->locations[l].line)
            return true;
    return false;
}
