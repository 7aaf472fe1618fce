#include "readers/reader.h"

const cv_reader cv_callgrind_reader = {.name = "callgrind"};
