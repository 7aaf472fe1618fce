#include "readers/reader.h"

const cv_reader cv_pstats_reader = {.name = "pstats"};
