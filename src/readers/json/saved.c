#include "readers/reader.h"

const cv_reader cv_saved_reader = {.name = "callviz"};
