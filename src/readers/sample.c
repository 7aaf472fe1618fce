/* The stack sampler's files, one after another. callviz/sample_format.h describes them, and why
 * those of a run must be scaled together. */
#include "callviz/names.h"
#include "callviz/pacing.h"
#include "callviz/sample_format.h"
#include "readers/call_sites.h"
#include "readers/jit_map.h"
#include "readers/records.h"

#include <inttypes.h>

/* Well over what the sampler keeps of a stack. */
enum { MAX_SAMPLED_DEPTH = 4096 };

typedef struct {
    cv_id id;
    double seconds, weight;
    bool is_long; /* enough to be scaled by itself */
} sampled_thread;

typedef struct {
    cv_id parent, location;
    uint32_t depth;
    bool is_overhead;
    /* Where it stands, if that has a symbol. A caller's address is its call's last byte. */
    const cv_symbols *symbols;
    const cv_symbol *symbol;
    uint64_t address;
} sampled_frame;

typedef struct {
    cv_id thread; /* among the sampled ones */
    cv_id frame;  /* in the profile; CV_NONE for overhead */
    double weight, samples;
} sampled_stack;

typedef struct {
    cv_reading *reading;
    cv_profile *profile;
    GArray *threads, *stacks; /* of all the files */
    cv_pacing pacing;
    /* The rest is of the current file. */
    uint64_t process;
    cv_jit_map *jit; /* NULL until it is needed */
    double period, seconds;
    cv_id first_thread;
    GArray *modules, *frames;
    GArray *listed_frames; /* by record: its place in `frames`, which also holds the gaps */
} sample_reader;

static bool read_process(sample_reader *reader, cv_fields *record)
{
    reader->process = cv_take_number(record);
    reader->period = (double)cv_take_number(record) / 1e9;
    reader->seconds = (double)cv_take_number(record) / 1e9;
    return reader->period > 0;
}

static bool read_ticks(sample_reader *reader, cv_fields *record)
{
    double tick_seconds = (double)cv_take_number(record) / 1e9;
    double wall_seconds = (double)cv_take_number(record) / 1e9;
    cv_pacing_add(&reader->pacing, reader->seconds, tick_seconds, wall_seconds,
                  cv_take_number(record));
    return true;
}

static bool read_module(sample_reader *reader, cv_fields *record)
{
    cv_loaded_module module = cv_take_module(record, reader->reading->modules);
    g_array_append_val(reader->modules, module);
    if (module.is_executable && !reader->profile->title)
        reader->profile->title = cv_modules_name(reader->reading->modules, module.id);
    return true;
}

static bool read_thread(sample_reader *reader, cv_fields *record)
{
    sampled_thread thread = {.id = cv_take_thread(record, reader->profile)};
    thread.seconds = (double)cv_take_number(record) / 1e9;
    thread.is_long = thread.seconds >= CV_SAMPLE_ENOUGH_PERIODS * reader->period;
    g_array_append_val(reader->threads, thread);
    return reader->period > 0;
}

static bool counts_calls(const char *name)
{
    static const char *const counters[] = {"mcount",     "_mcount",           "__fentry__",
                                           "mcount@plt", "_mcount@plt",       "__fentry__@plt",
                                           "__mcount",   "__mcount_internal", NULL};
    return g_strv_contains(counters, name);
}

static cv_id locate_outside_modules(sample_reader *reader, uint64_t address)
{
    if (!reader->jit)
        reader->jit = cv_jit_map_open(reader->process);
    cv_text name = cv_jit_map_find(reader->jit, address);
    return cv_locate(
        reader->profile,
        &(cv_frame_text){.module = cv_text_of(name.length ? "[jit]" : NULL), .name = name});
}

static sampled_frame *frame_at(const sample_reader *reader, cv_id frame)
{
    return &g_array_index(reader->frames, sampled_frame, frame);
}

/* A stripped glibc has no names for the frames above main and above a thread's routine. As one
 * function with its other unnamed code, they would put the whole program into a cycle. */
