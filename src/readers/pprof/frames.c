#include "readers/pprof/frames.h"

typedef struct {
    cv_id location;
    bool named;
    bool dropped; /* the profile asks to hide it, and all that it calls */
    bool is_resolved;
} frame;

struct cv_pprof_frames {
    cv_pprof_file *file;
    cv_reading *reading;
    GRegex *drop, *keep;
    frame *resolved; /* by the file's location */
    GArray *stack;   /* of frame, innermost first */
    size_t depth;    /* of that, with the inlined frames */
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
                                .resolved = g_new0(frame, file->locations.records->len),
                                .stack = g_array_new(false, false, sizeof(frame))};
    frames->drop = compile_pattern(frames, PPROF_DROP_FRAMES);
    frames->keep = compile_pattern(frames, PPROF_KEEP_FRAMES);
    return frames;
}

void cv_pprof_frames_destroy(cv_pprof_frames *frames)
{
    g_clear_pointer(&frames->drop, g_regex_unref);
    g_clear_pointer(&frames->keep, g_regex_unref);
    g_array_unref(frames->stack);
    g_free(frames->resolved);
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
static bool is_dropped(const cv_pprof_frames *frames, cv_id location)
{
    if (!frames->drop)
        return false;
    cv_text name = cv_text_of(cv_function_at(frames->reading->profile, location)->name);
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

static frame unnamed_frame(cv_profile *profile, cv_text module, cv_id inlined_into)
{
    cv_text shown = module.length ? module : cv_text_of("unknown");
    g_autofree char *name =
        g_strdup_printf(shown.start[0] == '[' ? "%.*s" : "[%.*s]", (int)shown.length, shown.start);
    return (frame){
        .location = cv_locate_inlined(
            profile, &(cv_frame_text){.module = module, .name = cv_text_of(name)}, inlined_into)};
}

static uint32_t line_number(uint64_t value)
{
    return value < UINT32_MAX ? (uint32_t)value : 0;
}

static frame resolve_line(cv_pprof_frames *frames, cv_text module, cv_text message,
                          cv_id inlined_into)
{
    cv_pprof_file *file = frames->file;
    cv_profile *profile = frames->reading->profile;
    cv_pprof_scalars line = cv_pprof_read_scalars(file, message);
    cv_id position = cv_pprof_find(file, &file->functions, line.at[PPROF_LINE_FUNCTION]);
    cv_text record = cv_pprof_message(&file->functions, position);
    cv_pprof_expand(file, record.length + module.length);
    cv_pprof_scalars function = cv_pprof_read_scalars(file, record);

    cv_frame_text text = {.module = module,
                          .name = cv_pprof_string(file, function.at[PPROF_FUNCTION_NAME]),
                          .file = cv_pprof_string(file, function.at[PPROF_FUNCTION_FILE]),
                          .first_line = line_number(function.at[PPROF_FUNCTION_LINE]),
                          .line = line_number(line.at[PPROF_LINE_NUMBER])};
    if (text.name.length == 0)
        text.name = cv_pprof_string(file, function.at[PPROF_FUNCTION_SYSTEM_NAME]);
    if (text.name.length == 0)
        return unnamed_frame(profile, module, inlined_into);
    profile->knows_inlining |= inlined_into != CV_NONE;
    return (frame){.location = cv_locate_inlined(profile, &text, inlined_into), .named = true};
}

/* Without mappings, the addresses are the executable's own. */
static cv_id symbolise(cv_pprof_frames *frames, cv_id mapping, uint64_t address)
{
    cv_pprof_file *file = frames->file;
    cv_modules *modules = frames->reading->modules;
    cv_pprof_scalars fields =
        cv_pprof_read_scalars(file, cv_pprof_message(&file->mappings, mapping));
    cv_text path = cv_pprof_string(file, fields.at[PPROF_MAPPING_FILE]);
    bool is_first = mapping == 0 || file->mappings.records->len == 0;
    if (!path.length && !(is_first && frames->reading->options.symbols))
        return CV_NONE;
    cv_module_text text = {path, cv_pprof_string(file, fields.at[PPROF_MAPPING_BUILD_ID]),
                           .is_executable = is_first};
    cv_id module = path.length ? cv_modules_add(modules, &text) : cv_modules_add_given(modules);
    const cv_symbols *symbols = cv_modules_symbols(modules, module);
    uint64_t start = fields.at[PPROF_MAPPING_START], offset = fields.at[PPROF_MAPPING_OFFSET];
    bool is_mapped =
        symbols && cv_symbols_executable(symbols)->position_independent && (start || offset);
    cv_id location = CV_NONE;
    if (!is_mapped || cv_symbols_address_of_offset(symbols, address - start + offset, &address))
        location = cv_modules_locate(modules, module, address);
    if (location == CV_NONE && is_first && frames->reading->options.symbols)
        cv_modules_note_unnamed(modules, module);
    return location;
}

static frame resolve_location(cv_pprof_frames *frames, cv_text message)
{
    cv_pprof_file *file = frames->file;
    cv_pprof_scalars fields = cv_pprof_read_scalars(file, message);
    cv_id mapping = cv_pprof_find(file, &file->mappings, fields.at[PPROF_LOCATION_MAPPING]);
    cv_text module = cv_pprof_module(file, mapping);
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(cv_text));
    for (cv_pprof_field field; cv_pprof_next_field(file, &message, &field);)
        if (field.number == PPROF_LOCATION_LINE && field.delimited)
            g_array_append_val(lines, field.bytes);

    frame found = {.location = CV_NONE};
    for (unsigned i = lines->len; i-- > 0 && cv_reading_ok(frames->reading);)
        found = resolve_line(frames, module, g_array_index(lines, cv_text, i), found.location);
    cv_id by_address = found.named || lines->len > 1
                           ? CV_NONE
                           : symbolise(frames, mapping, fields.at[PPROF_LOCATION_ADDRESS]);
    if (by_address != CV_NONE)
        return (frame){.location = by_address, .named = true};
    return lines->len ? found : unnamed_frame(frames->reading->profile, module, CV_NONE);
}

static void push_unknown(cv_pprof_frames *frames)
{
    frame unknown = unnamed_frame(frames->reading->profile, CV_NO_TEXT, CV_NONE);
    g_array_append_val(frames->stack, unknown);
}

void cv_pprof_frames_push(cv_pprof_frames *frames, uint64_t location_id)
{
    cv_pprof_file *file = frames->file;
    cv_id location = cv_pprof_find(file, &file->locations, location_id);
    if (location == CV_NONE) {
        push_unknown(frames);
    } else {
        frame *known = &frames->resolved[location];
        if (!known->is_resolved) {
            *known = resolve_location(frames, cv_pprof_message(&file->locations, location));
            known->is_resolved = true;
            const cv_location *all = frames->reading->profile->locations;
            for (cv_id l = known->location; known->named && l != CV_NONE; l = all[l].inlined_into)
                known->dropped |= is_dropped(frames, l);
        }
        uint32_t depth = frames->reading->profile->locations[known->location].depth;
        cv_pprof_expand(file, depth * sizeof(cv_id));
        frames->depth += depth;
        g_array_append_vals(frames->stack, known, 1);
    }
    if (MAX(frames->depth, frames->stack->len) > CV_MAX_DEPTH)
        cv_pprof_fail(file, "a stack is deeper than the limit of 1,000,000 frames; record with a "
                            "smaller stack depth");
}

/* What is left of a location once a function to drop goes, with all inside it; or CV_NONE. */
static cv_id part_to_keep(const cv_pprof_frames *frames, cv_id location, bool *any_kept)
{
    const cv_location *all = frames->reading->profile->locations;
    cv_id chain[CV_MAX_INLINE_DEPTH], kept = CV_NONE;
    size_t depth = 0;
    for (; location != CV_NONE; location = all[location].inlined_into)
        chain[depth++] = location;
    /* Frames to drop stay until one to keep has been seen, so that no stack is left empty. */
    while (depth-- > 0) {
        bool dropped = is_dropped(frames, chain[depth]);
        if (dropped && *any_kept)
            break;
        *any_kept |= !dropped;
        kept = chain[depth];
    }
    return kept;
}

cv_id cv_pprof_frames_take(cv_pprof_frames *frames, cv_id thread, bool *named)
{
    if (frames->stack->len == 0)
        push_unknown(frames);
    cv_id stack = CV_NONE;
    bool any_kept = false;
    for (size_t i = frames->stack->len; i-- > 0;) {
        frame next = g_array_index(frames->stack, frame, i);
        cv_id kept = next.dropped ? part_to_keep(frames, next.location, &any_kept) : next.location;
        any_kept |= !next.dropped;
        if (kept != CV_NONE) {
            stack = cv_profile_add_frame(frames->reading->profile, thread, stack, kept, CV_UNKNOWN);
            *named = next.named;
        }
        if (kept != next.location)
            break;
    }
    g_array_set_size(frames->stack, 0);
    frames->depth = 0;
    return stack;
}
