#include "runtime/core/runtime.h"

void cv_runtime_start(const cv_runtime_hooks *hooks)
{
    cv_runtime_find_next_symbols();
    if (cv_runtime_add_hooks(hooks)) {
        cv_runtime_watch_endings();
        cv_runtime_watch_save_signal();
    }
}
