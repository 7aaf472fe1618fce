#include "readers/xperf/stacks.h"

typedef struct {
    cv_text module, name;
} symbol;

void cv_xperf_stacks_init(cv_xperf_stacks *stacks, cv_profile *profile)
{
    *stacks = (cv_xperf_stacks){.profile = profile,
                                .key = g_string_new(NULL),
                                .locations =
                                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void cv_xperf_stacks_finish(cv_xperf_stacks *stacks)
{
    g_string_free(stacks->key, true);
    g_hash_table_unref(stacks->locations);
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

static cv_id locate(cv_xperf_stacks *stacks, const char *process, symbol frame)
{
    GString *key = g_string_assign(stacks->key, process ? process : "");
    g_string_append_len(g_string_append_c(key, '\n'), frame.module.start,
                        (gssize)frame.module.length);
    g_string_append_len(g_string_append_c(key, '\n'), frame.name.start, (gssize)frame.name.length);
    void *known;
    if (g_hash_table_lookup_extended(stacks->locations, key->str, NULL, &known))
        return GPOINTER_TO_UINT(known);
    bool kernel = cv_text_is(frame.module, "ntoskrnl.exe") || cv_text_is(frame.module, "hal.dll") ||
                  cv_text_ends_with(frame.module, ".sys");
    cv_id location = cv_locate(stacks->profile, &(cv_frame_text){.module = frame.module,
                                                                 .name = frame.name,
                                                                 .process = cv_text_of(process),
                                                                 .kernel = kernel,
                                                                 .distinct = true});
    g_hash_table_insert(stacks->locations, g_strdup(key->str), GUINT_TO_POINTER(location));
    return location;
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
        innermost = cv_profile_add_frame(profile, thread, innermost, locate(stacks, owner, last),
                                         CV_UNKNOWN);
    }
    /* The stack does not always go as far as the sampled function. */
    symbol sampled = normalised(cells[XPERF_MODULE], cells[XPERF_FUNCTION]);
    bool same_module = !sampled.module.length || !last.module.length ||
                       same_file_name(sampled.module, last.module);
    bool reached =
        !cells[XPERF_FUNCTION].length || (same_module && cv_text_equals(sampled.name, last.name));
    if (innermost != CV_NONE && reached)
        return innermost;
    return cv_profile_add_frame(profile, thread, innermost, locate(stacks, owner, sampled),
                                CV_UNKNOWN);
}
