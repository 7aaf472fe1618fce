#include "readers/reader.h"

const cv_reader cv_dtrace_reader = {.name = "dtrace"};
