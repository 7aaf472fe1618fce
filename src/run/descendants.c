/* Finding the program's processes. They share callviz's process group, so that they keep the
 * terminal, and daemons leave it anyway; what marks them is their descent. */
#include "process.h"

#include <stdlib.h>
#include <unistd.h>

/* 0 for a process that has ended. */
static pid_t read_parent(pid_t process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", process);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return 0;
    /* "PID (NAME) STATE PARENT ...", where the name may hold anything. A zombie counts while it
     * has other threads, which the 18th field after the name tells. */
    const char *name_end = strrchr(text, ')');
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 1 : "", " ", 20);
    if (g_strv_length(fields) < 20 || (*fields[1] == 'Z' && strcmp(fields[18], "1") == 0))
        return 0;
    return (pid_t)strtol(fields[2], NULL, 10);
}

/* From each process to a GArray of its children. */
static GHashTable *read_children(void)
{
    GHashTable *children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GDir) listing = g_dir_open("/proc", 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        pid_t process = (pid_t)strtol(name, NULL, 10);
        pid_t parent = process > 0 ? read_parent(process) : 0;
        if (parent == 0)
            continue;
        GArray *siblings = g_hash_table_lookup(children, GINT_TO_POINTER(parent));
        if (!siblings) {
            siblings = g_array_new(false, false, sizeof(pid_t));
            g_hash_table_insert(children, GINT_TO_POINTER(parent), siblings);
        }
        g_array_append_val(siblings, process);
    }
    return children;
}

static cv_id find(const GArray *processes, pid_t process)
{
    for (guint i = 0; processes && i < processes->len; i++)
        if (g_array_index(processes, pid_t, i) == process)
            return i;
    return CV_NONE;
}

bool cv_process_list_remove(GArray *processes, pid_t process)
{
    cv_id index = find(processes, process);
    if (index != CV_NONE)
        g_array_remove_index_fast(processes, index);
    return index != CV_NONE;
}

static void adopt(GArray *descendants, GHashTable *children, pid_t parent, const GArray *bystanders)
{
    const GArray *own = g_hash_table_lookup(children, GINT_TO_POINTER(parent));
    for (guint i = 0; own && i < own->len; i++)
        if (find(bystanders, g_array_index(own, pid_t, i)) == CV_NONE)
            g_array_append_val(descendants, g_array_index(own, pid_t, i));
    g_hash_table_remove(children, GINT_TO_POINTER(parent));
}

GArray *cv_process_descendants(const GArray *bystanders)
{
    g_autoptr(GHashTable) children = read_children();
    GArray *descendants = g_array_new(false, false, sizeof(pid_t));
    adopt(descendants, children, getpid(), bystanders);
    for (guint i = 0; i < descendants->len; i++)
        adopt(descendants, children, g_array_index(descendants, pid_t, i), bystanders);
    return descendants;
}

char *cv_process_executable(pid_t process)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", process);
    return g_file_read_link(link, NULL);
}

cv_schedule cv_process_schedule(pid_t process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/schedstat", process);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return (cv_schedule){0};
    /* "RUNNING WAITING SLICES", in nanoseconds. */
    char *rest;
    double running = g_ascii_strtod(text, &rest);
    return (cv_schedule){running / 1e9, g_ascii_strtod(rest, NULL) / 1e9};
}
