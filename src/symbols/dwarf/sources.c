/* Whether a source file is the one that was compiled. */
#include "symbols/dwarf/units.h"

static bool names_file(cv_dwarf *dwarf, cv_unit *unit, const char *path)
{
    Dwarf_Files *files = NULL;
    size_t count = 0;
    if (!unit->has_lines_read || dwarf_getsrcfiles(&unit->root, &files, &count) != 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *name = dwarf_filesrc(files, i, NULL, NULL);
        if (name && strcmp(cv_unit_path(dwarf, unit, name), path) == 0)
            return true;
    }
    return false;
}

/* The part of a 32-bit DWARF 5 line table that lists the files; empty for any other. */
static cv_text line_table_header(const cv_dwarf *dwarf, cv_unit *unit)
{
    enum { VERSION = 4, HEADER_LENGTH = 8, FIXED_PART = 12 };
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;
    const cv_section *section = cv_elf_section_named(dwarf->file, ".debug_line");
    Elf_Data *data =
        section ? elf_getdata(
                      elf_getscn(dwarf->file->elf, (size_t)(section - dwarf->file->sections)), NULL)
                : NULL;
    if (!data || !data->d_buf || data->d_size < FIXED_PART ||
        dwarf_formudata(dwarf_attr(&unit->root, DW_AT_stmt_list, &attribute), &offset) != 0 ||
        offset > data->d_size - FIXED_PART)
        return CV_NO_TEXT;
    const char *table = (const char *)data->d_buf + offset;
    uint16_t version;
    uint32_t length;
    memcpy(&version, table + VERSION, sizeof version);
    memcpy(&length, table + HEADER_LENGTH, sizeof length);
    return version == 5 && length <= data->d_size - FIXED_PART - offset
               ? (cv_text){table + FIXED_PART, length}
               : CV_NO_TEXT;
}

/* libdw does not give the checksums, but they stand in the header as plain bytes. */
cv_source_match cv_dwarf_match_source(cv_dwarf *dwarf, const char *path, const uint8_t *md5)
{
    static const char columns[][4] = {
        {DW_LNCT_directory_index, DW_FORM_udata, DW_LNCT_MD5, DW_FORM_data16},
        {DW_LNCT_directory_index, DW_FORM_data1, DW_LNCT_MD5, DW_FORM_data16}};
    cv_source_match best = CV_SOURCE_NOT_NAMED;
    for (unsigned i = 0; dwarf->units && i < dwarf->units->len; i++) {
        if (!names_file(dwarf, dwarf->units->pdata[i], path))
            continue;
        best = MAX(best, CV_SOURCE_UNCHECKED);
        cv_text header = line_table_header(dwarf, dwarf->units->pdata[i]);
        for (size_t c = 0; header.length && c < G_N_ELEMENTS(columns); c++) {
            if (!memmem(header.start, header.length, columns[c], sizeof columns[c]))
                continue;
            if (memmem(header.start, header.length, md5, CV_MD5_SIZE))
                return CV_SOURCE_SAME;
            best = CV_SOURCE_DIFFERS;
        }
    }
    return best;
}
