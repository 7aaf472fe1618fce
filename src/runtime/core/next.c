#include "runtime/core/next.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>

__attribute__((visibility("hidden"))) extern cv_next_symbol __start_callviz_next[],
    __stop_callviz_next[];

static atomic_bool found_all;

cv_any_function cv_runtime_look_up(void *handle, const char *name)
{
    cv_any_function function = __extension__(cv_any_function) dlsym(handle, name);
    if (!function)
        dlerror();
    return function;
}

void cv_runtime_find_next_symbols(void)
{
    if (found_all)
        return;
    for (cv_next_symbol *symbol = __start_callviz_next; symbol < __stop_callviz_next; symbol++)
        symbol->function = cv_runtime_look_up(RTLD_NEXT, symbol->name);
    found_all = true;
}

/* Other libraries' constructors may call in before ours has run. */
cv_any_function cv_runtime_next(const cv_next_symbol *symbol)
{
    return found_all ? symbol->function : cv_runtime_look_up(RTLD_NEXT, symbol->name);
}
