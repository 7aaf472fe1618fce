#include "cli/targets.h"
#include "callviz/destination.h"

#include <sys/stat.h>
#include <unistd.h>

/* Graphviz's types are listed here because asking for them costs more than writing DOT does. */
static const char *const image_types[] = {"png",  "svg",  "svgz", "pdf", "ps",   "ps2",  "eps",
                                          "jpg",  "jpeg", "jpe",  "gif", "webp", "bmp",  "tif",
                                          "tiff", "ico",  "wbmp", "gd",  "gd2",  "vmlz", NULL};
static const char *const web_types[] = {"png", "svg", "jpg", "jpeg", "gif", "webp", NULL};
static const char *const layout_types[] = {
    "xdot", "canon", "plain", "dot_json", "xdot_json", "json0", "fig",   "pic", "pov",
    "vml",  "vrml",  "mp",    "cmap",     "cmapx",     "imap",  "ismap", "tk",  NULL};

/* Where the extension of the last part of `path` begins, or its end. */
static const char *find_extension(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return dot && dot > name ? dot : name + strlen(name);
}

/* Any other extension gets DOT, as it does from gprof2dot. */
static char *type_from_path(const char *path)
{
    const char *extension = find_extension(path);
    if (extension - path >= 3 && g_ascii_strcasecmp(extension - 3, ".pb.gz") == 0)
        return g_strdup("pprof");
    char *type = g_ascii_strdown(*extension ? extension + 1 : "", -1);
    if (cv_writer_for(type) != &cv_graphviz_writer || g_strv_contains(image_types, type) ||
        g_strv_contains(layout_types, type))
        return type;
    g_free(type);
    return g_strdup("dot");
}

