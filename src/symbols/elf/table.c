#include "table.h"

/* A symbol that may name a function. Several may share an address. */
typedef struct {
    cv_symbol symbol; /* without a size, it ends where its section does */
    const char *unit;
    uint32_t unit_number; /* counts the source files before a static symbol; 0 for a global one */
    uint8_t rank;         /* among those at one address, the lowest gives the name */
    bool sized, label;
    cv_id whole; /* for a .cold part, the candidate that it was split from */
} candidate;

typedef struct {
    uint64_t start;
    cv_id candidate;
} place;

typedef struct {
    const cv_elf_file *program, *names;
    const cv_section *descriptors;
    GStringChunk *stub_names;
    candidate *candidates;
    uint32_t count;
} builder;

static uint8_t rank_name(const char *name, const GElf_Sym *symbol)
{
    unsigned underscores = name[0] != '_' ? 0 : name[1] != '_' ? 1 : 2;
    unsigned rank = GELF_ST_TYPE(symbol->st_info) != STT_FUNC;
    rank = rank * 2 + (symbol->st_size == 0);
    rank = rank * 2 + (GELF_ST_BIND(symbol->st_info) == STB_LOCAL);
    return (uint8_t)(rank * 4 + underscores);
}

/* On ppc64 ELFv1 a function's symbol is a descriptor, whose first word is the code's address. */
static const cv_section *follow_descriptor(const builder *b, uint64_t *address)
{
    const uint8_t *word = cv_elf_bytes(b->program, b->descriptors, *address, sizeof *address);
    if (!word)
        return NULL;
    memcpy(address, word, sizeof *address);
    bool big_endian = b->program->header.e_ident[EI_DATA] == ELFDATA2MSB;
    *address = big_endian ? GUINT64_FROM_BE(*address) : GUINT64_FROM_LE(*address);
    for (size_t i = 0; i < b->program->section_count; i++) {
        const cv_section *section = &b->program->sections[i];
        if (cv_section_is_code(section) &&
            *address - section->header.sh_addr < section->header.sh_size)
            return section;
    }
    return NULL;
}

/* The section that holds the symbol's code, or NULL if it is not code. */
static const cv_section *find_code(const builder *b, const GElf_Sym *symbol, uint64_t *start)
{
    if (symbol->st_shndx >= MIN(b->names->section_count, SHN_LORESERVE))
        return NULL;
    const cv_section *section = &b->names->sections[symbol->st_shndx];
    unsigned machine = b->program->header.e_machine;
    *start = symbol->st_value;
    if (machine == EM_ARM || machine == EM_MIPS)
        *start &= ~(uint64_t)1; /* the bit marks Thumb or microMIPS code */
    if (!cv_section_is_code(section))
        return b->descriptors ? follow_descriptor(b, start) : NULL;
    return *start - section->header.sh_addr < section->header.sh_size ? section : NULL;
}

/* Assembly routines often have no type; but neither have the assembler's own marks. */
static bool may_name_function(const char *name, unsigned type)
{
    if (type == STT_NOTYPE)
        return *name && *name != '$' && !g_str_has_prefix(name, ".L");
    return *name && (type == STT_FUNC || type == STT_GNU_IFUNC);
}

static void add_symbols(builder *b, const cv_section *table)
{
    const char *unit = NULL;
    uint32_t unit_number = 1;
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(table->data, i, &symbol); i++) {
        const char *name = cv_elf_string(b->names, table, symbol.st_name);
        unsigned type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_FILE) {
            unit = *name ? name : NULL;
            unit_number++;
        }
        uint64_t start;
        const cv_section *code =
            may_name_function(name, type) ? find_code(b, &symbol, &start) : NULL;
        if (!code)
            continue;
        if (type == STT_NOTYPE)
            name = cv_plt_rename(name, b->stub_names);
        bool local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        uint64_t room = cv_section_end(code) - start;
        b->candidates[b->count++] = (candidate){
            .symbol = {name, start, start + (symbol.st_size ? MIN(symbol.st_size, room) : room)},
            .unit = local ? unit : NULL,
            .unit_number = local ? unit_number : 0,
            .rank = rank_name(name, &symbol),
            .sized = symbol.st_size != 0,
            .label = type == STT_NOTYPE,
            .whole = CV_NONE,
        };
    }
}