static const char *name_by_place(const sample_reader *reader, const char *module, cv_id parent)
{
    if (strcmp(module, "libc.so.6") != 0)
        return NULL;
    if (parent == CV_NONE)
        return "clone3";
    const sampled_frame *above = frame_at(reader, parent);
    const char *caller =
        above->is_overhead ? "" : cv_function_at(reader->profile, above->location)->name;
    if (strcmp(caller, "__libc_start_main") == 0)
        return "__libc_start_call_main";
    return above->depth == 1 && strstr(caller, "clone") ? "start_thread" : NULL;
}

/* A stripped library has no names for its functions' variants, such as memcpy's for one processor,
 * but the stub by which one was called has. */
static cv_text name_by_call(const sample_reader *reader, const cv_symbols *library, cv_id parent)
{
    const sampled_frame *above = parent == CV_NONE ? NULL : frame_at(reader, parent);
    if (!library || !above || !above->symbol)
        return CV_NO_TEXT;
    cv_call_site call = cv_call_site_before(above->symbols, above->symbol, above->address + 1);
    const cv_symbol *stub =
        call.kind == CV_CALL_DIRECT ? cv_symbols_find(above->symbols, call.target) : NULL;
    if (!stub || !g_str_has_suffix(stub->name, "@plt"))
        return CV_NO_TEXT;
    return (cv_text){stub->name, strlen(stub->name) - strlen("@plt")};
}

static sampled_frame locate(sample_reader *reader, const cv_loaded_module *module, uint64_t address,
                            cv_id parent)
{
    if (!module)
        return (sampled_frame){.location = locate_outside_modules(reader, address)};
    cv_modules *table = reader->reading->modules;
    const char *name = cv_modules_name(table, module->id);
    bool is_file = name[0] != '[';
    const cv_symbols *symbols = is_file ? cv_modules_symbols(table, module->id) : NULL;
    const cv_symbol *symbol = symbols ? cv_symbols_find(symbols, address - module->bias) : NULL;
    if (symbol && counts_calls(symbol->name))
        return (sampled_frame){.is_overhead = true};
    if (symbol)
        return (sampled_frame){
            .location = cv_modules_locate_in(table, module->id, symbol, address - module->bias),
            .symbols = symbols,
            .symbol = symbol,
            .address = address - module->bias};
    cv_text called = name_by_call(reader, symbols, parent);
    g_autofree char *demangled = called.length ? cv_demangle(called) : NULL;
    if (called.length)
        return (sampled_frame){
            .location =
                cv_locate(reader->profile,
                          &(cv_frame_text){.module = cv_text_of(name),
                                           .name = demangled ? cv_text_of(demangled) : called})};
    if (is_file)
        cv_modules_note_unnamed(table, module->id);
    cv_frame_text unnamed = {.module = cv_text_of(name),
                             .name = cv_text_of(name_by_place(reader, name, parent))};
    return (sampled_frame){.location = cv_locate(reader->profile, &unnamed)};
}

static cv_id add_frame(sample_reader *reader, cv_id parent, sampled_frame frame)
{
    frame.parent = parent;
    frame.depth = parent == CV_NONE ? 1 : frame_at(reader, parent)->depth + 1;
    frame.is_overhead |= parent != CV_NONE && frame_at(reader, parent)->is_overhead;
    g_array_append_val(reader->frames, frame);
    return reader->frames->len - 1;
}

/* qsort only jumps to qsort_r, and so is in no stack, though it is what the program called.
 * Returns the frame of such a function, or else `parent`. */
static cv_id add_called_function(sample_reader *reader, const cv_loaded_module *module,
                                 const sampled_frame *frame, cv_id parent)
{
    if (!frame->symbol || parent == CV_NONE || frame_at(reader, parent)->symbols == frame->symbols)
        return parent;
    cv_text stub = name_by_call(reader, frame->symbols, parent);
    g_autofree char *called = stub.length ? g_strndup(stub.start, stub.length) : NULL;
    const char *known = called ? cv_libc_function_named(called).name : NULL;
    uint64_t address = 0;
    if (!known || known == cv_libc_function_named(frame->symbol->name).name ||
        !cv_symbols_value(frame->symbols, called, &address))
        return parent;
    const cv_symbol *symbol = cv_symbols_find(frame->symbols, address);
    if (!symbol || symbol == frame->symbol)
        return parent;
    /* The symbol of a function with variants is that of the routine which chooses one. */
    cv_modules *table = reader->reading->modules;
    cv_frame_text named = {.module = cv_text_of(cv_modules_name(table, module->id)), .name = stub};
    cv_id location = cv_libc_function_named(symbol->name).name == known
                         ? cv_modules_locate_function(table, module->id, symbol)
                         : cv_locate(reader->profile, &named);
    return add_frame(reader, parent, (sampled_frame){.location = location});
}