static bool is_among(const char *path, char **files)
{
    struct stat ours, theirs;
    for (; files && *files && stat(path, &ours) == 0; files++)
        if (stat(*files, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
            ours.st_ino == theirs.st_ino)
            return true;
    return false;
}

static char *name_after_input(const cv_options *options, const char *extension)
{
    const char *input = options->inputs ? options->inputs[0] : NULL;
    if (!input || strcmp(input, "-") == 0 || !g_file_test(input, G_FILE_TEST_IS_REGULAR) ||
        g_str_has_prefix(input, "/dev/"))
        input = "callviz";
    GString *path = g_string_new_len(input, find_extension(input) - input);
    do
        g_string_append_printf(path, ".%s", extension);
    while (is_among(path->str, options->inputs) ||
           is_among(path->str, options->comparison.baseline));
    return g_string_free(path, FALSE);
}

static cv_target target_for(const cv_options *options, const char *path)
{
    const char *type = options->output.type;
    cv_target target = {.type = type   ? g_ascii_strdown(type, -1)
                                : path ? type_from_path(path)
                                       : g_strdup(options->run ? "svg" : "dot")};
    target.writer = cv_writer_for(target.type);
    bool is_classic = target.writer->is_picture && options->settings.appearance.theme->classic;
    target.audience = is_classic ? CV_FOR_PROGRAMS : target.writer->audience;
    g_autofree char *extension = g_strndup(target.type, strcspn(target.type, ":"));
    bool needs_file = target.writer == cv_writer_for("html") ||
                      target.writer == cv_writer_for("pprof") ||
                      g_strv_contains(image_types, extension);
    if (path && strcmp(path, "-") != 0) {
        target.path = g_strdup(path);
    } else if (needs_file && (isatty(STDOUT_FILENO) || (options->run && !path))) {
        target.path = name_after_input(options, extension);
        target.announced = true;
    }
    return target;
}

/* A saved profile holds all that its inputs did, so a running sum may replace itself. */
static bool spares_inputs(const cv_target *target, const cv_options *options, GError **error)
{
    bool is_input = g_file_test(target->path, G_FILE_TEST_IS_REGULAR) &&
                    (is_among(target->path, options->inputs) ||
                     is_among(target->path, options->comparison.baseline) ||
                     is_among(target->path, options->comparison.baseline_executables));
    if (!is_input || target->writer->holds_profile)
        return true;
    g_set_error(error, CV_ERROR, CV_ERROR_USAGE,
                "%s: this is an input, and would be lost; give -o another name", target->path);
    return false;
}

/* The option that has no meaning for a flame graph, or NULL. */
static const char *unfit_for_flame(const cv_output_settings *settings)
{
    const cv_appearance *appearance = &settings->appearance;
    if (appearance->direction == CV_DIRECTION_ACROSS)
        return "--direction LR";
    if (appearance->labels || appearance->show_samples)
        return appearance->labels ? "--node-label" : "--show-samples";
    if (appearance->wrap || appearance->time_format)
        return appearance->wrap ? "--wrap" : "--time-format";
    return settings->pruning.edge_percent > 0 ? "-e" : NULL;
}

static bool check_flame(const GArray *targets, const cv_options *options, GError **error)
{
    bool has_picture = false;
    for (unsigned i = 0; i < targets->len; i++)
        has_picture |= g_array_index(targets, cv_target, i).writer->is_picture;
    const char *unfit = unfit_for_flame(&options->settings);
    if (!has_picture)
        g_set_error(error, CV_ERROR, CV_ERROR_USAGE,
                    "--view flame is for pictures; add one, as with -o flame.svg");
    else if (unfit)
        g_set_error(error, CV_ERROR, CV_ERROR_USAGE,
                    "%s does not apply to --view flame; leave it out", unfit);
    return has_picture && !unfit;
}

static void clear_target(void *data)
{
    cv_target *target = data;
    g_free(target->type);
    g_free(target->path);
}

static const char *find_idle_option(const cv_options *options, const GArray *targets)
{
    bool takes_source = false, is_source = false, has_people = false;
    for (unsigned i = 0; i < targets->len; i++) {
        const cv_target *target = &g_array_index(targets, cv_target, i);
        takes_source |= target->writer->takes_source;
        is_source |= target->writer->is_source;
        has_people |= target->audience == CV_FOR_PEOPLE;
    }
    bool shows_source = is_source || options->settings.shows_source;
    if (options->settings.shows_source && !takes_source && !is_source)
        return "--source is for HTML and Markdown; for the terminal, use -Tsource";
    if (options->source_paths && !shows_source)
        return "--source-path is for -Tsource, or for HTML and Markdown with --source";
    if (is_source && options->lines)
        return "-Tsource shows each function's lines already; leave --lines out";
    if (shows_source && options->filters.grouping)
        return "groups have no source lines; leave --group-by out to see the source";
    if (options->filters.functions && !has_people && options->folding != CV_YES &&
        !options->filters.fold)
        return "--function is for -Tsource and -Tcallers; to filter, use --focus or -z";
    return NULL;
}

GArray *cv_targets_plan(const cv_options *options, GError **error)
{
    g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(cv_target));
    g_array_set_clear_func(targets, clear_target);
    size_t count = cv_list_length(options->output.paths);
    for (size_t i = 0; !options->list_functions && i < MAX(count, 1); i++) {
        cv_target target = target_for(options, count ? options->output.paths[i] : NULL);
        g_array_append_val(targets, target);
        if (target.path &&
            !(spares_inputs(&target, options, error) && cv_destination_check(target.path, error)))
            return NULL;
        if (target.writer->cannot_compare && options->comparison.enabled) {
            g_set_error(error, CV_ERROR, CV_ERROR_USAGE,
                        "-T%s holds one profile, not a comparison; write each side on its own",
                        target.type);
            return NULL;
        }
    }
    if (options->settings.appearance.flame && !check_flame(targets, options, error))
        return NULL;
    const char *idle = find_idle_option(options, targets);
    if (idle)
        g_set_error_literal(error, CV_ERROR, CV_ERROR_USAGE, idle);
    return idle ? NULL : g_steal_pointer(&targets);
}

static void clear_link(void *link)
{
    g_free(((cv_link *)link)->path);
}

GArray *cv_targets_link_pictures(const GArray *targets, const cv_target *from)
{
    GArray *links = g_array_new(FALSE, FALSE, sizeof(cv_link));
    g_array_set_clear_func(links, clear_link);
    for (unsigned i = 0; i < targets->len; i++) {
        const cv_target *target = &g_array_index(targets, cv_target, i);
        if (!g_strv_contains(image_types, target->type))
            continue;
        cv_link link = {cv_destination_relative(target->path, from->path),
                        g_strv_contains(web_types, target->type)};
        if (link.path)
            g_array_append_val(links, link);
    }
    return links;
}

bool cv_targets_need_graphviz(const GArray *targets, const cv_options *options)
{
    for (unsigned i = 0; i < targets->len; i++) {
        const cv_writer *writer = g_array_index(targets, cv_target, i).writer;
        if (writer->needs_graphviz ||
            (writer->is_picture && options->settings.appearance.page_width > 0))
            return true;
    }
    return false;
}
