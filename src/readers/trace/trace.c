#include "readers/reader.h"

const cv_reader cv_trace_reader = {.name = "trace"};
