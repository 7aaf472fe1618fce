#include "readers/perf/chain.h"

#include "readers/frames.h"

/* The kernel has the top of a 64-bit address space, but for the last pages. */
#define KERNEL_START UINT64_C(0xffff000000000000)
#define KERNEL_TEXT_START UINT64_C(0xffffffff80000000)
#define KERNEL_END UINT64_C(0xffffffffff000000)

typedef struct {
    uint64_t address;
    cv_text symbol, object;
    bool has_object;
} frame_line;

typedef struct {
    size_t frame;
    const char *file;
    uint32_t line;
} frame_position;

void cv_perf_chain_init(cv_perf_chain *chain, cv_reading *reading)
{
    *chain = (cv_perf_chain){.reading = reading,
                             .waiting = g_string_new(NULL),
                             .positions = g_array_new(false, false, sizeof(frame_position)),
                             .scratch = g_string_new(NULL)};
}

void cv_perf_chain_finish(cv_perf_chain *chain)
{
    cv_text_cache_finish(&chain->functions);
    g_free(chain->frames);
    g_string_free(chain->waiting, true);
    g_array_unref(chain->positions);
    g_string_free(chain->scratch, true);
}

void cv_perf_chain_clear(cv_perf_chain *chain)
{
    chain->depth = chain->inlined = chain->waiting_count = 0;
    g_string_truncate(chain->waiting, 0);
    g_array_set_size(chain->positions, 0);
}

static bool parse_frame(cv_text text, frame_line *frame)
{
    *frame = (frame_line){0};
    cv_scan_blanks(&text);
    if (!cv_scan_hex(&text, &frame->address) || (!cv_scan_blanks(&text) && text.length))
        return false;
    if (cv_take_bracketed(&text, &frame->object))
        frame->has_object = !cv_text_is(frame->object, "inlined");
    cv_take_offset(&frame->object); /* from `-F +dsoff` */
    cv_take_offset(&text);
    frame->symbol = text;
    return true;
}

bool cv_perf_is_frame(cv_text line)
{
    frame_line frame;
    return parse_frame(line, &frame);
}

static cv_text module_of(cv_text object)
{
    if (cv_text_ends_with(object, " (deleted)"))
        object.length -= strlen(" (deleted)");
    return cv_text_is(object, "[unknown]") ? CV_NO_TEXT : cv_path_base(object);
}

static bool is_kernel_module(cv_text module)
{
    return cv_text_starts_with(module, "[kernel.") || cv_text_starts_with(module, "[guest.") ||
           cv_text_starts_with(module, "vmlinux") || cv_text_ends_with(module, ".ko") ||
           cv_text_find(module, ".ko.");
}

static cv_id function_of(cv_perf_chain *chain, const frame_line *line)
{
    cv_frame_text frame = {.module = line->has_object ? module_of(line->object) : CV_NO_TEXT,
                           .name =
                               cv_text_is(line->symbol, "[unknown]") ? CV_NO_TEXT : line->symbol};
    /* A failed unwinding leaves any value as an address, so a bare one must fit more closely. */
    bool bare = frame.module.length == 0 && frame.name.length == 0;
    frame.kernel =
        is_kernel_module(frame.module) ||
        (line->address >= (bare ? KERNEL_TEXT_START : KERNEL_START) && line->address < KERNEL_END);
    if (bare && frame.kernel)
        frame.module = cv_text_of("[kernel.kallsyms]");
    return cv_frame_function(chain->reading, &frame);
}

static void check_depth(cv_perf_chain *chain)
{
    if (chain->depth + chain->waiting_count > CV_MAX_DEPTH) /* the builder names the limit */
        cv_profile_add_stack(chain->reading->profile, CV_NONE, (cv_id[]){0}, CV_MAX_DEPTH + 1);
}

static void push(cv_perf_chain *chain, cv_id function)
{
    if (chain->depth == chain->capacity) {
        chain->capacity = MAX(2 * chain->capacity, 256);
        chain->frames = g_renew(cv_id, chain->frames, chain->capacity);
    }
    chain->frames[chain->depth++] = function;
}

/* An inlined frame has the address of its host. Its key is apart from all lines, which hold no
 * line end. */
