/* Names for the stubs through which a program calls its libraries. They have no symbols. */
#include "elf_file.h"

/* A word of the global offset table, and the function whose address it will hold. */
typedef struct {
    uint64_t address;
    const char *name;
} slot;

typedef struct {
    const cv_elf_file *file;
    const cv_section *section;
    GStringChunk *names;
    GArray *stubs;
    uint64_t named_until;
} stub_list;

static int compare_slots(const void *left, const void *right)
{
    const slot *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static bool read_relocation(const cv_section *section, int index, GElf_Rela *relocation)
{
    GElf_Rel plain;
    if (section->header.sh_type == SHT_RELA)
        return gelf_getrela(section->data, index, relocation);
    if (section->header.sh_type != SHT_REL || !gelf_getrel(section->data, index, &plain))
        return false;
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

static void add_slots(const cv_elf_file *file, const char *section_name, GArray *slots)
{
    const cv_section *section = cv_elf_section_named(file, section_name);
    const cv_section *symbols = cv_elf_section_of_type(file, SHT_DYNSYM);
    GElf_Rela relocation;
    for (int i = 0; section && symbols && read_relocation(section, i, &relocation); i++) {
        GElf_Sym symbol;
        int index = (int)(GELF_R_SYM(relocation.r_info) & INT_MAX);
        slot found = {relocation.r_offset, ""};
        if (index && gelf_getsym(symbols->data, index, &symbol))
            found.name = cv_elf_string(file, symbols, symbol.st_name);
        if (*found.name || g_str_has_suffix(section_name, ".plt"))
            g_array_append_val(slots, found);
    }
    g_array_sort(slots, compare_slots);
}

/* Code that is no one function's stub goes by the name of its section. */
static void name_rest(stub_list *list, uint64_t end)
{
    cv_symbol rest = {list->section->name, list->named_until, end};
    if (rest.start < rest.end)
        g_array_append_val(list->stubs, rest);
}

static void name_stub(stub_list *list, const slot *target, uint64_t start, uint64_t size)
{
    if (!target || !*target->name)
        return;
    name_rest(list, start);
    g_autofree char *name = g_strconcat(target->name, "@plt", NULL);
    cv_symbol stub = {g_string_chunk_insert(list->names, name), start, start + size};
    g_array_append_val(list->stubs, stub);
    list->named_until = stub.end;
}

/* An x86-64 stub is `jmp *slot(%rip)`, perhaps after endbr64 and a bnd prefix. */
static const slot *find_jump_slot(const uint8_t *code, size_t size, uint64_t address, GArray *slots)
{
    size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += code[at] == 0xf2;
    if (at + 6 > size || code[at] != 0xff || code[at + 1] != 0x25 || slots->len == 0)
        return NULL;
    int32_t distance;
    memcpy(&distance, code + at + 2, sizeof distance);
    slot key = {address + at + 6 + (uint64_t)(int64_t)GINT32_FROM_LE(distance), NULL};
    return bsearch(&key, slots->data, slots->len, sizeof key, compare_slots);
}

static void name_stubs_by_code(stub_list *list, GArray *slots)
{
    const GElf_Shdr *header = &list->section->header;
    size_t size = header->sh_entsize == 8 ? 8 : 16;
    const uint8_t *code;
    for (uint64_t at = header->sh_addr; (code = cv_elf_bytes(list->file, list->section, at, size));
         at += size)
        name_stub(list, find_jump_slot(code, size, at, slots), at, size);
}

/* Elsewhere stubs follow a header in the order of their slots, if the sizes bear that out. */
static void name_stubs_by_order(stub_list *list, GArray *slots)
{
    static const struct {
        unsigned machine;
        const char *section;
        uint64_t header, stub;
    } layouts[] = {
        {EM_386, ".plt", 16, 16},     {EM_386, ".plt.sec", 0, 16}, {EM_ARM, ".plt", 20, 12},
        {EM_AARCH64, ".plt", 32, 16}, {EM_S390, ".plt", 32, 32},   {EM_RISCV, ".plt", 32, 16},
    };
    const GElf_Shdr *header = &list->section->header;
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        uint64_t size = layouts[i].stub, first = header->sh_addr + layouts[i].header;
        if (layouts[i].machine != list->file->header.e_machine ||
            strcmp(layouts[i].section, list->section->name) != 0 ||
            header->sh_size != layouts[i].header + size * slots->len)
            continue;
        for (unsigned k = 0; k < slots->len; k++)
            name_stub(list, &g_array_index(slots, slot, k), first + size * k, size);
    }
}

void cv_plt_list(const cv_elf_file *file, GStringChunk *names, GArray *stubs)
{
    static const char *const sections[] = {".plt", ".plt.got", ".plt.sec", ".iplt", ".glink"};
    bool by_code = file->header.e_machine == EM_X86_64;
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(slot));
    add_slots(file, ".rela.plt", slots);
    add_slots(file, by_code ? ".rela.dyn" : ".rel.plt", slots);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        const cv_section *section = cv_elf_section_named(file, sections[i]);
        if (!section || !cv_section_is_code(section))
            continue;
        stub_list list = {file, section, names, stubs, section->header.sh_addr};
        (by_code ? name_stubs_by_code : name_stubs_by_order)(&list, slots);
        name_rest(&list, cv_section_end(section));
    }
}

const char *cv_plt_rename(const char *label, GStringChunk *names)
{
    const char *kind = g_ascii_isxdigit(*label) ? strstr(label, ".plt_") : NULL;
    const char *dot = kind ? strchr(kind + 1, '.') : NULL;
    if (!dot)
        return label;
    g_autofree char *name = g_strdup_printf("%.*s@plt", (int)strcspn(dot + 1, "@"), dot + 1);
    return g_string_chunk_insert(names, name);
}
