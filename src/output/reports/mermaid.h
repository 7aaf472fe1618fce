/* A scene as a Mermaid flowchart. */
#ifndef CALLVIZ_OUTPUT_REPORTS_MERMAID_H
#define CALLVIZ_OUTPUT_REPORTS_MERMAID_H

#include "output/reports/sheet.h"

/* How much of the scene was written. */
typedef struct {
    uint32_t nodes, edges;
    bool has_dashed;
} cv_flowchart;

/* A large scene is cut down, to stay well within Mermaid's 50,000 characters and 500 edges. The
 * text holds no backticks. */
cv_flowchart cv_write_mermaid(GString *out, const cv_sheet *sheet, const cv_scene *scene);

#endif
