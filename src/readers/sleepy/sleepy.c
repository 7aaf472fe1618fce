#include "readers/reader.h"

const cv_reader cv_sleepy_reader = {.name = "sleepy"};
