/* Works out where an executable was loaded, from the addresses in its log. */
#ifndef CALLVIZ_READERS_TRACE_LOAD_ADDRESS_H
#define CALLVIZ_READERS_TRACE_LOAD_ADDRESS_H

#include "readers/reader.h"

typedef struct {
    uint64_t value;
    bool is_mentioned;           /* as a function, if only in what may be the program's output */
    bool is_function, is_caller; /* for certain */
    /* Filled in: the function that starts there, and the one that makes a call from there. */
    const cv_symbol *function, *holder;
} cv_log_address;

/* Fails if the log does not fit the executable, and warns if it fits only in part. */
bool cv_log_addresses_resolve(cv_reading *reading, cv_log_address *addresses, size_t count,
                              GError **error);

#endif
