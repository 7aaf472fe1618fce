/* Recognising the call instruction that lies before a return address. */
#ifndef CALLVIZ_READERS_CALL_SITES_H
#define CALLVIZ_READERS_CALL_SITES_H

#include "callviz/symbols.h"

typedef enum {
    CV_CALL_UNREADABLE, /* the code is not at hand, or is for a CPU that is not known here */
    CV_CALL_NONE,
    CV_CALL_DIRECT,
    CV_CALL_INDIRECT,
} cv_call_kind;

typedef struct {
    cv_call_kind kind;
    uint64_t target; /* for an indirect call, what tells its pointer from others, or 0 */
} cv_call_site;

/* `function` holds the byte before `return_address`. Code is read backwards, so on a CPU whose
 * instructions vary in length, other bytes can pass for a call. */
cv_call_site cv_call_site_before(const cv_symbols *symbols, const cv_symbol *function,
                                 uint64_t return_address);

#endif
