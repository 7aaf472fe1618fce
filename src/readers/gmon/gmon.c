#include "readers/reader.h"

const cv_reader cv_gmon_reader = {.name = "gmon"};
