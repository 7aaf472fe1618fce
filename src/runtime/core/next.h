/* Standing in for another library's function, and finding the one that ours hides. */
#ifndef CALLVIZ_RUNTIME_CORE_NEXT_H
#define CALLVIZ_RUNTIME_CORE_NEXT_H

/* Weak, so that a static link may take the C library's own where it must. */
#define CV_INTERPOSE __attribute__((visibility("default"), weak))

typedef void (*cv_any_function)(void);

typedef struct {
    const char *name;
    cv_any_function function;
} cv_next_symbol;

/* The linker gathers these into one array, so that all can be looked up at the start: dlsym is not
 * safe in a signal handler or after vfork. */
#define CV_NEXT_SYMBOL(function)                                                                   \
    __extension__({                                                                                \
        static cv_next_symbol gathered                                                             \
            __attribute__((section("callviz_next"), aligned(sizeof(void *)))) = {#function, 0};    \
        &gathered;                                                                                 \
    })

/* The function that ours hides. NULL in a static executable, or if its library is not loaded. */
#define CV_NEXT(function) ((__typeof__(&(function)))cv_runtime_next(CV_NEXT_SYMBOL(function)))

#pragma GCC visibility push(hidden)

void cv_runtime_find_next_symbols(void);
cv_any_function cv_runtime_next(const cv_next_symbol *symbol);
/* dlsym, leaving no error for the program to take for its own. */
cv_any_function cv_runtime_look_up(void *handle, const char *name);

#pragma GCC visibility pop

#endif
