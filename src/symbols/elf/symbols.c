#include "identities.h"

struct cv_symbols {
    cv_locator locator; /* first, so that its callback can find the rest */
    cv_executable executable;
    char *path, *module;
    cv_elf_file *program, *debug;
    const cv_elf_file *names; /* whichever of the two has the symbol table */
    const cv_section *full_table, *dynamic_table;
    cv_symbol_table table;
    cv_identities identities;
};

static cv_id whole_id(const cv_symbols *symbols, const cv_symbol *symbol)
{
    return symbols->table.wholes[symbol - symbols->table.symbols];
}

static const char *locate(cv_locator *locator, uint64_t address, uint32_t *line)
{
    cv_symbols *symbols = (cv_symbols *)locator;
    const cv_symbol *symbol = cv_symbols_find(symbols, address);
    cv_position position = {NULL, 0};
    if (symbol)
        position = cv_identities_locate(&symbols->identities, whole_id(symbols, symbol));
    *line = position.line;
    return position.file;
}

static void choose_tables(cv_symbols *symbols)
{
    const cv_elf_file *program = symbols->program;
    symbols->names = program;
    symbols->full_table = cv_elf_section_of_type(program, SHT_SYMTAB);
    symbols->dynamic_table = cv_elf_section_of_type(program, SHT_DYNSYM);
    if (!symbols->full_table || !cv_elf_has_dwarf(program))
        symbols->debug = cv_debug_file_open(program, symbols->path);
    /* The debug file's table is the better one, as `strip` may have kept only part of the other. */
    const cv_section *kept =
        symbols->debug ? cv_elf_section_of_type(symbols->debug, SHT_SYMTAB) : NULL;
    if (kept) {
        symbols->names = symbols->debug;
        symbols->full_table = kept;
    }
}

static bool has_interpreter(const cv_elf_file *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return true;
    return false;
}

static cv_executable describe(const cv_symbols *symbols)
{
    const GElf_Ehdr *header = &symbols->program->header;
    return (cv_executable){
        .path = symbols->path,
        .build_id = symbols->program->build_id,
        .machine = header->e_machine,
        .pointer_size = header->e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4,
        .big_endian = header->e_ident[EI_DATA] == ELFDATA2MSB,
        .position_independent = header->e_type == ET_DYN,
        .statically_linked =
            !has_interpreter(symbols->program) && !cv_symbols_needs_library(symbols, ""),
        .stripped = !symbols->full_table,
    };
}

cv_symbols *cv_symbols_open(const char *path, GError **error)
{
    cv_elf_file *program = cv_elf_open(path, error);
    if (!program)
        return NULL;
    cv_symbols *symbols = g_new0(cv_symbols, 1);
    symbols->locator.locate = locate;
    symbols->path = g_strdup(path);
    symbols->module = g_path_get_basename(path);
    symbols->program = program;
    choose_tables(symbols);
    symbols->executable = describe(symbols);
    cv_symbol_table_init(&symbols->table, program, symbols->names,
                         symbols->full_table ? symbols->full_table : symbols->dynamic_table);
    bool separate_dwarf = symbols->debug && !cv_elf_has_dwarf(program);
    symbols->identities.table = &symbols->table;
    symbols->identities.lines = cv_source_lines_create(separate_dwarf ? symbols->debug : program);
    return symbols;
}

void cv_symbols_destroy(cv_symbols *symbols)
{
    if (!symbols)
        return;
    cv_identities_finish(&symbols->identities);
    cv_source_lines_destroy(symbols->identities.lines);
    cv_symbol_table_finish(&symbols->table);
    cv_elf_destroy(symbols->debug);
    cv_elf_destroy(symbols->program);
    g_free(symbols->path);
    g_free(symbols->module);
    g_free(symbols);
}

const cv_executable *cv_symbols_executable(const cv_symbols *symbols)
{
    return &symbols->executable;
}

static bool search_table(const cv_elf_file *file, const cv_section *table, const char *name,
                         bool defined, uint64_t *value)
{
    size_t length = strlen(name);
    GElf_Sym symbol;
    for (int i = 1; table && gelf_getsym(table->data, i, &symbol); i++) {
        if ((symbol.st_shndx != SHN_UNDEF) != defined || GELF_ST_TYPE(symbol.st_info) == STT_FILE)
            continue;
        const char *found = cv_elf_string(file, table, symbol.st_name);
        if (found[0] == name[0] && strncmp(found, name, length) == 0 &&
            (found[length] == '\0' || found[length] == '@')) {
            *value = symbol.st_value;
            return true;
        }
    }
    return false;
}

