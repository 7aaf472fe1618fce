#include "symbols/pe/pe_file.h"
#include "base/bytes.h"
#include "callviz/input.h"

#include <gelf.h>

/* The sizes of records, and the places of their fields, in Microsoft's PE format. */
enum { DOS_SIZE = 64, DOS_NEXT_HEADER = 60 };
enum { COFF_SIZE = 24, COFF_MACHINE = 4, COFF_SECTIONS = 6, COFF_SYMBOLS_AT = 12 };
enum { COFF_SYMBOLS = 16, COFF_OPTIONAL_SIZE = 20 };
enum { OPTIONAL_NEEDED = 32, OPTIONAL_BASE_64 = 24, OPTIONAL_BASE_32 = 28 };
enum { SECTION_SIZE = 40, SECTION_LENGTH = 8, SECTION_ADDRESS = 12, SECTION_STORED = 16 };
enum { SECTION_STORED_AT = 20, SECTION_FLAGS = 36 };
enum { SYMBOL_SIZE = 18, SYMBOL_VALUE = 8, SYMBOL_SECTION = 12, SYMBOL_TYPE = 14 };
enum { SYMBOL_CLASS = 16, SYMBOL_EXTRA_RECORDS = 17, SHORT_NAME_SIZE = 8 };

enum { MAGIC_32 = 0x10b, MAGIC_64 = 0x20b, EXECUTABLE_SECTION = 0x20000000, FUNCTION_TYPE = 0x20 };
enum { MACHINE_X86 = 0x14c, MACHINE_ARM = 0x1c4, MACHINE_X86_64 = 0x8664, MACHINE_ARM64 = 0xaa64 };
enum { CLASS_EXTERNAL = 2, CLASS_STATIC = 3, CLASS_LABEL = 6, CLASS_FILE = 103, CLASS_WEAK = 105 };

typedef struct {
    cv_text file, section_table, symbol_table, strings;
    unsigned machine, pointer_size;
    uint64_t base;
    GArray *sections, *symbols; /* of Elf64_Shdr and Elf64_Sym */
    GString *names, *image;
    const char *fault;
} translation;

static uint64_t field(cv_text record, size_t at, unsigned size)
{
    return cv_number_at((const uint8_t *)record.start + at, size, false);
}

static bool find_part(translation *t, uint64_t at, uint64_t length, cv_text *part)
{
    if (at > t->file.length || length > t->file.length - at)
        return false;
    *part = (cv_text){t->file.start + at, (size_t)length};
    return true;
}

static unsigned elf_machine(uint64_t machine)
{
    return machine == MACHINE_X86      ? EM_386
           : machine == MACHINE_X86_64 ? EM_X86_64
           : machine == MACHINE_ARM    ? EM_ARM
           : machine == MACHINE_ARM64  ? EM_AARCH64
                                       : EM_NONE;
}

/* Long names follow the symbols, after their own length. */
static bool find_symbols(translation *t, cv_text coff)
{
    uint64_t at = field(coff, COFF_SYMBOLS_AT, 4);
    uint64_t length = field(coff, COFF_SYMBOLS, 4) * SYMBOL_SIZE;
    return at == 0 || (find_part(t, at, length, &t->symbol_table) &&
                       find_part(t, at + length, 4, &t->strings) &&
                       find_part(t, at + length, field(t->strings, 0, 4), &t->strings));
}

static const char *read_headers(translation *t)
{
    cv_text dos, coff, optional;
    if (!find_part(t, 0, DOS_SIZE, &dos))
        return "it has no PE header";
    uint64_t at = field(dos, DOS_NEXT_HEADER, 4);
    if (!find_part(t, at, COFF_SIZE, &coff) || memcmp(coff.start, "PE\0", 4) != 0 ||
        !find_part(t, at + COFF_SIZE, field(coff, COFF_OPTIONAL_SIZE, 2), &optional) ||
        optional.length < OPTIONAL_NEEDED)
        return "it has no PE header";
    uint64_t magic = field(optional, 0, 2), section_count = field(coff, COFF_SECTIONS, 2);
    if (magic != MAGIC_32 && magic != MAGIC_64)
        return "it is of neither 32 nor 64 bits";
    t->machine = elf_machine(field(coff, COFF_MACHINE, 2));
    t->pointer_size = magic == MAGIC_64 ? 8 : 4;
    t->base =
        field(optional, magic == MAGIC_64 ? OPTIONAL_BASE_64 : OPTIONAL_BASE_32, t->pointer_size);
    if (section_count > INT16_MAX || !find_part(t, at + COFF_SIZE + optional.length,
                                                section_count * SECTION_SIZE, &t->section_table))
        return "its section headers are missing";
    return find_symbols(t, coff) ? NULL : "its symbols lie past its end";
}

