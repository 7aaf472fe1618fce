#include "runtime/core/modules.h"
#include "runtime/core/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

cv_runtime_module cv_runtime_no_module = {.loaded = true};

static const char hex_digits[] = "0123456789abcdef";

static void read_build_id_note(const char *note, size_t size, size_t alignment, char *hex)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *header = (const void *)(note + at);
        size_t value = (at + sizeof *header + header->n_namesz + alignment - 1) & -alignment;
        if (header->n_type == NT_GNU_BUILD_ID && header->n_namesz == 4 &&
            value + header->n_descsz <= size && memcmp(header + 1, "GNU", 4) == 0 &&
            2 * (size_t)header->n_descsz < sizeof cv_runtime_no_module.build_id) {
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

void cv_runtime_describe_module(const struct dl_phdr_info *info, cv_runtime_module *module)
{
    *module = (cv_runtime_module){.bias = info->dlpi_addr, .start = UINTPTR_MAX};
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

/* Takes one character of the maps. True when it ends the line that starts at `start`. */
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

/* The loader's name for a file may be relative to a folder that the program has since left. The
 * maps in /proc/self are empty once the first thread has ended. */
static int read_mapped_path(void *data)
{
    cv_runtime_module *module = data;
    uintptr_t start = module->start & -(uintptr_t)getauxval(AT_PAGESZ);
    long descriptor = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    maps_line line = {0};
    bool found = false;
    char chunk[512];
    for (long size; !found && (size = syscall(SYS_read, descriptor, chunk, sizeof chunk)) > 0;)
        for (long i = 0; i < size && !found; i++)
            found = scan_maps(&line, chunk[i], start, module->path);
    syscall(SYS_close, descriptor);
    return found ? 0 : ENOENT;
}

static void find_file(cv_runtime_module *module, const char *loader_name)
{
    const char *name = module->is_executable ? (const char *)getauxval(AT_EXECFN) : loader_name;
    if (cv_runtime_with_descriptors(read_mapped_path, module) != 0)
        strncpy(module->path, name ? name : "", PATH_MAX - 1);
    char *deleted = strstr(module->path, " (deleted)");
    struct stat status;
    if (deleted)
        *deleted = '\0';
    else if (stat(module->path, &status) == 0)
        module->modified =
            (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
}

cv_runtime_module *cv_runtime_find_module(const cv_runtime_module *described)
{
    cv_runtime_module *module = cv_runtime_no_module.next;
    while (module && module->identity != described->identity)
        module = module->next;
    return module;
}

const cv_runtime_module *cv_runtime_note_module(const cv_runtime_module *described,
                                                const char *loader_name)
{
    cv_runtime_module *module = cv_runtime_find_module(described), *last = &cv_runtime_no_module;
    if (!module && (module = cv_runtime_map(sizeof *module + PATH_MAX))) {
        while (last->next)
            last = last->next;
        *module = *described;
        module->path = (char *)(module + 1);
        module->id = last->id + 1;
        if (module->start == getauxval(AT_SYSINFO_EHDR))
            cv_runtime_append(module->path, PATH_MAX, "[vdso]");
        else
            find_file(module, loader_name);
        last->next = module;
    }
    if (!module)
        return &cv_runtime_no_module;
    module->loaded = true;
    return module;
}