bool cv_symbols_imports(const cv_symbols *symbols, const char *name)
{
    uint64_t value;
    if (symbols->dynamic_table)
        return search_table(symbols->program, symbols->dynamic_table, name, false, &value);
    /* A debug file given in place of its program has no dynamic table. */
    return !symbols->executable.statically_linked &&
           search_table(symbols->names, symbols->full_table, name, false, &value);
}

bool cv_symbols_value(const cv_symbols *symbols, const char *name, uint64_t *value)
{
    return search_table(symbols->program, symbols->dynamic_table, name, true, value) ||
           search_table(symbols->names, symbols->full_table, name, true, value);
}

bool cv_symbols_defines(const cv_symbols *symbols, const char *name)
{
    uint64_t value;
    return cv_symbols_value(symbols, name, &value);
}

bool cv_symbols_needs_library(const cv_symbols *symbols, const char *prefix)
{
    const cv_section *section = cv_elf_section_of_type(symbols->program, SHT_DYNAMIC);
    GElf_Dyn entry;
    for (int i = 0; section && gelf_getdyn(section->data, i, &entry); i++)
        if (entry.d_tag == DT_NEEDED &&
            g_str_has_prefix(cv_elf_string(symbols->program, section, entry.d_un.d_val), prefix))
            return true;
    return false;
}

const cv_symbol *cv_symbols_list(const cv_symbols *symbols, size_t *count)
{
    *count = symbols->table.count;
    return symbols->table.symbols;
}

const cv_symbol *cv_symbols_find(const cv_symbols *symbols, uint64_t address)
{
    return cv_symbol_table_find(&symbols->table, address);
}

const cv_symbol *cv_symbols_whole(const cv_symbols *symbols, const cv_symbol *symbol)
{
    return &symbols->table.symbols[whole_id(symbols, symbol)];
}

const uint8_t *cv_symbols_code(const cv_symbols *symbols, uint64_t address, size_t length)
{
    const cv_elf_file *program = symbols->program;
    const uint8_t *code = NULL;
    for (size_t i = 0; i < program->section_count && !code; i++)
        if (cv_section_is_code(&program->sections[i]))
            code = cv_elf_bytes(program, &program->sections[i], address, length);
    return code;
}

cv_id cv_symbols_add_function(cv_symbols *symbols, const cv_symbol *symbol, cv_profile *profile)
{
    cv_id whole = whole_id(symbols, symbol);
    const cv_identity *identity = cv_identities_get(&symbols->identities, whole);
    if (!profile->locator)
        profile->locator = &symbols->locator;
    bool later = identity->namesake == whole && profile->locator == &symbols->locator;
    cv_position position =
        later ? (cv_position){NULL, 0} : cv_identities_locate(&symbols->identities, whole);

    uint32_t known = profile->function_count;
    cv_id id =
        cv_profile_add_function(profile, cv_text_of(symbols->module), cv_text_of(position.file),
                                identity->name, identity->ordinal);
    if (id >= known) {
        profile->functions[id].address = symbols->table.symbols[whole].start;
        profile->functions[id].line = position.line;
        profile->functions[id].flags |= later ? CV_FUNCTION_UNLOCATED : 0;
    }
    return id;
}

cv_id cv_symbols_add_line(cv_symbols *symbols, const cv_symbol *symbol, uint64_t address,
                          cv_profile *profile)
{
    cv_position position = address == symbol->start
                               ? cv_source_of_function(symbols->identities.lines, address)
                               : cv_source_of_code(symbols->identities.lines, address);
    if (!position.file)
        return cv_symbols_add_function(symbols, symbol, profile);
    const cv_identity *identity =
        cv_identities_get(&symbols->identities, whole_id(symbols, symbol));
    cv_id id = cv_profile_add_function(profile, cv_text_of(symbols->module),
                                       cv_text_of(position.file), identity->name, position.line);
    profile->functions[id].line = position.line;
    profile->functions[id].flags |= CV_FUNCTION_LINE;
    return id;
}