static cv_text up_to_nul(const char *start, size_t room)
{
    return (cv_text){start, strnlen(start, room)};
}

static cv_text long_name(translation *t, uint64_t offset)
{
    if (offset < t->strings.length)
        return up_to_nul(t->strings.start + offset, t->strings.length - (size_t)offset);
    t->fault = "a name lies outside its table";
    return cv_text_of("");
}

static uint32_t add_name(translation *t, cv_text name)
{
    size_t offset = t->names->len;
    /* Many symbols may point at one long name. */
    if (offset + name.length > MIN(16 * (uint64_t)t->file.length, UINT32_MAX))
        t->fault = "its names are far longer than the file";
    else
        g_string_append_c(g_string_append_len(t->names, name.start, (gssize)name.length), '\0');
    return (uint32_t)offset;
}

/* Returns where the bytes are in the image. */
static uint64_t append(translation *t, const void *bytes, size_t length, Elf_Type type)
{
    while (t->image->len % sizeof(Elf64_Xword))
        g_string_append_c(t->image, '\0');
    size_t offset = t->image->len;
    g_string_append_len(t->image, bytes, (gssize)length);
    Elf_Data data = {t->image->str + offset, type, EV_CURRENT, length, 0, 1};
    elf64_xlatetof(&data, &data, ELFDATA2LSB);
    return offset;
}

static void add_section(translation *t, cv_text record)
{
    cv_text name = up_to_nul(record.start, SHORT_NAME_SIZE), digits = name, contents;
    uint64_t offset, length = field(record, SECTION_LENGTH, 4);
    uint64_t stored = MIN(length, field(record, SECTION_STORED, 4)); /* the rest is padding */
    if (cv_scan_literal(&digits, "/") && cv_scan_count(&digits, &offset))
        name = long_name(t, offset);
    bool is_code = field(record, SECTION_FLAGS, 4) & EXECUTABLE_SECTION;
    Elf64_Shdr section = {.sh_name = add_name(t, name),
                          .sh_type = stored ? SHT_PROGBITS : SHT_NOBITS,
                          .sh_flags = is_code ? SHF_ALLOC | SHF_EXECINSTR : 0,
                          .sh_addr = t->base + field(record, SECTION_ADDRESS, 4),
                          .sh_size = stored ? stored : length};
    if (stored && (!find_part(t, field(record, SECTION_STORED_AT, 4), stored, &contents) ||
                   t->image->len > 2 * t->file.length))
        t->fault = "a section lies past its end";
    else if (stored)
        section.sh_offset = append(t, contents.start, contents.length, ELF_T_BYTE);
    g_array_append_val(t->sections, section);
}

/* 32-bit x86 has "_f", "_f@8" or "@f@8", by the calling convention. */
static cv_text undecorate(cv_text name)
{
    if (!cv_scan_literal(&name, "_"))
        cv_scan_literal(&name, "@");
    const char *suffix = cv_text_find(name, "@");
    return suffix ? cv_text_between(name.start, suffix) : name;
}

static cv_text name_in(translation *t, cv_text room)
{
    return field(room, 0, 4) ? up_to_nul(room.start, room.length) : long_name(t, field(room, 4, 4));
}

