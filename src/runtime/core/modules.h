/* The executable and the libraries in which something was recorded. Each is noted at once, since it
 * may be gone, or the loader's lock may be held, when the time comes to save. */
#ifndef CALLVIZ_RUNTIME_CORE_MODULES_H
#define CALLVIZ_RUNTIME_CORE_MODULES_H

#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct cv_runtime_module cv_runtime_module;
struct cv_runtime_module {
    atomic_bool loaded; /* for a collector that watches dlclose to clear */
    bool is_executable;
    uint32_t id;
    uintptr_t bias, start, end;
    uint64_t identity; /* tells apart the files that come to lie at one address */
    uint64_t modified;
    cv_runtime_module *_Atomic next;
    char build_id[2 * 64 + 1];
    char *path;
};

#pragma GCC visibility push(hidden)

/* Stands for code outside any file, with id 0. It heads the list of modules, which only grows. */
extern cv_runtime_module cv_runtime_no_module;

/* Fills in all that the loader knows. */
void cv_runtime_describe_module(const struct dl_phdr_info *info, cv_runtime_module *module);
/* The list's entry for a module so described, or NULL. */
cv_runtime_module *cv_runtime_find_module(const cv_runtime_module *described);
/* The same, but adds it if need be, and is never NULL. One caller at a time. */
const cv_runtime_module *cv_runtime_note_module(const cv_runtime_module *described,
                                                const char *loader_name);

static inline bool cv_runtime_module_holds(const cv_runtime_module *module, uintptr_t address)
{
    return address >= module->start && address < module->end;
}

#pragma GCC visibility pop

#endif
