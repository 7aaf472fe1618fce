#include "identities.h"

struct cv_symbols {
    cv_executable executable;
    char *path;
    cv_elf_file *program, *debug;
    const cv_elf_file *names; /* whichever of the two has the symbol table */
    const cv_section *full_table, *dynamic_table;
    cv_symbol_table table;
    cv_identities identities;
    const cv_section *text; /* where most code is; or NULL */
    GArray *calls, *frames; /* of the last address */
};

static void choose_tables(cv_symbols *symbols, char *const *folders)
{
    const cv_elf_file *program = symbols->program;
    symbols->names = program;
    symbols->full_table = cv_elf_section_of_type(program, SHT_SYMTAB);
    symbols->dynamic_table = cv_elf_section_of_type(program, SHT_DYNSYM);
    if (!symbols->full_table || !cv_elf_has_dwarf(program))
        symbols->debug = cv_debug_file_open(program, symbols->path, folders);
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

static const char *find_loader(const cv_elf_file *file)
{
    const cv_section *section = cv_elf_section_named(file, ".interp");
    size_t size = section ? section->header.sh_size : 0;
    const uint8_t *path = size ? cv_elf_bytes(file, section, section->header.sh_addr, size) : NULL;
    return path && path[size - 1] == '\0' ? (const char *)path : NULL;
}

static bool has_code(const cv_elf_file *file)
{
    for (size_t i = 0; i < file->section_count; i++)
        if (cv_section_is_code(&file->sections[i]) &&
            file->sections[i].header.sh_type == SHT_PROGBITS)
            return true;
    return false;
}

static cv_executable describe(const cv_symbols *symbols)
{
    const GElf_Ehdr *header = &symbols->program->header;
    return (cv_executable){
        .path = symbols->path,
        .build_id = symbols->program->build_id,
        .loader = find_loader(symbols->program),
        .machine = header->e_machine,
        .pointer_size = symbols->program->pointer_size,
        .big_endian = header->e_ident[EI_DATA] == ELFDATA2MSB,
        .position_independent = header->e_type == ET_DYN,
        .statically_linked =
            !has_interpreter(symbols->program) && !cv_symbols_needs_library(symbols, ""),
        .stripped = !symbols->full_table,
        .is_for_windows = symbols->program->pe != NULL,
        .has_unwind_index = cv_elf_section_named(symbols->program, ".eh_frame_hdr") != NULL,
        .has_code = has_code(symbols->program),
    };
}

bool cv_starts_like_executable(cv_text magic)
{
    /* After "MZ" comes a number under 512, which no text has there. */
    return magic.length >= SELFMAG &&
           (memcmp(magic.start, ELFMAG, SELFMAG) == 0 ||
            (memcmp(magic.start, "MZ", 2) == 0 && (uint8_t)magic.start[3] < 2));
}

cv_symbols *cv_symbols_open(const char *path, char *const *folders, GError **error)
{
    cv_elf_file *program = cv_elf_open(path, error);
    if (!program)
        return NULL;
    cv_symbols *symbols = g_new0(cv_symbols, 1);
    symbols->path = g_strdup(path);
    symbols->program = program;
    symbols->text = cv_elf_section_named(program, ".text");
    choose_tables(symbols, folders);
    symbols->executable = describe(symbols);
    cv_symbol_table_init(&symbols->table, program, symbols->names,
                         symbols->full_table ? symbols->full_table : symbols->dynamic_table);
    bool separate_dwarf = symbols->debug && !cv_elf_has_dwarf(program);
    symbols->identities.table = &symbols->table;
    symbols->identities.dwarf = cv_dwarf_create(separate_dwarf ? symbols->debug : program);
    symbols->executable.has_dwarf = cv_elf_has_dwarf(separate_dwarf ? symbols->debug : program);
    symbols->calls = g_array_new(false, false, sizeof(cv_inlined_call));
    symbols->frames = g_array_new(false, false, sizeof(cv_source_frame));
    return symbols;
}

void cv_symbols_destroy(cv_symbols *symbols)
{
    if (!symbols)
        return;
    cv_identities_finish(&symbols->identities);
    cv_dwarf_destroy(symbols->identities.dwarf);
    cv_symbol_table_finish(&symbols->table);
    cv_elf_destroy(symbols->debug);
    cv_elf_destroy(symbols->program);
    g_free(symbols->path);
    g_array_unref(symbols->calls);
    g_array_unref(symbols->frames);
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
    return &symbols->table.symbols[symbols->table.wholes[symbol - symbols->table.symbols]];
}

const uint8_t *cv_symbols_code(const cv_symbols *symbols, uint64_t address, size_t length)
{
    const cv_elf_file *program = symbols->program;
    const uint8_t *code =
        symbols->text ? cv_elf_bytes(program, symbols->text, address, length) : NULL;
    for (size_t i = 0; i < program->section_count && !code; i++)
        if (cv_section_is_code(&program->sections[i]))
            code = cv_elf_bytes(program, &program->sections[i], address, length);
    return code;
}

bool cv_symbols_address_of_offset(const cv_symbols *symbols, uint64_t offset, uint64_t *address)
{
    const cv_elf_file *program = symbols->program;
    for (size_t i = 0; i < program->section_count; i++) {
        const GElf_Shdr *header = &program->sections[i].header;
        if (cv_section_is_code(&program->sections[i]) && header->sh_type == SHT_PROGBITS &&
            offset - header->sh_offset < header->sh_size) {
            *address = offset - header->sh_offset + header->sh_addr;
            return true;
        }
    }
    return false;
}

const cv_source_function *cv_symbols_function(cv_symbols *symbols, const cv_symbol *symbol)
{
    return cv_identity_of_symbol(&symbols->identities, symbol);
}

const cv_source_frame *cv_symbols_frames(cv_symbols *symbols, const cv_symbol *symbol,
                                         uint64_t address, size_t *count)
{
    cv_dwarf *dwarf = symbols->identities.dwarf;
    cv_source_frame frame = {.function = cv_symbols_function(symbols, symbol)};
    cv_dwarf_list_inlined(dwarf, address, g_array_set_size(symbols->calls, 0));
    g_array_set_size(symbols->frames, 0);
    for (unsigned i = symbols->calls->len; i-- > 0;) {
        const cv_inlined_call *call = &g_array_index(symbols->calls, cv_inlined_call, i);
        frame.file = call->position.file;
        frame.line = call->position.line;
        g_array_append_val(symbols->frames, frame);
        frame.function = cv_identity_of_inlined(&symbols->identities, call->callee);
    }
    cv_position position = cv_dwarf_position_of_code(dwarf, address);
    frame.file = position.file;
    frame.line = position.line;
    g_array_append_val(symbols->frames, frame);
    *count = symbols->frames->len;
    return &g_array_index(symbols->frames, cv_source_frame, 0);
}

bool cv_symbols_met_damage(const cv_symbols *symbols)
{
    return cv_dwarf_met_damage(symbols->identities.dwarf);
}

cv_source_match cv_symbols_match_source(cv_symbols *symbols, const char *path, const uint8_t *md5)
{
    return cv_dwarf_match_source(symbols->identities.dwarf, path, md5);
}