/* `record` includes the symbol's extra records. */
static void add_symbol(translation *t, cv_text record)
{
    uint8_t class = (uint8_t)record.start[SYMBOL_CLASS];
    if (class == CLASS_FILE && record.length > SYMBOL_SIZE) {
        Elf64_Sym file = {.st_name = add_name(t, name_in(t, cv_text_after(record, SYMBOL_SIZE))),
                          .st_info = ELF64_ST_INFO(STB_LOCAL, STT_FILE)};
        g_array_append_val(t->symbols, file);
        return;
    }
    uint64_t section = field(record, SYMBOL_SECTION, 2);
    bool is_global = class == CLASS_EXTERNAL || class == CLASS_WEAK;
    if (section == 0 || section >= t->sections->len ||
        !(is_global || class == CLASS_STATIC || class == CLASS_LABEL))
        return;
    cv_text name = name_in(t, (cv_text){record.start, SHORT_NAME_SIZE});
    /* These mark each object file's share of a section. */
    if (cv_text_starts_with(name, "."))
        return;
    /* No function has a size, so a label taken for code would cut one in two. */
    int type = class == CLASS_LABEL                             ? STT_OBJECT
               : field(record, SYMBOL_TYPE, 2) == FUNCTION_TYPE ? STT_FUNC
                                                                : STT_NOTYPE;
    Elf64_Sym symbol = {.st_name = add_name(t, t->machine == EM_386 ? undecorate(name) : name),
                        .st_info = (uint8_t)ELF64_ST_INFO(is_global ? STB_GLOBAL : STB_LOCAL, type),
                        .st_shndx = (uint16_t)section,
                        .st_value = g_array_index(t->sections, Elf64_Shdr, section).sh_addr +
                                    field(record, SYMBOL_VALUE, 4)};
    g_array_append_val(t->symbols, symbol);
}

static void add_sections_and_symbols(translation *t)
{
    for (cv_text rest = t->section_table; rest.length && !t->fault;
         rest = cv_text_after(rest, SECTION_SIZE))
        add_section(t, rest);
    for (cv_text rest = t->symbol_table; rest.length && !t->fault;) {
        size_t records = 1U + (uint8_t)rest.start[SYMBOL_EXTRA_RECORDS];
        cv_text record = {rest.start, MIN(rest.length, records * SYMBOL_SIZE)};
        add_symbol(t, record);
        rest = cv_text_after(rest, record.length);
    }
}

static void add_table(translation *t, uint32_t kind, const void *bytes, size_t size, Elf_Type type)
{
    Elf64_Shdr section = {.sh_type = kind,
                          .sh_offset = append(t, bytes, size, type),
                          .sh_size = size,
                          .sh_link = kind == SHT_SYMTAB ? t->sections->len + 1 : 0};
    g_array_append_val(t->sections, section);
}

static void finish_image(translation *t)
{
    if (t->symbols->len > 1)
        add_table(t, SHT_SYMTAB, t->symbols->data, t->symbols->len * sizeof(Elf64_Sym), ELF_T_SYM);
    add_table(t, SHT_STRTAB, t->names->str, t->names->len, ELF_T_BYTE);
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = (uint16_t)t->machine,
        .e_version = EV_CURRENT,
        .e_shoff = append(t, t->sections->data, t->sections->len * sizeof(Elf64_Shdr), ELF_T_SHDR),
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (uint16_t)t->sections->len,
        .e_shstrndx = (uint16_t)(t->sections->len - 1)};
    Elf_Data from = {&header, ELF_T_EHDR, EV_CURRENT, sizeof header, 0, 1}, to = from;
    to.d_buf = t->image->str;
    elf64_xlatetof(&to, &from, ELFDATA2LSB);
}

GString *cv_pe_to_elf(cv_text file, unsigned *pointer_size, const char **fault)
{
    /* Each of ELF's tables starts with an empty entry. */
    g_autoptr(GArray) sections = g_array_set_size(g_array_new(false, true, sizeof(Elf64_Shdr)), 1);
    g_autoptr(GArray) symbols = g_array_set_size(g_array_new(false, true, sizeof(Elf64_Sym)), 1);
    g_autoptr(GString) names = g_string_new_len("", 1);
    g_autoptr(GString) image = g_string_set_size(g_string_new(NULL), sizeof(Elf64_Ehdr));
    translation t = {file, .sections = sections, .symbols = symbols, .names = names,
                     .image = image};
    t.fault = read_headers(&t);
    add_sections_and_symbols(&t);
    *fault = t.fault;
    if (t.fault)
        return NULL;
    finish_image(&t);
    *pointer_size = t.pointer_size;
    return g_steal_pointer(&image);
}
