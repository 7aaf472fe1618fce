#include "elf_file.h"
#include "callviz/input.h"
#include "symbols/pe/pe_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool fail_damaged(const cv_elf_file *file, const char *path, const char *cause,
                         GError **error)
{
    return cv_fail(error, "%s: the %s is damaged or cut short (%s); copy or build it again", path,
                   file->pe ? "Windows executable" : "ELF file", cause);
}

static bool translate_pe(cv_elf_file *file, const char *path, GError **error)
{
    const char *fault = NULL;
    file->pe = g_steal_pointer(&file->elf);
    file->image = cv_pe_to_elf(file->stored, &file->pointer_size, &fault);
    if (!file->image)
        return fail_damaged(file, path, fault, error);
    file->bytes = (cv_text){file->image->str, file->image->len};
    file->elf = elf_memory(file->image->str, file->image->len);
    return true;
}

static bool map_file(cv_elf_file *file, const char *path, GError **error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED, "%s: %s", path, g_strerror(errno));
        return false;
    }
    elf_version(EV_CURRENT);
    file->elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    file->bytes.start = elf_rawfile(file->elf, &file->bytes.length);
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(descriptor);
    file->stored = file->bytes;
    file->pointer_size = gelf_getclass(file->elf) == ELFCLASS64 ? 8 : 4;
    if (file->bytes.start && cv_text_starts_with(file->bytes, "MZ") &&
        !translate_pe(file, path, error))
        return false;
    if (file->bytes.start && gelf_getehdr(file->elf, &file->header))
        return true;
    g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                "%s: not a whole ELF file; give the path of the executable that was profiled",
                path);
    return false;
}

static bool check_kind(const cv_elf_file *file, const char *path, GError **error)
{
    if (file->header.e_type == ET_EXEC || file->header.e_type == ET_DYN)
        return true;
    g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                "%s: this ELF file is %s; give the linked executable that was profiled", path,
                file->header.e_type == ET_REL ? "an object file" : "not a program");
    return false;
}

static bool is_table(unsigned type)
{
    return type == SHT_SYMTAB || type == SHT_DYNSYM || type == SHT_STRTAB || type == SHT_DYNAMIC ||
           type == SHT_REL || type == SHT_RELA;
}

/* Returns what is wrong with the section, or NULL. */
static const char *read_section(cv_elf_file *file, size_t index, size_t names)
{
    cv_section *section = &file->sections[index];
    const GElf_Shdr *header = &section->header;
    Elf_Scn *handle = elf_getscn(file->elf, index);
    if (!gelf_getshdr(handle, &section->header))
        return "a section header is unreadable";
    const char *name = elf_strptr(file->elf, names, header->sh_name);
    section->name = name ? name : "";
    if (header->sh_size > UINT64_MAX - header->sh_addr)
        return "a section lies outside memory";
    if (header->sh_type == SHT_NOBITS || header->sh_type == SHT_NULL)
        return NULL;
    if (header->sh_offset > file->bytes.length ||
        header->sh_size > file->bytes.length - header->sh_offset)
        return "a section lies past its end";
    if (!is_table(header->sh_type))
        return NULL;
    section->data = elf_getdata(handle, NULL);
    if (!section->data || (header->sh_flags & SHF_COMPRESSED))
        return "a table is unreadable";
    const char *bytes = section->data->d_buf;
    size_t size = section->data->d_size;
    if (header->sh_type == SHT_STRTAB && size && bytes[size - 1] != '\0')
        return "a table of names has no end";
    return NULL;
}

static bool read_sections(cv_elf_file *file, const char *path, GError **error)
{
    size_t names = 0;
    if (elf_getshdrnum(file->elf, &file->section_count) != 0 ||
        (file->section_count == 0 && file->header.e_shoff != 0) ||
        elf_getshdrstrndx(file->elf, &names) != 0)
        return fail_damaged(file, path, "its section headers are missing", error);
    file->sections = g_new0(cv_section, file->section_count);
    for (size_t i = 0; i < file->section_count; i++) {
        const char *fault = read_section(file, i, names);
        if (fault)
            return fail_damaged(file, path, fault, error);
    }
    for (size_t i = 0; i < file->section_count; i++) {
        const GElf_Shdr *header = &file->sections[i].header;
        if (header->sh_type == SHT_SYMTAB &&
            (header->sh_link >= file->section_count ||
             file->sections[header->sh_link].header.sh_type != SHT_STRTAB))
            return fail_damaged(file, path, "its symbols have no names", error);
    }
    return true;
}

static char *read_build_id(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &bytes);
    if (length <= 0)
        return NULL;
    GString *digits = g_string_new(NULL);
    for (ssize_t i = 0; i < length; i++)
        g_string_append_printf(digits, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(digits, FALSE);
}

cv_elf_file *cv_elf_open(const char *path, GError **error)
{
    g_autoptr(cv_elf_file) file = g_new0(cv_elf_file, 1);
    if (!map_file(file, path, error) || !check_kind(file, path, error) ||
        !read_sections(file, path, error))
        return NULL;
    file->build_id = read_build_id(file->elf);
    return g_steal_pointer(&file);
}

void cv_elf_destroy(cv_elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    elf_end(file->pe);
    if (file->image)
        g_string_free(file->image, true);
    g_free(file->sections);
    g_free(file->build_id);
    g_free(file);
}

const cv_section *cv_elf_section_named(const cv_elf_file *file, const char *name)
{
    for (size_t i = 0; i < file->section_count; i++)
        if (strcmp(file->sections[i].name, name) == 0)
            return &file->sections[i];
    return NULL;
}

const cv_section *cv_elf_section_of_type(const cv_elf_file *file, unsigned type)
{
    for (size_t i = 0; i < file->section_count; i++)
        if (file->sections[i].header.sh_type == type)
            return &file->sections[i];
    return NULL;
}

bool cv_elf_has_dwarf(const cv_elf_file *file)
{
    return cv_elf_section_named(file, ".debug_info") || cv_elf_section_named(file, ".zdebug_info");
}

const char *cv_elf_string(const cv_elf_file *file, const cv_section *section, uint64_t offset)
{
    if (section->header.sh_link >= file->section_count)
        return "";
    const cv_section *strings = &file->sections[section->header.sh_link];
    if (strings->header.sh_type != SHT_STRTAB || offset >= strings->data->d_size)
        return "";
    return (const char *)strings->data->d_buf + offset;
}

const uint8_t *cv_elf_bytes(const cv_elf_file *file, const cv_section *section, uint64_t address,
                            size_t length)
{
    const GElf_Shdr *header = &section->header;
    uint64_t offset = address - header->sh_addr;
    if (header->sh_type != SHT_PROGBITS || offset > header->sh_size ||
        length > header->sh_size - offset)
        return NULL;
    return (const uint8_t *)file->bytes.start + header->sh_offset + offset;
}
