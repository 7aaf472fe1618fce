/* Asks the loader which module holds a traced function, and notices when that is unloaded. */
#include "runtime/trace/tracer.h"

#include <dlfcn.h>

typedef struct {
    uintptr_t address;
    const cv_runtime_module *found;
} search;

/* The loader calls this under its lock, so only one thread at a time changes the list. */
static int note_if_holder(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    search *wanted = data;
    cv_runtime_module seen;
    cv_runtime_describe_module(info, &seen);
    if (!cv_runtime_module_holds(&seen, wanted->address))
        return 0;
    wanted->found = cv_runtime_note_module(&seen, info->dlpi_name);
    return 1;
}

const cv_runtime_module *cv_tracer_find_module(uintptr_t address)
{
    for (const cv_runtime_module *module = cv_runtime_no_module.next; module; module = module->next)
        if (module->loaded && cv_runtime_module_holds(module, address))
            return module;
    search wanted = {address, &cv_runtime_no_module};
    dl_iterate_phdr(note_if_holder, &wanted);
    return wanted.found;
}

static int is_module(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const cv_runtime_module *module = data;
    if (info->dlpi_addr != module->bias)
        return 0;
    cv_runtime_module seen;
    cv_runtime_describe_module(info, &seen);
    return seen.identity == module->identity;
}

int cv_tracer_close_library(void *handle)
{
    __typeof__(&dlclose) next = CV_NEXT(dlclose);
    return next ? next(handle) : 0;
}

CV_INTERPOSE int dlclose(void *handle)
{
    int result = cv_tracer_close_library(handle);
    for (cv_runtime_module *module = cv_runtime_no_module.next; module; module = module->next)
        if (module->loaded && !dl_iterate_phdr(is_module, module))
            module->loaded = false;
    return result;
}
