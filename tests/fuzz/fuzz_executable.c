/* The input is an executable. Looks up the names, lines and code of whatever is accepted. */
#include "callviz/symbols.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void look_up_all(cv_symbols *symbols)
{
    size_t count, depth;
    const cv_symbol *list = cv_symbols_list(symbols, &count);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && list[i].start < list[i - 1].end)
            abort();
        cv_symbols_function(symbols, &list[i]);
        cv_symbols_frames(symbols, &list[i], list[i].start, &depth);
        const uint8_t *code = cv_symbols_code(symbols, list[i].start, 8);
        if (code)
            g_free(g_memdup2(code, 8));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int descriptor = memfd_create("executable", 0);
    if (descriptor < 0 || write(descriptor, data, size) != (ssize_t)size)
        abort();
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
    g_autoptr(GError) error = NULL;
    g_autoptr(cv_symbols) symbols = cv_symbols_open(path, NULL, &error);
    if (!symbols == !error)
        abort();
    if (symbols)
        look_up_all(symbols);
    close(descriptor);
    return 0;
}
