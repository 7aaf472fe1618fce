#include "readers/reader.h"

const cv_reader cv_perf_reader = {.name = "perf"};