static void push_waiting_frame(cv_perf_chain *chain, cv_text text, const frame_line *host)
{
    frame_line frame;
    parse_frame(text, &frame);
    g_string_assign(chain->scratch, "\n");
    g_string_append_len(chain->scratch, text.start, (gssize)text.length);
    if (host && host->address == frame.address) {
        frame.object = host->object;
        frame.has_object = true;
        chain->inlined++;
        g_string_append_len(chain->scratch, host->object.start, (gssize)host->object.length);
    }
    cv_text key = {chain->scratch->str, chain->scratch->len};
    cv_id function = cv_text_cache_find(&chain->functions, key);
    if (function == CV_NONE) {
        function = function_of(chain, &frame);
        cv_text_cache_add(&chain->functions, key, function);
    }
    push(chain, function);
}

static void push_waiting(cv_perf_chain *chain, const frame_line *host)
{
    cv_text lines = {chain->waiting->str, chain->waiting->len};
    for (cv_text text; cv_scan_line(&lines, &text);)
        push_waiting_frame(chain, text, host);
    g_string_truncate(chain->waiting, 0);
    chain->waiting_count = 0;
}

/* A Java symbol map writes inlined methods as "outer->inner". */
static bool has_inlined_methods(const frame_line *frame)
{
    return cv_text_ends_with(frame->object, ".map") && cv_text_starts_with(frame->symbol, "L") &&
           cv_text_find(frame->symbol, ";::") && cv_text_find(frame->symbol, "->");
}

static void push_inlined_methods(cv_perf_chain *chain, frame_line frame)
{
    cv_text rest = frame.symbol;
    for (size_t at = rest.length; at-- > 0;) {
        if (!cv_text_starts_with(cv_text_after(rest, at), "->"))
            continue;
        frame.symbol = cv_text_after(rest, at + 2);
        push(chain, function_of(chain, &frame));
        chain->inlined++;
        rest.length = at;
    }
    frame.symbol = rest;
    push(chain, function_of(chain, &frame));
}

static bool add_slowly(cv_perf_chain *chain, cv_text line, cv_id function)
{
    frame_line frame;
    if (!parse_frame(line, &frame))
        return false;
    if (!frame.has_object) {
        g_string_append_len(chain->waiting, line.start, (gssize)line.length);
        g_string_append_c(chain->waiting, '\n');
        chain->waiting_count++;
        return true;
    }
    push_waiting(chain, &frame);
    if (has_inlined_methods(&frame)) {
        push_inlined_methods(chain, frame);
        return true;
    }
    if (function == CV_NONE) {
        function = function_of(chain, &frame);
        cv_text_cache_add(&chain->functions, line, function);
    }
    push(chain, function);
    return true;
}

bool cv_perf_chain_add(cv_perf_chain *chain, cv_text line)
{
    cv_id function = cv_text_cache_find(&chain->functions, line);
    if (function != CV_NONE && chain->waiting_count == 0)
        push(chain, function);
    else if (!add_slowly(chain, line, function))
        return false;
    check_depth(chain);
    return true;
}

void cv_perf_chain_locate(cv_perf_chain *chain, cv_text position)
{
    frame_position found = {.frame = chain->depth + chain->waiting_count - 1};
    if (!chain->reading->options.lines || cv_perf_chain_is_empty(chain) ||
        !cv_take_line_number(&position, &found.line) || found.line == 0)
        return;
    found.file = cv_profile_intern(chain->reading->profile, position);
    g_array_append_val(chain->positions, found);
}

static void apply_positions(cv_perf_chain *chain)
{
    for (guint i = 0; i < chain->positions->len; i++) {
        frame_position position = g_array_index(chain->positions, frame_position, i);
        cv_id *id = &chain->frames[position.frame];
        const cv_function *function = &chain->reading->profile->functions[*id];
        cv_frame_text frame = {cv_text_of(function->module), cv_text_of(position.file),
                               cv_text_of(function->name), position.line,
                               function->flags & CV_FUNCTION_KERNEL};
        *id = cv_frame_function(chain->reading, &frame);
    }
}

void cv_perf_chain_close(cv_perf_chain *chain)
{
    if (chain->waiting_count)
        push_waiting(chain, NULL);
    if (chain->depth == 0)
        push(chain, function_of(chain, &(frame_line){0}));
    apply_positions(chain);
    for (size_t low = 0, high = chain->depth - 1; low < high; low++, high--) {
        cv_id frame = chain->frames[low];
        chain->frames[low] = chain->frames[high];
        chain->frames[high] = frame;
    }
}
