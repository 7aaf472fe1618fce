/* A PNG encoder that is several times faster than cairo's. */
#ifndef CALLVIZ_PNG_H
#define CALLVIZ_PNG_H

#include "callviz/base.h"

#include <stdio.h>

typedef struct {
    unsigned char *pixels; /* cairo's ARGB32: native words, alpha premultiplied, no row padding */
    uint32_t width, height;
    double dpi;
} cv_raster;

/* Overwrites the pixels, to save a second copy of a picture that may take 400 MB. */
bool cv_png_write(cv_raster raster, FILE *out);

#endif
