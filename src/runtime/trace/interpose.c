/* Finds the functions that the tracer's own hide. All are looked up at the start, as dlsym is not
 * safe in a signal handler or after vfork. */
#include "runtime/trace/tracer.h"

#include <dlfcn.h>

static const char *const names[CV_NEXT_COUNT] = {
    [CV_NEXT_BEGIN_CATCH] = "__cxa_begin_catch",
    [CV_NEXT_DAEMON] = "daemon",
    [CV_NEXT_DLCLOSE] = "dlclose",
    [CV_NEXT_END_CATCH] = "__cxa_end_catch",
    [CV_NEXT_EXECVE] = "execve",
    [CV_NEXT_EXECVEAT] = "execveat",
    [CV_NEXT_EXECVPE] = "execvpe",
    [CV_NEXT_EXIT] = "_exit",
    [CV_NEXT_FEXECVE] = "fexecve",
    [CV_NEXT_GET_CFA] = "_Unwind_GetCFA",
    [CV_NEXT_GET_HANDLER_TABLE] = "_Unwind_GetLanguageSpecificData",
    [CV_NEXT_GET_REGION_START] = "_Unwind_GetRegionStart",
    [CV_NEXT_GET_REGISTER] = "_Unwind_GetGR",
    [CV_NEXT_LONGJMP] = "longjmp",
    [CV_NEXT_LONGJMP_CHK] = "__longjmp_chk",
    [CV_NEXT_SET_IP] = "_Unwind_SetIP",
    [CV_NEXT_SIGACTION] = "sigaction",
    [CV_NEXT_SIGLONGJMP] = "siglongjmp",
    [CV_NEXT_SIGNAL] = "signal",
    [CV_NEXT_SYSV_SIGNAL] = "__sysv_signal",
};

static cv_any_function functions[CV_NEXT_COUNT];
static atomic_bool found_all;

static cv_any_function look_up(void *handle, const char *name)
{
    cv_any_function function = __extension__(cv_any_function) dlsym(handle, name);
    if (!function)
        dlerror(); /* or the program would take the failure for one of its own */
    return function;
}

void cv_tracer_find_next_functions(void)
{
    for (int i = 0; i < CV_NEXT_COUNT; i++)
        functions[i] = look_up(RTLD_NEXT, names[i]);
    found_all = true;
}

cv_any_function cv_tracer_next(cv_next_function which)
{
    return found_all ? functions[which] : look_up(RTLD_NEXT, names[which]);
}

/* A C program may have opened a C++ plugin, whose unwinder is then outside the global scope. */
cv_any_function cv_tracer_next_for(cv_next_function which, const void *code)
{
    cv_any_function function = cv_tracer_next(which);
    Dl_info library;
    if (function || (function = look_up(RTLD_NEXT, names[which])) || !dladdr(code, &library))
        return function;
    /* To name dlopen outright would draw a warning from every static link. */
    __typeof__(&dlopen) open_library = (__typeof__(&dlopen))look_up(RTLD_DEFAULT, "dlopen");
    void *handle = open_library(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (handle) {
        function = look_up(handle, names[which]);
        CV_NEXT(CV_NEXT_DLCLOSE, dlclose)(handle);
    }
    return function;
}

cv_any_function cv_tracer_next_beside(cv_next_function which, cv_next_function neighbour,
                                      const void *code)
{
    return cv_tracer_next_for(which,
                              __extension__(const void *) cv_tracer_next_for(neighbour, code));
}

CV_INTERPOSE int dlclose(void *handle)
{
    __typeof__(&dlclose) next = CV_NEXT(CV_NEXT_DLCLOSE, dlclose);
    int result = next ? next(handle) : 0;
    cv_tracer_notice_unloading();
    return result;
}
