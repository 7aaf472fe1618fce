/* Finding the functions that this library stands in front of. */
#include "preload.h"

#include <dlfcn.h>
#include <string.h>

static cv_next_functions next;

static void look_up(void *slot, const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    memcpy(slot, &function, sizeof function);
}

/* Other libraries' constructors may call in before this one has run, but never from a thread or a
 * signal handler. */
__attribute__((constructor)) static void look_up_all(void)
{
    look_up(&next.execveat, "execveat");
    look_up(&next.monstartup, "__monstartup");
    look_up(&next.moncontrol, "moncontrol");
    look_up(&next.mcleanup, "_mcleanup");
    look_up(&next.exit, "_exit");
    look_up(&next.daemon, "daemon");
    look_up(&next.sigaction, "sigaction");
    look_up(&next.signal, "signal");
    look_up(&next.sysv_signal, "__sysv_signal");
    look_up(&next.execvpe, "execvpe");
    look_up(&next.fexecve, "fexecve");
    look_up(&next.execve, "execve");
}

const cv_next_functions *cv_next(void)
{
    if (!next.execve)
        look_up_all();
    return &next;
}
