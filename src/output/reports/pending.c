#include "callviz/output.h"

#define UNUSED G_GNUC_UNUSED
void cv_write_csv(GString *out, UNUSED const cv_report *r)
{
    g_string_append(out, "not built yet\n");
}
void cv_write_markdown(GString *out, UNUSED const cv_report *r, UNUSED const cv_scene *s)
{
    g_string_append(out, "not built yet\n");
}
void cv_write_html(GString *out, UNUSED const cv_report *r, UNUSED const cv_scene *s,
                   UNUSED cv_text svg)
{
    g_string_append(out, "not built yet\n");
}
