#include "readers/reader.h"

const cv_reader cv_gprof_reader = {.name = "prof"};
