/* The module table. */
#include "symbols/module.h"

struct cv_known_address {
    uint64_t address, other;
    cv_id location;
};

cv_modules *cv_modules_create(cv_symbol_files *files, cv_profile *profile, cv_symbols *given,
                              const char *input_path)
{
    cv_modules *modules = g_new(cv_modules, 1);
    *modules = (cv_modules){files, profile, given, input_path,
                            .source_files = g_hash_table_new(NULL, NULL)};
    return modules;
}

void cv_modules_destroy(cv_modules *modules)
{
    for (cv_id id = 0; id < modules->count; id++) {
        g_array_unref(modules->list[id].mappings);
        g_array_unref(modules->list[id].functions);
        g_free(modules->list[id].known);
        cv_index_finish(&modules->list[id].known_index);
    }
    g_free(modules->list);
    cv_index_finish(&modules->index);
    g_hash_table_unref(modules->source_files);
    g_free(modules);
}

cv_id cv_modules_add(cv_modules *modules, const cv_module_text *module)
{
    cv_profile *profile = modules->profile;
    const char *path = cv_profile_intern(profile, module->path);
    const char *build_id = cv_profile_intern(profile, module->build_id);
    path = path ? path : "[unknown]";
    cv_index_search search =
        cv_index_start(&modules->index, cv_hash_numbers((uintptr_t)path, (uintptr_t)build_id));
    for (cv_id id; (id = cv_index_next(&modules->index, &search)) != CV_NONE;)
        if (modules->list[id].path == path && modules->list[id].build_id == build_id)
            return id;
    g_autofree char *name = g_path_get_basename(path);
    modules->list = cv_array_grow(modules->list, modules->count, sizeof(cv_module));
    modules->list[modules->count] = (cv_module){
        .path = path,
        .name = cv_profile_intern(profile, cv_text_of(name)),
        .build_id = build_id,
        .has_no_build_id = module->has_no_build_id,
        .is_executable = module->is_executable,
        .as_of = module->as_of,
        .mappings = g_array_new(false, false, sizeof(cv_mapping)),
        .functions = g_array_new(false, true, sizeof(cv_id)),
    };
    cv_index_insert(&modules->index, &search, modules->count);
    return modules->count++;
}

cv_id cv_modules_add_given(cv_modules *modules)
{
    const char *path = cv_symbols_executable(modules->given)->path;
    cv_id id =
        cv_modules_add(modules, &(cv_module_text){.path = cv_text_of(path), .is_executable = true});
    modules->list[id].symbols = modules->given;
    modules->list[id].was_sought = true;
    return id;
}

uint32_t cv_modules_count(const cv_modules *modules)
{
    return modules->count;
}

const char *cv_modules_path(const cv_modules *modules, cv_id module)
{
    return modules->list[module].path;
}

const char *cv_modules_name(const cv_modules *modules, cv_id module)
{
    return modules->list[module].name;
}

cv_symbols *cv_modules_symbols(cv_modules *modules, cv_id id)
{
    cv_module *module = &modules->list[id];
    if (!module->was_sought)
        module->symbols = cv_module_search(modules, module);
    module->was_sought = true;
    return module->symbols;
}

void cv_modules_map(cv_modules *modules, cv_id module, cv_mapping mapping)
{
    g_array_append_val(modules->list[module].mappings, mapping);
}

bool cv_modules_is_mapped(const cv_modules *modules, cv_id module)
{
    return modules->list[module].mappings->len > 0;
}

bool cv_modules_offset_of(const cv_modules *modules, cv_id module, int64_t process,
                          uint64_t address, uint64_t *offset)
{
    const GArray *mappings = modules->list[module].mappings;
    bool is_found = false;
    for (unsigned i = mappings->len; i-- > 0;) {
        const cv_mapping *mapping = &g_array_index(mappings, cv_mapping, i);
        if (address - mapping->start >= mapping->length ||
            (is_found && mapping->process != process))
            continue;
        *offset = address - mapping->start + mapping->offset;
        is_found = true;
        if (mapping->process == process)
            break;
    }
    return is_found;
}

