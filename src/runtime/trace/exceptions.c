/* C++ exceptions. gcc calls the exit hooks as it unwinds, but clang does not.
 *
 * The stack pointer shows which frames an exception has left. For the functions inlined in the
 * frame that catches it, the compiler's table of handlers shows which were entered inside the try
 * block. 32-bit Arm has an unwinder of its own, with none of these functions. */
#include "runtime/trace/tracer.h"

#include <dlfcn.h>
#include <unwind.h>

#ifndef __arm__

#define NEXT_FOR(function, code) ((__typeof__(&(function)))next_for(CV_NEXT_SYMBOL(function), code))

enum { ENCODING_LEB128 = 0x01, ENCODING_OMITTED = 0xFF };

CV_INTERPOSE void *__cxa_begin_catch(void *exception);

/* Where this thread's last exception landed. */
static CV_THREAD_LOCAL struct {
    const unsigned char *table;
    uintptr_t function_start;
    int handler;
} landing;

/* The function as the library that holds `code` would find it. A C program may have opened a C++
 * plugin, whose unwinder is then outside the global scope. */
static cv_any_function next_for(const cv_next_symbol *symbol, const void *code)
{
    cv_any_function function = cv_runtime_next(symbol);
    Dl_info library;
    if (function || (function = cv_runtime_look_up(RTLD_NEXT, symbol->name)) ||
        !dladdr(code, &library))
        return function;
    /* To name dlopen outright would draw a warning from every static link. */
    __typeof__(&dlopen) open_library =
        (__typeof__(&dlopen))cv_runtime_look_up(RTLD_DEFAULT, "dlopen");
    void *handle = open_library(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (handle) {
        function = cv_runtime_look_up(handle, symbol->name);
        cv_tracer_close_library(handle);
    }
    return function;
}

/* For a function that we interpose, since that library might find ours: it is taken from wherever
 * the library finds `neighbour`. */
static cv_any_function next_beside(const cv_next_symbol *symbol, const cv_next_symbol *neighbour,
                                   const void *code)
{
    return next_for(symbol, __extension__(const void *) next_for(neighbour, code));
}

static intptr_t take_leb128(const unsigned char **bytes, bool is_signed)
{
    uintptr_t number = 0;
    unsigned shift = 0;
    unsigned char byte;
    do {
        byte = *(*bytes)++;
        number |= shift < 8 * sizeof number ? (uintptr_t)(byte & 0x7F) << shift : 0;
        shift += 7;
    } while (byte & 0x80);
    if (is_signed && (byte & 0x40) && shift < 8 * sizeof number)
        number |= UINTPTR_MAX << shift;
    return (intptr_t)number;
}

/* The list of handlers that cover the call which returns to `site`, or NULL. */
static const unsigned char *find_handlers(uintptr_t site)
{
    const unsigned char *at = landing.table;
    if (!at || *at++ != ENCODING_OMITTED) /* a base for the landing pads */
        return NULL;
    if (*at++ != ENCODING_OMITTED) /* the way to the types */
        take_leb128(&at, false);
    if (*at++ != ENCODING_LEB128)
        return NULL;
    intptr_t size = take_leb128(&at, false), call = (intptr_t)(site - 1 - landing.function_start);
    for (const unsigned char *lists = at + size; at < lists;) {
        intptr_t start = take_leb128(&at, false), length = take_leb128(&at, false);
        take_leb128(&at, false); /* the landing pad */
        intptr_t list = take_leb128(&at, false);
        if (call >= start && call < start + length)
            return list ? lists + list - 1 : NULL;
    }
    return NULL;
}

static bool is_inside_try(uintptr_t site)
{
    for (const unsigned char *at = find_handlers(site); at;) {
        if (take_leb128(&at, true) == landing.handler)
            return true;
        const unsigned char *link = at;
        intptr_t distance = take_leb128(&at, true);
        at = distance ? link + distance : NULL;
    }
    return false;
}

static void note_landing(struct _Unwind_Context *context, const void *code)
{
    landing.table = NEXT_FOR(_Unwind_GetLanguageSpecificData, code)(context);
    landing.function_start = NEXT_FOR(_Unwind_GetRegionStart, code)(context);
    landing.handler =
        (int)NEXT_FOR(_Unwind_GetGR, code)(context, __builtin_eh_return_data_regno(1));
    cv_tracer_unwind_to(NEXT_FOR(_Unwind_GetCFA, code)(context));
}

/* A personality routine calls this just before it resumes a frame, to catch or to clean up. */
CV_INTERPOSE void _Unwind_SetIP(struct _Unwind_Context *context, _Unwind_Ptr landing_pad)
{
    const void *personality = __builtin_return_address(0);
    if (cv_tracer_local.recorder)
        note_landing(context, personality);
    cv_any_function next =
        next_beside(CV_NEXT_SYMBOL(_Unwind_SetIP), CV_NEXT_SYMBOL(_Unwind_GetCFA), personality);
    ((__typeof__(&_Unwind_SetIP))next)(context, landing_pad);
}

/* By now the destructors have run, and gcc's exit hooks with them. */
void *__cxa_begin_catch(void *exception)
{
    if (landing.handler > 0)
        cv_tracer_catch(is_inside_try);
    landing.handler = 0;
    cv_any_function next =
        next_beside(CV_NEXT_SYMBOL(__cxa_begin_catch), CV_NEXT_SYMBOL(__cxa_end_catch),
                    __builtin_return_address(0));
    return ((__typeof__(&__cxa_begin_catch))next)(exception);
}

#endif