static bool read_frame(sample_reader *reader, cv_fields *record)
{
    const cv_id *listed = cv_take_reference(record, reader->listed_frames);
    const cv_loaded_module *module = cv_take_reference(record, reader->modules);
    uint64_t address = cv_take_number(record);
    cv_id parent = listed ? *listed : CV_NONE;
    /* Missing callers get a frame, or the stack would show a call that was never made. */
    if (cv_take_number(record) && (listed || module)) {
        cv_frame_text gap = {.name = cv_text_of(listed ? "[frames left out]" : NULL)};
        parent = add_frame(reader, parent,
                           (sampled_frame){.location = cv_locate(reader->profile, &gap)});
    }
    sampled_frame own = locate(reader, module, address, parent);
    cv_id frame =
        add_frame(reader, module ? add_called_function(reader, module, &own, parent) : parent, own);
    g_array_append_val(reader->listed_frames, frame);
    return frame_at(reader, frame)->depth <= MAX_SAMPLED_DEPTH;
}

static cv_id add_stack(sample_reader *reader, cv_id thread, cv_id innermost)
{
    cv_id locations[MAX_SAMPLED_DEPTH];
    for (cv_id f = innermost; f != CV_NONE; f = frame_at(reader, f)->parent)
        locations[frame_at(reader, f)->depth - 1] = frame_at(reader, f)->location;
    return cv_profile_add_stack(reader->profile, thread, locations,
                                frame_at(reader, innermost)->depth);
}

static bool read_stack(sample_reader *reader, cv_fields *record)
{
    uint64_t number = cv_take_number(record);
    const cv_id *innermost = cv_take_reference(record, reader->listed_frames);
    if (!innermost || number == 0 || number > reader->threads->len - reader->first_thread)
        return false;
    sampled_stack stack = {.thread = reader->first_thread + (cv_id)number - 1, .frame = CV_NONE};
    stack.weight = (double)cv_take_number(record);
    stack.samples = (double)cv_take_number(record);
    sampled_thread *thread = &g_array_index(reader->threads, sampled_thread, stack.thread);
    thread->weight += stack.weight;
    if (!frame_at(reader, *innermost)->is_overhead)
        stack.frame = add_stack(reader, thread->id, *innermost);
    g_array_append_val(reader->stacks, stack);
    return stack.weight > 0;
}

/* False if the record makes no sense. */
static bool read_record(sample_reader *reader, cv_record record)
{
    static bool (*const readers[])(sample_reader *, cv_fields *) = {
        [CV_SAMPLE_PROCESS] = read_process, [CV_SAMPLE_MODULE] = read_module,
        [CV_SAMPLE_THREAD] = read_thread,   [CV_SAMPLE_FRAME] = read_frame,
        [CV_SAMPLE_STACK] = read_stack,     [CV_SAMPLE_TICKS] = read_ticks,
    };
    return record.kind >= G_N_ELEMENTS(readers) || !readers[record.kind] ||
           (readers[record.kind](reader, &record.fields) && !record.fields.overrun);
}

