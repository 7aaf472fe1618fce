/* Finding callviz's runtime libraries, and having them loaded into the program. */
#include "collector.h"
#include "process.h"

#include <fcntl.h>
#include <unistd.h>

/* Where libdir is if bindir has become `programs`, as after a move or an install with DESTDIR. */
static char *find_moved_libdir(const char *programs)
{
    g_auto(GStrv) bindir = g_strsplit(CALLVIZ_BINDIR, "/", -1);
    g_auto(GStrv) libdir = g_strsplit(CALLVIZ_LIBDIR, "/", -1);
    size_t shared = 0;
    while (bindir[shared] && g_strcmp0(bindir[shared], libdir[shared]) == 0)
        shared++;
    g_autoptr(GString) path = g_string_new(programs);
    for (size_t i = shared; bindir[i]; i++)
        g_string_append(path, "/..");
    for (size_t i = shared; libdir[i]; i++)
        g_string_append_printf(path, "/%s", libdir[i]);
    return g_canonicalize_filename(path->str, NULL);
}

static char *find_library(const char *built, const char *installed, GError **error)
{
    g_autofree char *self = cv_process_executable(getpid());
    g_autofree char *programs = self ? g_path_get_dirname(self) : g_strdup(CALLVIZ_BINDIR);
    g_autofree char *libdir = find_moved_libdir(programs);
    const char *places[][2] = {{programs, built}, {libdir, installed}, {CALLVIZ_LIBDIR, installed}};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(places[i][0], places[i][1], NULL);
        if (access(path, R_OK) == 0)
            return g_steal_pointer(&path);
    }
    cv_fail(error,
            "%s/%s: this part of callviz is missing; install it again with `meson install`, "
            "and move its bin and lib folders only together",
            libdir, installed);
    return NULL;
}

bool cv_run_preload(cv_run *run, const char *built, const char *installed, GError **error)
{
    g_autofree char *path = find_library(built, installed, error);
    if (!path)
        return false;
    /* LD_PRELOAD has no way to quote these, so the library goes by callviz's descriptor for it. */
    if (strpbrk(path, " :$")) {
        run->library = open(path, O_RDONLY | O_CLOEXEC);
        g_free(path);
        path = g_strdup_printf("/proc/%d/fd/%d", getpid(), run->library);
    }
    cv_run_extend_variable(run, "LD_PRELOAD", path);
    /* AddressSanitizer refuses to start behind another library, lest that one replace malloc.
     * These do not. The program's children inherit the library, so this is always set. */
    cv_run_extend_variable(run, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return true;
}

bool cv_run_signal_save(G_GNUC_UNUSED cv_run *run, const GArray *descendants)
{
    for (guint i = 0; i < descendants->len; i++)
        kill(g_array_index(descendants, pid_t, i), CV_SAVE_SIGNAL);
    return true;
}
