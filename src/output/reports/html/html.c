/* -Thtml: page/page.html with its {{slots}} filled. */
#include "output/reports/html/payload.h"

enum { LONGEST_TITLE = 200, LONGEST_NOTE = 1000 };

extern const cv_embedded_file cv_page_files[];

typedef struct {
    GString *out;
    const cv_report *report;
    const cv_page_parts *parts;
    const GString *script;
} page;

/* The scripts are modules. Once they are joined, their imports of one another are not needed. */
static GString *join_files(const char *extension)
{
    GString *text = g_string_new(NULL);
    for (const cv_embedded_file *file = cv_page_files; file->name; file++) {
        if (!g_str_has_suffix(file->name, extension))
            continue;
        g_auto(GStrv) lines = g_strsplit(file->text, "\n", -1);
        bool in_import = false;
        for (char **line = lines; *line; line++) {
            in_import |= g_str_has_prefix(*line, "import ");
            if (!in_import)
                g_string_append_printf(text, "%s\n", *line);
            in_import &= !g_str_has_suffix(*line, ";");
        }
    }
    return text;
}

static void put_escaped(GString *out, const char *before, const char *text, size_t most,
                        const char *after)
{
    g_autofree char *printable = cv_printable(text, most);
    g_autofree char *escaped = g_markup_escape_text(printable, -1);
    g_string_append_printf(out, "%s%s%s", before, escaped, after);
}

static void put_title(const page *p)
{
    put_escaped(p->out, "", p->report->title, LONGEST_TITLE, "");
}

static void put_version(const page *p)
{
    g_string_append(p->out, CALLVIZ_VERSION);
}

static void put_style(const page *p)
{
    g_autoptr(GString) style = join_files(".css");
    g_string_append(p->out, style->str);
}

static void put_script(const page *p)
{
    g_string_append(p->out, p->script->str);
}

/* With this in its security policy, the page runs no script but its own. */
static void put_script_hash(const page *p)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)p->script->str, (gssize)p->script->len);
    guint8 digest[32];
    gsize length = sizeof digest;
    g_checksum_get_digest(checksum, digest, &length);
    g_autofree char *text = g_base64_encode(digest, length);
    g_string_append(p->out, text);
}

static void put_summary(const page *p)
{
    g_autoptr(GPtrArray) lines = cv_summary_lines(p->report);
    for (unsigned i = 0; i < lines->len; i++)
        put_escaped(p->out, "<p>", lines->pdata[i], 0, "</p>");
}

static void put_notes(const page *p)
{
    const cv_comparison *comparison = p->report->comparison;
    for (unsigned i = 0; comparison && i < comparison->regressions->len; i++)
        put_escaped(p->out, "<li class=\"regression\"><b>Regression:</b> ",
                    comparison->regressions->pdata[i], LONGEST_NOTE, ".</li>");
    const GArray *warnings = p->report->graph->warnings;
    for (unsigned i = 0; i < warnings->len; i++) {
        const cv_warning *warning = &g_array_index(warnings, cv_warning, i);
        /* The page offers those itself. */
        if (strcmp(warning->code, "other-metrics") != 0)
            put_escaped(p->out, "<li><b>Warning:</b> ", warning->message, LONGEST_NOTE, ".</li>");
    }
}

/* Only the report look on white can be recoloured for a dark page. Others keep their paper. */
static void put_paper(const page *p)
{
    const cv_theme *theme = p->parts->picture.scene->theme;
    if (theme->classic || theme->background != 0xFFFFFF)
        g_string_append_printf(p->out, "style=\"background: #%06X\"", theme->background);
    else
        g_string_append(p->out, "class=\"adaptive\"");
}

static void put_svg_element(GString *out, cv_text svg)
{
    const char *start = g_strstr_len(svg.start, (gssize)svg.length, "<svg");
    if (start)
        g_string_append_len(out, start, svg.start + svg.length - start);
}

static void put_legend_of(const page *p, const cv_scene *scene)
{
    if (scene->key->len)
        put_escaped(p->out, "<p class=\"key\">", scene->key_title.text, 0, " ");
    for (unsigned i = 0; i < scene->key->len; i++) {
        const cv_swatch *swatch = &g_array_index(scene->key, cv_swatch, i);
        g_string_append_printf(p->out, "<span%s style=\"--fill: #%06X; --ink: #%06X\">",
                               swatch->fill == scene->theme->fills.values[0] ? " class=\"cold\""
                                                                             : "",
                               swatch->fill, swatch->label.color);
        put_escaped(p->out, "", swatch->label.text, 0,
                    i + 1 < scene->key->len ? "</span>" : "</span></p>");
    }
    put_escaped(p->out, "<p>", scene->coverage, 0, ".");
    for (unsigned i = 0; i < scene->legend->len; i++)
        put_escaped(p->out, " ", g_array_index(scene->legend, cv_line, i).text, 0, "");
    g_string_append(p->out, "</p>");
}

static void put_svg(const page *p)
{
    put_svg_element(p->out, p->parts->picture.svg);
}

static void put_legend(const page *p)
{
    put_legend_of(p, p->parts->picture.scene);
}

static void put_printed(const page *p)
{
    if (!p->parts->printed.scene)
        return;
    put_svg_element(p->out, p->parts->printed.svg);
    g_string_append(p->out, "<footer>");
    put_legend_of(p, p->parts->printed.scene);
    g_string_append(p->out, "</footer>");
}

static void put_data(const page *p)
{
    cv_write_payload(p->out, p->report, p->parts);
}

static const struct {
    const char *name;
    void (*fill)(const page *p);
} slots[] = {
    {"title", put_title},   {"version", put_version},  {"style", put_style},
    {"script", put_script}, {"hash", put_script_hash}, {"summary", put_summary},
    {"notes", put_notes},   {"paper", put_paper},      {"svg", put_svg},
    {"legend", put_legend}, {"data", put_data},        {"printed", put_printed},
};

void cv_write_html(GString *out, const cv_report *report, const cv_page_parts *parts)
{
    g_autoptr(GString) script = join_files(".js");
    g_autoptr(GString) skeleton = join_files(".html");
    page p = {out, report, parts, script};
    /* Text and the names of slots take turns. */
    g_string_replace(skeleton, "}}", "{{", 0);
    g_auto(GStrv) pieces = g_strsplit(skeleton->str, "{{", -1);
    for (size_t i = 0; pieces[i]; i++) {
        if (i % 2 == 0)
            g_string_append(out, pieces[i]);
        for (size_t s = 0; i % 2 && s < G_N_ELEMENTS(slots); s++)
            if (strcmp(pieces[i], slots[s].name) == 0)
                slots[s].fill(&p);
    }
}
