#include "readers/reader.h"

const cv_reader cv_pprof_reader = {.name = "pprof"};
