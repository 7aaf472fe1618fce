#include "readers/perf/frame_line.h"

#include "readers/frames.h"

/* The kernel has the top of a 64-bit address space, but for the last pages. */
#define KERNEL_START UINT64_C(0xffff000000000000)
#define KERNEL_TEXT_START UINT64_C(0xffffffff80000000)
#define KERNEL_END UINT64_C(0xffffffffff000000)

cv_text cv_perf_path_of(cv_text object)
{
    if (cv_text_ends_with(object, " (deleted)"))
        object.length -= strlen(" (deleted)");
    return cv_text_is(object, "[unknown]") ? CV_NO_TEXT : object;
}

static bool is_kernel_module(cv_text module)
{
    return cv_text_starts_with(module, "[kernel.") || cv_text_starts_with(module, "[guest.") ||
           cv_text_starts_with(module, "vmlinux") || cv_text_ends_with(module, ".ko") ||
           cv_text_find(module, ".ko.");
}

bool cv_perf_parse_frame(cv_text text, cv_perf_frame_line *frame)
{
    *frame = (cv_perf_frame_line){.offset = CV_UNKNOWN};
    cv_scan_blanks(&text);
    if (!cv_scan_hex(&text, &frame->address) || (!cv_scan_blanks(&text) && text.length))
        return false;
    cv_text object;
    if (cv_take_bracketed(&text, &object)) {
        frame->is_inlined = cv_text_is(object, "inlined");
        frame->has_object = !frame->is_inlined;
        cv_take_offset(&object); /* from `-F +dsoff` */
        frame->path = frame->has_object ? cv_perf_path_of(object) : CV_NO_TEXT;
    }
    cv_text whole = text;
    if (cv_take_offset(&text))
        cv_scan_hex(&(cv_text){text.start + text.length + 1, whole.length - text.length - 1},
                    &frame->offset);
    frame->symbol = cv_text_is(text, "[unknown]") ? CV_NO_TEXT : text;

    /* A failed unwinding leaves any value as an address, so a bare one must fit more closely. */
    bool bare = frame->path.length == 0 && frame->symbol.length == 0;
    frame->is_kernel = is_kernel_module(cv_path_base(frame->path)) ||
                       (frame->address >= (bare ? KERNEL_TEXT_START : KERNEL_START) &&
                        frame->address < KERNEL_END);
    if (bare && frame->is_kernel)
        frame->path = cv_text_of("[kernel.kallsyms]");
    return true;
}
