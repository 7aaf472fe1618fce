#include "readers/reader.h"

const cv_reader cv_axe_reader = {.name = "axe"};
