#include "readers/reader.h"

const cv_reader cv_trace_log_reader = {.name = "trace-log"};
