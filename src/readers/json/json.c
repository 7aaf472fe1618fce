#include "readers/reader.h"

const cv_reader cv_json_reader = {.name = "json"};
