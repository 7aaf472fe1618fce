/* Writes the framing that trace and sample files share, which callviz/trace_format.h describes.
 * Safe in a signal handler, one file at a time. */
#ifndef CALLVIZ_RUNTIME_CORE_ENCODER_H
#define CALLVIZ_RUNTIME_CORE_ENCODER_H

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

void cv_encoder_begin_file(int descriptor, const char *magic, unsigned version);
/* Adds the end record. Returns 0, or the errno of the first failure. */
int cv_encoder_end_file(void);

void cv_encoder_begin_record(unsigned kind);
void cv_encoder_end_record(void);
void cv_encoder_put_number(uint64_t number);
/* At most `size` bytes, and a record's texts no more than a path and a little. */
void cv_encoder_put_text(const char *text, size_t size);
/* A record for each module that is not yet in the file. */
void cv_encoder_put_modules(void);

#pragma GCC visibility pop

#endif
