#include "modules.h"

#include <elf.h>
#include <inttypes.h>

const cv_symbol *cv_trace_function_at(const cv_symbols *symbols, uint64_t address)
{
    unsigned machine = cv_symbols_executable(symbols)->machine;
    if (machine == EM_ARM || machine == EM_MIPS)
        address &= ~(uint64_t)1; /* the bit chooses the instruction set */
    const cv_symbol *symbol = cv_symbols_find(symbols, address);
    return symbol && symbol->start == address ? symbol : NULL;
}

cv_id cv_trace_locate_unnamed(cv_profile *profile, const char *module, uint64_t address)
{
    char name[sizeof "0x" + 16];
    g_snprintf(name, sizeof name, "0x%" PRIx64, address);
    return cv_locate(profile,
                     &(cv_frame_text){.module = cv_text_of(module), .name = cv_text_of(name)});
}

static cv_loaded_module module_at(const cv_trace_modules *modules, cv_trace_address address)
{
    return g_array_index(modules->list, cv_loaded_module, address.module - 1);
}

cv_id cv_trace_locate(cv_trace_modules *modules, cv_trace_address entry, cv_trace_address site)
{
    cv_profile *profile = modules->reading->profile;
    cv_modules *table = modules->reading->modules;
    if (entry.module > modules->list->len || site.module > modules->list->len)
        return CV_NONE;
    if (entry.module == 0)
        return cv_trace_locate_unnamed(profile, NULL, entry.address);
    cv_loaded_module module = module_at(modules, entry);
    uint64_t address = entry.address - module.bias;
    const cv_symbols *symbols = cv_modules_symbols(table, module.id);
    const cv_symbol *symbol = symbols ? cv_trace_function_at(symbols, address) : NULL;
    if (!symbol) {
        cv_modules_note_unnamed(table, module.id);
        modules->missing = symbols ? modules->missing : MIN(modules->missing, module.id);
        return cv_trace_locate_unnamed(profile, cv_modules_name(table, module.id), address);
    }
    modules->any_named = true;
    /* A fixed-address executable that takes a library function's address makes its own stub that
     * function's address everywhere. */
    if (site.module && site.module != entry.module && g_str_has_suffix(symbol->name, "@plt")) {
        cv_loaded_module library = module_at(modules, site);
        const cv_symbols *theirs = cv_modules_symbols(table, library.id);
        const cv_symbol *own = theirs ? cv_symbols_find(theirs, site.address - library.bias) : NULL;
        if (own && g_str_has_prefix(symbol->name, own->name) &&
            strcmp(symbol->name + strlen(own->name), "@plt") == 0)
            return cv_modules_locate_function(table, library.id, own);
    }
    return cv_modules_locate_function(table, module.id, symbol);
}

bool cv_trace_modules_check(const cv_trace_modules *modules, GError **error)
{
    if (modules->any_named || modules->missing == CV_NONE)
        return true;
    g_autofree char *message =
        cv_modules_explain_absence(modules->reading->modules, modules->missing);
    return cv_input_fail(modules->reading->input, error, "%s", message);
}
