/* The table of formats. */
#include "readers/reader.h"

#define ADDRESS_OF(name) &cv_##name##_reader,
const cv_reader *const cv_readers[] = {CV_READERS(ADDRESS_OF) NULL};

const cv_reader *cv_reader_named(const char *name)
{
    for (const cv_reader *const *reader = cv_readers; *reader; reader++)
        if (strcmp((*reader)->format.name, name) == 0 || g_strcmp0((*reader)->alias, name) == 0)
            return *reader;
    return NULL;
}

static int compare_names(const void *left, const void *right)
{
    const cv_reader *const *a = left, *const *b = right;
    return strcmp((*a)->format.name, (*b)->format.name);
}

void cv_readers_list(GString *out)
{
    enum { COUNT = G_N_ELEMENTS(cv_readers) - 1, WIDTH = 79 };
    const cv_reader *sorted[COUNT];
    memcpy(sorted, cv_readers, sizeof sorted);
    qsort(sorted, COUNT, sizeof(void *), compare_names);
    for (size_t i = 0; i < COUNT; i++) {
        const char *alias = sorted[i]->alias, *line = strrchr(out->str, '\n');
        g_autofree char *entry = alias ? g_strdup_printf(" %s (%s)", sorted[i]->format.name, alias)
                                       : g_strconcat(" ", sorted[i]->format.name, NULL);
        if (strlen(line ? line + 1 : out->str) + strlen(entry) > WIDTH)
            g_string_append(out, "\n ");
        g_string_append(out, entry);
    }
}
