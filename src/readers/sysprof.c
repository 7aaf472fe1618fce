#include "readers/reader.h"

const cv_reader cv_sysprof_reader = {.name = "sysprof"};
