/* One sample's call chain, gathered from its lines, innermost first. */
#ifndef CALLVIZ_READERS_PERF_CHAIN_H
#define CALLVIZ_READERS_PERF_CHAIN_H

#include "readers/reader.h"
#include "readers/text_cache.h"

typedef struct {
    cv_reading *reading;
    cv_text_cache functions; /* by frame line */
    cv_id *frames;
    size_t depth, capacity;
    size_t inlined;   /* how many of `frames` the unwinder did not have to find */
    GString *waiting; /* lines that name no object; they take that of the frame they are part of */
    size_t waiting_count;
    GArray *positions; /* from `-F +srcline`, under --lines */
    GString *scratch;
} cv_perf_chain;

void cv_perf_chain_init(cv_perf_chain *chain, cv_reading *reading);
void cv_perf_chain_finish(cv_perf_chain *chain);
void cv_perf_chain_clear(cv_perf_chain *chain);

static inline bool cv_perf_chain_is_empty(const cv_perf_chain *chain)
{
    return chain->depth == 0 && chain->waiting_count == 0;
}

/* Whether the line reads "ip symbol+offset (object)", of which only the address is required. */
bool cv_perf_is_frame(cv_text line);
/* Returns false if the line is no frame. */
bool cv_perf_chain_add(cv_perf_chain *chain, cv_text line);
/* Gives the last frame its "file:line". */
void cv_perf_chain_locate(cv_perf_chain *chain, cv_text position);
/* Completes `frames`, and turns them to run from the root. There is then one at least. */
void cv_perf_chain_close(cv_perf_chain *chain);

#endif