static cv_record_state read_file(sample_reader *reader, uint64_t *offset)
{
    static const char header[] = CV_SAMPLE_MAGIC "\1";
    G_STATIC_ASSERT(CV_SAMPLE_VERSION == 1);
    cv_input *input = reader->reading->input;
    if (!cv_text_starts_with(cv_input_window(input, strlen(header)), header))
        return CV_RECORD_DAMAGED;
    reader->period = 0;
    reader->first_thread = reader->threads->len;
    g_array_set_size(reader->modules, 0);
    g_array_set_size(reader->frames, 0);
    g_array_set_size(reader->listed_frames, 0);
    for (cv_record record = {.kind = CV_SAMPLE_PROCESS, .size = strlen(header)};;) {
        cv_input_skip(input, record.size);
        *offset += record.size;
        if (record.kind == CV_SAMPLE_END || !cv_reading_ok(reader->reading))
            return CV_RECORD_WHOLE;
        cv_record_state state = cv_peek_record(input, &record);
        if (state != CV_RECORD_WHOLE)
            return state;
        if (!read_record(reader, record))
            return CV_RECORD_DAMAGED;
    }
}

static bool is_scaled_alone(const sampled_thread *thread)
{
    return thread->is_long && thread->weight > 0;
}

static void add_costs(const sample_reader *reader, cv_metric *metric)
{
    sampled_thread brief = {0};
    for (guint i = 0; i < reader->threads->len; i++) {
        const sampled_thread *thread = &g_array_index(reader->threads, sampled_thread, i);
        if (!is_scaled_alone(thread)) {
            brief.seconds += thread->seconds;
            brief.weight += thread->weight;
        }
    }
    for (guint i = 0; i < reader->stacks->len; i++) {
        const sampled_stack *stack = &g_array_index(reader->stacks, sampled_stack, i);
        const sampled_thread *own = &g_array_index(reader->threads, sampled_thread, stack->thread);
        const sampled_thread *group = is_scaled_alone(own) ? own : &brief;
        double seconds = stack->weight * group->seconds / group->weight;
        if (stack->frame == CV_NONE) {
            metric->overhead += seconds;
            continue;
        }
        cv_profile_add_cost(reader->profile, &metric->frame_self, stack->frame, seconds);
        cv_profile_add_cost(reader->profile, &metric->frame_samples, stack->frame, stack->samples);
    }
}

static bool read_samples(cv_reading *reading, GError **error)
{
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(sampled_thread));
    g_autoptr(GArray) stacks = g_array_new(false, false, sizeof(sampled_stack));
    g_autoptr(GArray) modules = g_array_new(false, false, sizeof(cv_loaded_module));
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(sampled_frame));
    g_autoptr(GArray) listed_frames = g_array_new(false, false, sizeof(cv_id));
    sample_reader reader = {reading,
                            reading->profile,
                            threads,
                            stacks,
                            .modules = modules,
                            .frames = frames,
                            .listed_frames = listed_frames};
    uint64_t offset = 0;
    cv_record_state state = CV_RECORD_WHOLE;
    while (state == CV_RECORD_WHOLE && cv_reading_ok(reading) &&
           cv_input_window(reading->input, 1).length) {
        state = read_file(&reader, &offset);
        g_clear_pointer(&reader.jit, cv_jit_map_destroy);
    }
    if (state == CV_RECORD_DAMAGED)
        return cv_input_fail(reading->input, error,
                             "the samples are damaged at byte %" PRIu64
                             ", or are not from this version's sampler; use callviz run",
                             offset);
    if (state == CV_RECORD_CUT)
        cv_reading_cut_short(reading, "before the sampler's last record");
    cv_metric *metric =
        cv_profile_add_metric(reading->profile, cv_text_of("cpu time"), cv_text_of("seconds"));
    metric->sampled = true;
    reading->profile->unwound = true;
    add_costs(&reader, metric);
    cv_pacing_warn(&reader.pacing, reading->profile);
    return true;
}

static cv_probe_result looks_like_samples(cv_text head)
{
    return cv_text_starts_with(head, CV_SAMPLE_MAGIC) ? CV_PROBE_YES : CV_PROBE_NO;
}

const cv_reader cv_sample_reader = {
    .format = {.name = "sample",
               .label = "sampled stacks",
               .needs_one_path = true,
               .if_no_samples = "the program ran for only a few milliseconds, or slept: give it "
                                "more work",
               .if_stacks_break = "the callers of JIT code, of coroutines and of code without "
                                  "unwind tables cannot be found; go by self cost there"},
    .probe = looks_like_samples,
    .read = read_samples,
    .may_be_empty = true};
