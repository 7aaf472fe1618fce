#include "readers/pprof/frames.h"

typedef struct {
    cv_id function;
    bool named;
    bool dropped; /* the profile asks to hide it, and all that it calls */
} frame;

typedef struct {
    uint32_t first, count; /* in `resolved`; no frames until the location is first used */
} frame_span;

struct cv_pprof_frames {
    cv_pprof_file *file;
    cv_reading *reading;
    GRegex *drop, *keep;
    frame_span *spans;        /* by location */
    GArray *resolved, *stack; /* of frame, innermost first */
};

static GRegex *compile_pattern(cv_pprof_frames *frames, unsigned field)
{
    cv_text text = cv_pprof_string(frames->file, frames->file->scalars.at[field]);
    if (text.length == 0)
        return NULL;
    g_autofree char *pattern =
        g_strdup_printf("(*LIMIT_MATCH=10000)^(?:%.*s)$", (int)text.length, text.start);
    GRegex *regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    if (!regex)
        cv_profile_warn(frames->reading->profile, "bad-pattern",
                        "the profile's drop_frames or keep_frames pattern is not valid, and was "
                        "ignored; use --hide to remove frames");
    return regex;
}

cv_pprof_frames *cv_pprof_frames_create(cv_pprof_file *file, cv_reading *reading)
{
    cv_pprof_frames *frames = g_new(cv_pprof_frames, 1);
    *frames = (cv_pprof_frames){.file = file,
                                .reading = reading,
                                .spans = g_new0(frame_span, file->locations.records->len),
                                .resolved = g_array_new(false, false, sizeof(frame)),
                                .stack = g_array_new(false, false, sizeof(frame))};
    frames->drop = compile_pattern(frames, PPROF_DROP_FRAMES);
    frames->keep = compile_pattern(frames, PPROF_KEEP_FRAMES);
    return frames;
}

void cv_pprof_frames_destroy(cv_pprof_frames *frames)
{
    g_clear_pointer(&frames->drop, g_regex_unref);
    g_clear_pointer(&frames->keep, g_regex_unref);
    g_array_unref(frames->resolved);
    g_array_unref(frames->stack);
    g_free(frames->spans);
    g_free(frames);
}

cv_text cv_pprof_module(cv_pprof_file *file, cv_id mapping)
{
    cv_text message = cv_pprof_message(&file->mappings, mapping);
    cv_pprof_expand(file, message.length);
    cv_text path =
        cv_pprof_string(file, cv_pprof_read_scalars(file, message).at[PPROF_MAPPING_FILE]);
    const char *slash = path.length ? memrchr(path.start, '/', path.length) : NULL;
    return slash ? cv_text_between(slash + 1, path.start + path.length) : path;
}

/* The patterns are written for names without parameters. */
static bool is_dropped(const cv_pprof_frames *frames, cv_text name)
{
    if (!frames->drop)
        return false;
    size_t length = 0;
    for (; length < name.length; length++)
        if (name.start[length] == '(' &&
            !cv_text_starts_with(cv_text_after(name, length), "(anonymous namespace)") &&
            !cv_text_ends_with((cv_text){name.start, length}, "operator"))
            break;
    g_autofree char *bare = g_strndup(name.start, length);
    return g_regex_match(frames->drop, bare, 0, NULL) &&
           !(frames->keep && g_regex_match(frames->keep, bare, 0, NULL));
}

static frame unnamed_frame(cv_profile *profile, cv_text module)
{
    cv_text shown = module.length ? module : cv_text_of("unknown");
    g_autofree char *name =
        g_strdup_printf(shown.start[0] == '[' ? "%.*s" : "[%.*s]", (int)shown.length, shown.start);
    return (frame){.function =
                       cv_profile_add_function(profile, module, CV_NO_TEXT, cv_text_of(name), 0)};
}

static uint32_t line_number(uint64_t value)
{
    return value < UINT32_MAX ? (uint32_t)value : 0;
}

