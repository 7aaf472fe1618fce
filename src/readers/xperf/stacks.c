#include "readers/xperf/stacks.h"

#include "callviz/symbols.h"

typedef struct {
    cv_text module, name;
} symbol;

void cv_xperf_stacks_init(cv_xperf_stacks *stacks, cv_profile *profile)
{
    *stacks = (cv_xperf_stacks){.profile = profile,
                                .next_copy = g_array_new(false, true, sizeof(uint32_t))};
}

void cv_xperf_stacks_finish(cv_xperf_stacks *stacks)
{
    cv_index_finish(&stacks->copies);
    g_array_unref(stacks->next_copy);
}

static bool same_file_name(cv_text a, cv_text b)
{
    return a.length == b.length &&
           (a.length == 0 || g_ascii_strncasecmp(a.start, b.start, a.length) == 0);
}

/* The Stack column and the Module and Function columns name some things differently: "?" is
 * "Unknown", and the kernel goes by the name of its build in one and of its file in the other. */
static symbol normalised(cv_text module, cv_text name)
{
    static const char *const kernels[] = {"ntkrnlmp.exe", "ntkrnlpa.exe", "ntkrpamp.exe"};
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++)
        if (same_file_name(module, cv_text_of(kernels[i])))
            module = cv_text_of("ntoskrnl.exe");
    if (cv_text_is(module, "?") || cv_text_is(module, "Unknown"))
        module = CV_NO_TEXT;
    if (name.length == 0 || cv_text_is(name, "?"))
        name = cv_text_of("Unknown");
    return (symbol){module, name};
}

static cv_id add_function(cv_xperf_stacks *stacks, const char *process, symbol frame)
{
    cv_profile *profile = stacks->profile;
    g_autofree char *demangled = cv_demangle(frame.name);
    cv_text name = demangled ? cv_text_of(demangled) : frame.name;
    cv_id first = cv_profile_add_function(profile, frame.module, CV_NO_TEXT, name, 0);
    cv_index_search search =
        cv_index_start(&stacks->copies, cv_hash_numbers(first, (uintptr_t)process));
    for (cv_id id; (id = cv_index_next(&stacks->copies, &search)) != CV_NONE;) {
        const cv_function *copy = &profile->functions[id], *original = &profile->functions[first];
        if (copy->process == process && copy->name == original->name &&
            copy->module == original->module)
            return id;
    }
    if (first >= stacks->next_copy->len)
        g_array_set_size(stacks->next_copy, first + 1);
    uint32_t ordinal = g_array_index(stacks->next_copy, uint32_t, first)++;
    cv_id id = cv_profile_add_function(profile, frame.module, CV_NO_TEXT, name, ordinal);
    profile->functions[id].process = process;
    if (cv_text_is(frame.module, "ntoskrnl.exe") || cv_text_is(frame.module, "hal.dll") ||
        cv_text_ends_with(frame.module, ".sys"))
        profile->functions[id].flags |= CV_FUNCTION_KERNEL;
    cv_index_insert(&stacks->copies, &search, id);
    return id;
}

/* Frames are separated by slashes, but for the one in operator/ and operator/=. */
static size_t frame_length(cv_text stack)
{
    for (size_t at = 0;; at++) {
        const char *slash = memchr(stack.start + at, '/', stack.length - at);
        if (!slash)
            return stack.length;
        at = (size_t)(slash - stack.start);
        bool divides = cv_text_ends_with((cv_text){stack.start, at}, "operator") &&
                       (at + 1 == stack.length || strchr("/=<(", slash[1]));
        if (!divides)
            return at;
    }
}

static symbol take_frame(cv_text *stack)
{
    cv_text frame = {stack->start, frame_length(*stack)};
    *stack = cv_text_after(*stack, MIN(frame.length + 1, stack->length));
    frame = cv_text_trim(frame);
    const char *mark = memchr(frame.start, '!', frame.length);
    if (!mark)
        return normalised(CV_NO_TEXT, frame);
    return normalised(cv_text_between(frame.start, mark),
                      cv_text_between(mark + 1, frame.start + frame.length));
}

cv_id cv_xperf_add_stack(cv_xperf_stacks *stacks, cv_text process, cv_id thread,
                         const cv_text *cells)
{
    cv_profile *profile = stacks->profile;
    const char *owner = cv_profile_intern(profile, process);
    cv_text stack = cells[XPERF_STACK];
    if (cv_text_is(stack, "?") || cv_text_is(stack, "n/a"))
        stack = CV_NO_TEXT;
    if (cv_scan_literal(&stack, "[Root]"))
        cv_scan_literal(&stack, "/");

    cv_id innermost = CV_NONE;
    symbol last = {0};
    while (stack.length && !profile->error) {
        last = take_frame(&stack);
        innermost = cv_profile_add_frame(profile, thread, innermost,
                                         add_function(stacks, owner, last), CV_UNKNOWN);
    }
    /* The stack does not always go as far as the sampled function. */
    symbol sampled = normalised(cells[XPERF_MODULE], cells[XPERF_FUNCTION]);
    bool same_module = !sampled.module.length || !last.module.length ||
                       same_file_name(sampled.module, last.module);
    bool reached =
        !cells[XPERF_FUNCTION].length || (same_module && cv_text_equals(sampled.name, last.name));
    if (innermost != CV_NONE && reached)
        return innermost;
    return cv_profile_add_frame(profile, thread, innermost, add_function(stacks, owner, sampled),
                                CV_UNKNOWN);
}
