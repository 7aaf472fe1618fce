/* From a sample's location ids to a stack of the profile's functions. */
#ifndef CALLVIZ_READERS_PPROF_FRAMES_H
#define CALLVIZ_READERS_PPROF_FRAMES_H

#include "readers/pprof/message.h"

typedef struct cv_pprof_frames cv_pprof_frames;

cv_pprof_frames *cv_pprof_frames_create(cv_pprof_file *file, cv_reading *reading);
void cv_pprof_frames_destroy(cv_pprof_frames *frames);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_pprof_frames, cv_pprof_frames_destroy)

/* Adds a location, with the functions inlined there, outside those pushed so far. */
void cv_pprof_frames_push(cv_pprof_frames *frames, uint64_t location_id);
/* Takes all that was pushed as one stack, and returns its innermost frame. `named` tells whether
 * that frame has a symbol. */
cv_id cv_pprof_frames_take(cv_pprof_frames *frames, cv_id thread, bool *named);

/* The file name of a mapping, without its folder. */
cv_text cv_pprof_module(cv_pprof_file *file, cv_id mapping);

#endif