static frame resolve_line(cv_pprof_frames *frames, cv_text module, cv_text message)
{
    cv_pprof_file *file = frames->file;
    cv_profile *profile = frames->reading->profile;
    cv_pprof_scalars line = cv_pprof_read_scalars(file, message);
    cv_id position = cv_pprof_find(file, &file->functions, line.at[PPROF_LINE_FUNCTION]);
    cv_text record = cv_pprof_message(&file->functions, position);
    cv_pprof_expand(file, record.length + module.length);
    cv_pprof_scalars function = cv_pprof_read_scalars(file, record);

    cv_text name = cv_pprof_string(file, function.at[PPROF_FUNCTION_NAME]);
    if (name.length == 0)
        name = cv_pprof_string(file, function.at[PPROF_FUNCTION_SYSTEM_NAME]);
    if (name.length == 0)
        return unnamed_frame(profile, module);
    g_autofree char *demangled = cv_demangle(name);
    if (demangled)
        name = cv_text_of(demangled);

    uint32_t ordinal = frames->reading->options.lines ? line_number(line.at[PPROF_LINE_NUMBER]) : 0;
    cv_text source = cv_pprof_string(file, function.at[PPROF_FUNCTION_FILE]);
    cv_id id = cv_profile_add_function(profile, module, source, name, ordinal);
    profile->functions[id].line = ordinal ? ordinal : line_number(function.at[PPROF_FUNCTION_LINE]);
    if (ordinal)
        profile->functions[id].flags |= CV_FUNCTION_LINE;
    return (frame){id, true, is_dropped(frames, name)};
}

static frame_span resolve_location(cv_pprof_frames *frames, cv_text message)
{
    cv_pprof_file *file = frames->file;
    uint64_t mapping = cv_pprof_read_scalars(file, message).at[PPROF_LOCATION_MAPPING];
    cv_text module = cv_pprof_module(file, cv_pprof_find(file, &file->mappings, mapping));
    uint32_t first = frames->resolved->len;
    for (cv_pprof_field field; cv_pprof_next_field(file, &message, &field);) {
        if (field.number == PPROF_LOCATION_LINE && field.delimited) {
            frame inlined = resolve_line(frames, module, field.bytes);
            g_array_append_val(frames->resolved, inlined);
        }
    }
    if (frames->resolved->len == first) {
        frame unnamed = unnamed_frame(frames->reading->profile, module);
        g_array_append_val(frames->resolved, unnamed);
    }
    return (frame_span){first, frames->resolved->len - first};
}

static void push_unknown(cv_pprof_frames *frames)
{
    frame unknown = unnamed_frame(frames->reading->profile, CV_NO_TEXT);
    g_array_append_val(frames->stack, unknown);
}

void cv_pprof_frames_push(cv_pprof_frames *frames, uint64_t location_id)
{
    cv_pprof_file *file = frames->file;
    cv_id location = cv_pprof_find(file, &file->locations, location_id);
    if (location == CV_NONE) {
        push_unknown(frames);
    } else {
        frame_span *span = &frames->spans[location];
        if (span->count == 0)
            *span = resolve_location(frames, cv_pprof_message(&file->locations, location));
        cv_pprof_expand(file, span->count * sizeof(cv_id));
        g_array_append_vals(frames->stack, &g_array_index(frames->resolved, frame, span->first),
                            span->count);
    }
    if (frames->stack->len > CV_MAX_DEPTH)
        cv_pprof_fail(file, "a stack is deeper than the limit of 1,000,000 frames; record with a "
                            "smaller stack depth");
}

cv_id cv_pprof_frames_take(cv_pprof_frames *frames, cv_id thread, bool *named)
{
    if (frames->stack->len == 0)
        push_unknown(frames);
    cv_id stack = CV_NONE;
    /* Frames to drop stay until one to keep has been seen, so that no stack is left empty. */
    bool any_kept = false;
    for (size_t i = frames->stack->len; i-- > 0;) {
        frame next = g_array_index(frames->stack, frame, i);
        if (next.dropped && any_kept)
            break;
        any_kept |= !next.dropped;
        stack = cv_profile_add_frame(frames->reading->profile, thread, stack, next.function,
                                     CV_UNKNOWN);
        *named = next.named;
    }
    g_array_set_size(frames->stack, 0);
    return stack;
}
