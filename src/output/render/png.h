/* A PNG encoder that is several times faster than cairo's. */
#ifndef CALLVIZ_PNG_H
#define CALLVIZ_PNG_H

#include "callviz/base.h"

#include <stdio.h>

typedef struct {
    /* cairo's ARGB32: native words, alpha premultiplied, no row padding. */
    const unsigned char *pixels;
    uint32_t width, height;
    double dpi;
} cv_raster;

bool cv_png_write(cv_raster raster, FILE *out);

#endif
