#include "readers/reader.h"

const cv_reader cv_xperf_reader = {.name = "xperf"};