static void add_stubs(builder *b, const GArray *stubs)
{
    for (unsigned i = 0; i < stubs->len; i++)
        b->candidates[b->count++] = (candidate){
            .symbol = g_array_index(stubs, cv_symbol, i), .sized = true, .whole = CV_NONE};
}

/* The "f" of "f.cold" or "f.cold.2"; empty for any other name. */
static cv_text name_before_cold(const char *name)
{
    const char *suffix = strstr(name, ".cold");
    if (!suffix)
        return CV_NO_TEXT;
    const char *rest = suffix + strlen(".cold");
    return rest[strspn(rest, ".0123456789")] ? CV_NO_TEXT : cv_text_between(name, suffix);
}

/* Finds the candidate called `name` in a unit, or else enters `entry` as that, unless CV_NONE. */
static cv_id look_up(const builder *b, cv_index *index, cv_text name, uint32_t unit, cv_id entry)
{
    cv_index_search search = cv_index_start(index, cv_hash_numbers(cv_hash_text(name), unit));
    for (cv_id id; (id = cv_index_next(index, &search)) != CV_NONE;) {
        const candidate *found = &b->candidates[id];
        if ((unit == 0 || found->unit_number == unit) &&
            strncmp(found->symbol.name, name.start, name.length) == 0 &&
            found->symbol.name[name.length] == '\0')
            return id;
    }
    if (entry != CV_NONE)
        cv_index_insert(index, &search, entry);
    return CV_NONE;
}

/* Globals come last in a symbol table, so going backwards makes them win over statics. */
static void index_names(const builder *b, cv_index *index)
{
    for (cv_id i = b->count; i-- > 0;) {
        cv_text name = cv_text_of(b->candidates[i].symbol.name);
        look_up(b, index, name, 0, i);
        if (b->candidates[i].unit_number)
            look_up(b, index, name, b->candidates[i].unit_number, i);
    }
}

/* This comes before aliases are dropped, as a part may be named after any of them. */
static void link_cold_parts(builder *b)
{
    cv_index index = {0};
    for (cv_id i = 0; i < b->count; i++) {
        candidate *part = &b->candidates[i];
        cv_text name = name_before_cold(part->symbol.name);
        if (!name.length)
            continue;
        if (index.count == 0)
            index_names(b, &index);
        part->whole = look_up(b, &index, name, part->unit_number, CV_NONE);
        if (part->whole == CV_NONE)
            part->whole = look_up(b, &index, name, 0, CV_NONE);
    }
    cv_index_finish(&index);
}

/* For g_free. A radix sort: it keeps the order of equals, and is several times quicker than qsort.
 */
