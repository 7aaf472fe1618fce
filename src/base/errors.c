#include "callviz/base.h"

bool cv_fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(CV_ERROR, CV_ERROR_FAILED, format, arguments));
    va_end(arguments);
    return false;
}