static cv_id add_function(cv_modules *modules, cv_module *module,
                          const cv_source_function *function)
{
    if (function->number >= module->functions->len)
        g_array_set_size(module->functions, 2 * function->number + 1);
    cv_id *known = &g_array_index(module->functions, cv_id, function->number);
    if (!*known)
        *known = 1 + cv_profile_add_function(modules->profile,
                                             &(cv_function_text){.name = function->name,
                                                                 .file = cv_text_of(function->file),
                                                                 .module = cv_text_of(module->name),
                                                                 .line = function->line,
                                                                 .ordinal = function->ordinal});
    return *known - 1;
}

static const char *intern_file(cv_modules *modules, const char *file)
{
    const char *interned = file ? g_hash_table_lookup(modules->source_files, file) : NULL;
    if (file && !interned) {
        interned = cv_profile_intern(modules->profile, cv_text_of(file));
        g_hash_table_insert(modules->source_files, (void *)file, (void *)interned);
    }
    return interned;
}

cv_id cv_modules_locate_function(cv_modules *modules, cv_id id, const cv_symbol *symbol)
{
    cv_module *module = &modules->list[id];
    cv_id function = add_function(modules, module, cv_symbols_function(module->symbols, symbol));
    return modules->profile->functions[function].location;
}

cv_id *cv_modules_remember(cv_modules *modules, cv_id id, uint64_t address, uint64_t other)
{
    cv_module *module = &modules->list[id];
    cv_index *index = &module->known_index;
    cv_index_search search = cv_index_start(index, cv_hash_numbers(address, other));
    for (cv_id i; (i = cv_index_next(index, &search)) != CV_NONE;)
        if (module->known[i].address == address && module->known[i].other == other)
            return &module->known[i].location;
    cv_id added = index->count;
    module->known = cv_array_grow(module->known, added, sizeof *module->known);
    module->known[added] = (struct cv_known_address){address, other, CV_NONE};
    cv_index_insert(index, &search, added);
    return &module->known[added].location;
}

cv_id cv_modules_locate_in(cv_modules *modules, cv_id id, const cv_symbol *symbol, uint64_t address)
{
    cv_module *module = &modules->list[id];
    cv_id *known = cv_modules_remember(modules, id, address, 0);
    if (*known != CV_NONE)
        return *known;
    size_t count;
    const cv_source_frame *frames = cv_symbols_frames(module->symbols, symbol, address, &count);
    cv_id location = CV_NONE;
    for (size_t i = 0; i < count; i++) {
        cv_id function = add_function(modules, module, frames[i].function);
        location =
            cv_profile_add_location(modules->profile, function,
                                    intern_file(modules, frames[i].file), frames[i].line, location);
    }
    modules->profile->knows_inlining |= frames[0].line != 0;
    return *known = location;
}

cv_id cv_modules_locate(cv_modules *modules, cv_id module, uint64_t address)
{
    const cv_symbols *symbols = cv_modules_symbols(modules, module);
    const cv_symbol *symbol = symbols ? cv_symbols_find(symbols, address) : NULL;
    return symbol ? cv_modules_locate_in(modules, module, symbol, address) : CV_NONE;
}

bool cv_modules_used_given(const cv_modules *modules)
{
    const char *build_id = cv_symbols_executable(modules->given)->build_id;
    for (const cv_module *module = modules->list; module && module < modules->list + modules->count;
         module++)
        if (module->functions->len &&
            (module->symbols == modules->given ||
             (build_id &&
              g_strcmp0(cv_symbols_executable(module->symbols)->build_id, build_id) == 0)))
            return true;
    return false;
}

void cv_modules_note_unnamed(cv_modules *modules, cv_id module)
{
    modules->list[module].has_unnamed = true;
}
