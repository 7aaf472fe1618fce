/* Remembers the id that a piece of text stands for, so that a frame is parsed once however many
 * stacks hold it. Its size is bounded: when full, it forgets everything. */
#ifndef CALLVIZ_READERS_TEXT_CACHE_H
#define CALLVIZ_READERS_TEXT_CACHE_H

#include "callviz/containers.h"

/* A zeroed cache is empty. */
typedef struct {
    cv_index index; /* ids are offsets into `entries` */
    char *entries;
    uint32_t used, room;
} cv_text_cache;

/* CV_NONE if the text is not there. */
cv_id cv_text_cache_find(cv_text_cache *cache, cv_text text);
/* For text that is not there. */
void cv_text_cache_add(cv_text_cache *cache, cv_text text, cv_id id);
void cv_text_cache_finish(cv_text_cache *cache);

#endif
