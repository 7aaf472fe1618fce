/* Finds a function's unwind table for libgcc, whose own search takes the loader's lock unless it is
 * from gcc 12 or later. */
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

/* .eh_frame_hdr, as every linker writes it. Its offsets start from the header itself. */
typedef struct {
    uint8_t version, pointer_encoding, count_encoding, table_encoding;
    int32_t section;
    uint32_t count;
    struct {
        int32_t function, description;
    } table[];
} search_table;

/* The head of a frame description entry, in all but the large code model. */
typedef struct {
    uint32_t length, common_part, start, code_size;
} description;

typedef struct {
    const void *text, *data, *function;
} pointer_bases;

enum { UNSIGNED_32 = 0x03, SIGNED_32_FROM_HEADER = 0x3B };

const void *__wrap__Unwind_Find_FDE(void *address, pointer_bases *bases);

const void *__wrap__Unwind_Find_FDE(void *address, pointer_bases *bases)
{
    struct dl_find_object module;
    const search_table *header = _dl_find_object(address, &module) ? NULL : module.dlfo_eh_frame;
    if (!header || header->count_encoding != UNSIGNED_32 ||
        header->table_encoding != SIGNED_32_FROM_HEADER || header->count == 0)
        return NULL;
    const char *base = (const char *)header;
    uint32_t low = 0;
    for (uint32_t high = header->count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        if (base + header->table[middle].function <= (char *)address)
            low = middle;
        else
            high = middle;
    }
    const char *function = base + header->table[low].function;
    const description *entry = (const void *)(base + header->table[low].description);
    *bases = (pointer_bases){.function = function};
    return (uintptr_t)address - (uintptr_t)function < entry->code_size ? entry : NULL;
}
