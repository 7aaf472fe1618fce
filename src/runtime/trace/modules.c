/* The executable and the libraries that hold traced functions. Each is noted at its first call,
 * since it may be gone, or the loader's lock may be held, when the time comes to save. */
#include "runtime/trace/tracer.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Also the head of the list. */
static cv_traced_module nowhere = {.loaded = true};

static const char hex_digits[] = "0123456789abcdef";

const cv_traced_module *cv_tracer_modules(void)
{
    return nowhere.next;
}

static void read_build_id_note(const char *note, size_t size, size_t alignment, char *hex)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *header = (const void *)(note + at);
        size_t value = (at + sizeof *header + header->n_namesz + alignment - 1) & -alignment;
        if (header->n_type == NT_GNU_BUILD_ID && header->n_namesz == 4 &&
            value + header->n_descsz <= size && memcmp(header + 1, "GNU", 4) == 0 &&
            2 * (size_t)header->n_descsz < sizeof nowhere.build_id) {
            for (size_t i = 0; i < header->n_descsz; i++) {
                hex[2 * i] = hex_digits[(unsigned char)note[value + i] >> 4];
                hex[2 * i + 1] = hex_digits[note[value + i] & 15];
            }
            return;
        }
        at = (value + header->n_descsz + alignment - 1) & -alignment;
    }
}

static uint64_t hash_string(uint64_t hash, const char *string)
{
    for (; *string; string++)
        hash = (hash ^ (unsigned char)*string) * 0x100000001B3U;
    return hash;
}

/* Fills in all that the loader knows. */
static void describe(const struct dl_phdr_info *info, cv_traced_module *module)
{
    module->bias = info->dlpi_addr;
    module->start = UINTPTR_MAX;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        uintptr_t start = info->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_NOTE)
            read_build_id_note((const char *)start, part->p_memsz, part->p_align == 8 ? 8 : 4,
                               module->build_id);
        if (part->p_type == PT_LOAD) {
            module->start = start < module->start ? start : module->start;
            module->end = start + part->p_memsz;
        }
    }
    module->is_executable = !*info->dlpi_name;
    module->identity = hash_string(hash_string(module->bias, info->dlpi_name), module->build_id);
}

typedef struct {
    uintptr_t start;
    bool past_start;
    size_t length;
} maps_line;

/* Takes one character of /proc/self/maps. True when it ends the line that starts at `start`. */
static bool scan_maps(maps_line *line, char c, uintptr_t start, char *path)
{
    if (c == '\n') {
        path[line->length] = '\0';
        if (line->start == start && line->length)
            return true;
        *line = (maps_line){0};
    } else if (!line->past_start) {
        const char *digit = strchr(hex_digits, c);
        line->past_start = !digit;
        line->start = digit ? line->start * 16 + (uintptr_t)(digit - hex_digits) : line->start;
    } else if ((line->length || c == '/') && line->length < PATH_MAX - 1) {
        path[line->length++] = c;
    }
    return false;
}

/* The loader's name for a file may be relative to a folder that the program has since left. */
static bool find_mapped_file(uintptr_t address, char *path)
{
    uintptr_t start = address & -(uintptr_t)getauxval(AT_PAGESZ);
    long descriptor = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    maps_line line = {0};
    bool found = false;
    char chunk[512];
    for (long size; !found && (size = syscall(SYS_read, descriptor, chunk, sizeof chunk)) > 0;)
        for (long i = 0; i < size && !found; i++)
            found = scan_maps(&line, chunk[i], start, path);
    syscall(SYS_close, descriptor);
    return found;
}

static void find_file(cv_traced_module *module, const char *loader_name)
{
    const char *name = module->is_executable ? (const char *)getauxval(AT_EXECFN) : loader_name;
    if (!find_mapped_file(module->start, module->path))
        strncpy(module->path, name ? name : "", PATH_MAX - 1);
    char *deleted = strstr(module->path, " (deleted)");
    struct stat status;
    if (deleted)
        *deleted = '\0';
    else if (stat(module->path, &status) == 0)
        module->modified =
            (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
}

typedef struct {
    uintptr_t address;
    const cv_traced_module *found;
} search;

/* The loader calls this under its lock, so only one thread at a time changes the list. */
static int note_if_holder(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    search *wanted = data;
    cv_traced_module seen = {.loaded = true};
    describe(info, &seen);
    if (wanted->address < seen.start || wanted->address >= seen.end)
        return 0;
    cv_traced_module *last = &nowhere, *module;
    while ((module = last->next) && module->identity != seen.identity)
        last = module;
    if (!module && (module = cv_tracer_map(sizeof *module + PATH_MAX))) {
        memcpy(module, &seen, sizeof seen);
        module->id = last->id + 1;
        find_file(module, info->dlpi_name);
        last->next = module;
    }
    if (module) {
        module->loaded = true;
        wanted->found = module;
    }
    return 1;
}

const cv_traced_module *cv_tracer_find_module(uintptr_t address)
{
    for (const cv_traced_module *module = nowhere.next; module; module = module->next)
        if (module->loaded && address >= module->start && address < module->end)
            return module;
    search wanted = {address, &nowhere};
    dl_iterate_phdr(note_if_holder, &wanted);
    return wanted.found;
}

static int is_module(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const cv_traced_module *module = data;
    if (info->dlpi_addr != module->bias)
        return 0;
    cv_traced_module seen = {0};
    describe(info, &seen);
    return seen.identity == module->identity;
}

void cv_tracer_notice_unloading(void)
{
    for (cv_traced_module *module = nowhere.next; module; module = module->next)
        if (module->loaded && !dl_iterate_phdr(is_module, module))
            module->loaded = false;
}
