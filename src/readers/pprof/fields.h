/* Field numbers from profile.proto, and what else the reader and the writer agree on. */
#ifndef CALLVIZ_READERS_PPROF_FIELDS_H
#define CALLVIZ_READERS_PPROF_FIELDS_H

enum {
    PPROF_SAMPLE_TYPE = 1,
    PPROF_SAMPLE = 2,
    PPROF_MAPPING = 3,
    PPROF_LOCATION = 4,
    PPROF_FUNCTION = 5,
    PPROF_STRING = 6,
    PPROF_DROP_FRAMES = 7,
    PPROF_KEEP_FRAMES = 8,
    PPROF_PERIOD_TYPE = 11,
    PPROF_PERIOD = 12,
    PPROF_COMMENT = 13,
    PPROF_DEFAULT_SAMPLE_TYPE = 14,
    PPROF_LAST_FIELD = 15,
};
enum { PPROF_ID = 1 }; /* of a mapping, a location and a function */
enum { PPROF_TYPE_NAME = 1, PPROF_TYPE_UNIT = 2 };
enum { PPROF_SAMPLE_LOCATION = 1, PPROF_SAMPLE_VALUE = 2, PPROF_SAMPLE_LABEL = 3 };
enum { PPROF_LABEL_KEY = 1, PPROF_LABEL_STRING = 2, PPROF_LABEL_NUMBER = 3 };
enum {
    PPROF_MAPPING_START = 2,
    PPROF_MAPPING_LIMIT = 3,
    PPROF_MAPPING_OFFSET = 4,
    PPROF_MAPPING_FILE = 5,
    PPROF_MAPPING_BUILD_ID = 6,
    PPROF_MAPPING_HAS_FUNCTIONS = 7, /* then files and lines */
    PPROF_MAPPING_HAS_INLINING = 10,
};
enum { PPROF_LOCATION_MAPPING = 2, PPROF_LOCATION_ADDRESS = 3, PPROF_LOCATION_LINE = 4 };
enum { PPROF_LINE_FUNCTION = 1, PPROF_LINE_NUMBER = 2 };
enum {
    PPROF_FUNCTION_NAME = 2,
    PPROF_FUNCTION_SYSTEM_NAME = 3,
    PPROF_FUNCTION_FILE = 4,
    PPROF_FUNCTION_LINE = 5,
};

/* Values are integers, so weights with fractions are written in "microunits". */
#define PPROF_MICROUNITS 1e6

#define PPROF_SYNTHETIC_STACKS                                                                     \
    "the profiler recorded no stacks, so these are made up; trust self costs, and totals outside " \
    "recursion, but not flame graphs or longer paths"

#endif
