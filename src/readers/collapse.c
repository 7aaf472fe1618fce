#include "readers/reader.h"

const cv_reader cv_collapse_reader = {.name = "collapse"};
