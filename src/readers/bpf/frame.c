#include "readers/bpf/frame.h"
#include "readers/frames.h"

cv_text cv_bpf_unquote(cv_text text)
{
    bool is_quoted =
        text.length > 2 && cv_text_starts_with(text, "b'") && cv_text_ends_with(text, "'");
    return is_quoted ? (cv_text){text.start + 2, text.length - 3} : text;
}

/* Takes "#1 ", and then an address that stands before a name. Returns that address, or 0. */
static uint64_t take_address(cv_text *text)
{
    uint64_t address;
    cv_text rest = *text;
    if (cv_scan_literal(&rest, "#") && cv_scan_count(&rest, &address) && cv_scan_blanks(&rest))
        *text = rest;
    rest = *text;
    /* No shorter word is, as a C++ name may start with its type. */
    if (!cv_scan_hex(&rest, &address) || (address < 0x1000 && text->length - rest.length < 8) ||
        !cv_scan_blanks(&rest))
        return 0;
    *text = rest;
    return address;
}

cv_frame_text cv_bpf_parse_frame(cv_text text)
{
    cv_frame_text found = {0};
    uint64_t address = take_address(&text);
    cv_text rest = text, module;
    if (cv_take_bracketed(&rest, &module) && rest.length &&
        (address || cv_text_find(module, "/"))) {
        text = rest;
        cv_take_offset(&module);
        found.module = cv_text_is(module, "[unknown]") ? CV_NO_TEXT : cv_path_base(module);
    }
    rest = text;
    const char *at = memrchr(text.start, '@', text.length);
    if (at && cv_take_line_number(&rest, &found.line)) {
        found.file = cv_text_between(at + 1, rest.start + rest.length);
        text = cv_text_between(text.start, at);
    }
    cv_scan_literal(&text, "[inlined] ");
    text = cv_bpf_unquote(text);
    found.kernel = cv_text_ends_with(text, "_[k]");
    text.length -= found.kernel ? strlen("_[k]") : 0;
    cv_take_any_offset(&text);
    rest = text;
    if (text.length && (cv_is_digit(*text.start) || text.length == 16) && cv_is_hex_word(text))
        cv_scan_hex(&rest, &address);
    found.name = rest.length ? text : CV_NO_TEXT;
    found.kernel |= address >> 48 == 0xffff;
    return found;
}

bool cv_bpf_is_kernel_code(const char *text)
{
    static const char *const entries[] = {
        "entry_SYS",
        "entry_INT80",
        "asm_exc_",
        "asm_sysvec_",
        "asm_common_interrupt",
        "ret_from_fork",
        "secondary_startup",
        "common_startup_64",
        "el0t_",
        "__secondary_switched",
        "system_call_common",
        "[Missed Kernel",
    };
    cv_frame_text found = cv_bpf_parse_frame(cv_text_of(text));
    for (size_t i = 0; i < G_N_ELEMENTS(entries) && !found.kernel; i++)
        found.kernel = cv_text_starts_with(found.name, entries[i]);
    return found.kernel;
}
