/* One sample's call chain, gathered from its lines, innermost first. */
#ifndef CALLVIZ_READERS_PERF_CHAIN_H
#define CALLVIZ_READERS_PERF_CHAIN_H

#include "readers/perf/addresses.h"
#include "readers/text_cache.h"

typedef struct {
    cv_reading *reading;
    bool uses_addresses;
    cv_text_cache numbers; /* of the known frames, by their text */
    struct cv_perf_known_frame *known;
    uint32_t known_count;
    bool has_inlined, has_objects; /* the input, so far */

    struct cv_perf_link *links;
    cv_id *locations; /* once closed: from the root, one for each frame that was unwound */
    size_t length, capacity, depth;
} cv_perf_chain;

void cv_perf_chain_init(cv_perf_chain *chain, cv_reading *reading);
void cv_perf_chain_finish(cv_perf_chain *chain);
void cv_perf_chain_clear(cv_perf_chain *chain);

static inline bool cv_perf_chain_is_empty(const cv_perf_chain *chain)
{
    return chain->length == 0;
}

/* Returns false if the line is no frame. */
bool cv_perf_chain_add(cv_perf_chain *chain, cv_text line);
/* Gives the last frame its "file:line". */
void cv_perf_chain_locate(cv_perf_chain *chain, cv_text position, bool is_inlined);
/* Fills `locations`, with one at least. `is_flat` is for a frame from the sample's own line. */
void cv_perf_chain_close(cv_perf_chain *chain, int64_t process, bool is_flat);

#endif