static place *list_by_address(const builder *b)
{
    enum { BITS = 11, DIGITS = 1 << BITS };
    place *places = g_new0(place, b->count + 1), *sorted = g_new0(place, b->count + 1);
    uint64_t varying = 0;
    for (cv_id i = 0; i < b->count; i++) {
        places[i] = (place){b->candidates[i].symbol.start, i};
        varying |= places[i].start ^ places[0].start;
    }
    for (unsigned shift = 0; shift < 64 && varying >> shift; shift += BITS) {
        uint32_t next[DIGITS + 1] = {0};
        for (cv_id i = 0; i < b->count; i++)
            next[(places[i].start >> shift) % DIGITS + 1]++;
        for (unsigned digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (cv_id i = 0; i < b->count; i++)
            sorted[next[(places[i].start >> shift) % DIGITS]++] = places[i];
        place *spare = places;
        places = sorted;
        sorted = spare;
    }
    g_free(sorted);
    return places;
}

/* Leaves one place for each function, and returns their number. */
static uint32_t choose_names(const builder *b, place *places)
{
    uint32_t count = 0;
    for (cv_id i = 0; i < b->count; i++) {
        const candidate *next = &b->candidates[places[i].candidate];
        const candidate *last = count ? &b->candidates[places[count - 1].candidate] : NULL;
        if (last && last->symbol.start == next->symbol.start) {
            if (next->rank < last->rank)
                places[count - 1] = places[i];
        } else if (!(last && last->sized && next->label && next->symbol.start < last->symbol.end)) {
            places[count++] = places[i];
        }
    }
    return count;
}

/* Ends each function where the next begins. An entry point inside another runs to their end. */
static void separate(cv_symbol_table *table, const builder *b, const place *places)
{
    uint64_t covered = 0;
    for (cv_id i = 0; i < table->count; i++) {
        const candidate *chosen = &b->candidates[places[i].candidate];
        cv_symbol *symbol = &table->symbols[i];
        *symbol = chosen->symbol;
        if (chosen->sized)
            covered = MAX(covered, symbol->end);
        symbol->end = MAX(symbol->end, covered);
        if (i + 1 < table->count)
            symbol->end = MIN(symbol->end, places[i + 1].start);
    }
}

static void fill_buckets(cv_symbol_table *table)
{
    if (table->count == 0)
        return;
    uint64_t first = table->symbols[0].start, span = table->symbols[table->count - 1].end - first;
    while (span >> table->shift > table->count)
        table->shift++;
    uint64_t count = (span >> table->shift) + 1;
    table->buckets = g_new(cv_id, count + 1);
    cv_id id = 0;
    for (uint64_t i = 0; i < count; i++) {
        while (id + 1 < table->count && table->symbols[id + 1].start - first <= i << table->shift)
            id++;
        table->buckets[i] = id;
    }
    table->buckets[count] = table->count - 1;
}

static void fill_table(cv_symbol_table *table, const builder *b)
{
    g_autofree place *places = list_by_address(b);
    table->count = choose_names(b, places);
    table->symbols = g_new(cv_symbol, table->count + 1);
    table->wholes = g_new(cv_id, table->count + 1);
    table->units = g_new(const char *, table->count + 1);
    separate(table, b, places);
    fill_buckets(table);
    for (cv_id i = 0; i < table->count; i++) {
        const candidate *chosen = &b->candidates[places[i].candidate];
        const cv_symbol *whole = NULL;
        if (chosen->whole != CV_NONE)
            whole = cv_symbol_table_find(table, b->candidates[chosen->whole].symbol.start);
        cv_id id = whole ? (cv_id)(whole - table->symbols) : i;
        table->wholes[i] = b->candidates[places[id].candidate].whole == CV_NONE ? id : i;
        table->units[i] = chosen->unit;
    }
}

void cv_symbol_table_init(cv_symbol_table *table, const cv_elf_file *program,
                          const cv_elf_file *names, const cv_section *section)
{
    builder b = {.program = program, .names = names};
    if (program->header.e_machine == EM_PPC64)
        b.descriptors = cv_elf_section_named(program, ".opd");
    g_autoptr(GArray) stubs = g_array_new(FALSE, FALSE, sizeof(cv_symbol));
    table->stub_names = b.stub_names = g_string_chunk_new(1024);
    cv_plt_list(program, table->stub_names, stubs);

    size_t symbol_size = gelf_fsize(names->elf, ELF_T_SYM, 1, EV_CURRENT);
    size_t symbol_count = section ? section->data->d_size / symbol_size : 0;
    b.candidates = g_new0(candidate, symbol_count + stubs->len + 1);
    if (section)
        add_symbols(&b, section);
    add_stubs(&b, stubs);
    link_cold_parts(&b);
    fill_table(table, &b);
    g_free(b.candidates);
}

void cv_symbol_table_finish(cv_symbol_table *table)
{
    g_free(table->symbols);
    g_free(table->wholes);
    g_free(table->units);
    g_free(table->buckets);
    g_clear_pointer(&table->stub_names, g_string_chunk_free);
}

const cv_symbol *cv_symbol_table_find(const cv_symbol_table *table, uint64_t address)
{
    const cv_symbol *all = table->symbols;
    if (table->count == 0 || address < all[0].start || address >= all[table->count - 1].end)
        return NULL;
    const cv_id *bucket = &table->buckets[(address - all[0].start) >> table->shift];
    const cv_symbol *found = &all[bucket[0]];
    for (size_t count = bucket[1] - bucket[0] + 1; count > 1; count -= count / 2)
        found = found[count / 2].start <= address ? found + count / 2 : found;
    return address < found->end ? found : NULL;
}
