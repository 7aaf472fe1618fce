#include "readers/reader.h"

const cv_reader cv_hprof_reader = {.name = "hprof"};
