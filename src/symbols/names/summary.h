/* Fitting long text, and lists of arguments, into a label. */
#ifndef CALLVIZ_NAMES_SUMMARY_H
#define CALLVIZ_NAMES_SUMMARY_H

#include "callviz/base.h"

enum {
    CV_MAX_HINT = 28 /* characters in one detail that tells namesakes apart */
};

/* Ways to sum up a list of arguments, in order of preference. */
typedef enum {
    CV_WHOLE_LIST,
    CV_ONE_ARGUMENT,
    CV_ONE_QUALIFIED_ARGUMENT,
    CV_SUMMARY_COUNT
} cv_summary;

/* A brief form of `list`, or of its argument at offset `difference`, for g_free. NULL where the
 * whole list is asked for and is too long. */
char *cv_name_summarize(cv_text list, size_t difference, cv_summary way, bool is_parameters);

/* Cuts the middle out of what follows `from`, if that is over `limit` characters. */
void cv_name_bound(GString *text, size_t from, glong limit);

#endif
