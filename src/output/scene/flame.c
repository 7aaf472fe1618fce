/* A flame graph as a scene: boxes that have their places already, and no arrows. */
#include "callviz/flame.h"
#include "output/scene/builder.h"

/* In ems of the small text. */
#define ROW_HEIGHT 1.6
#define TEXT_MARGIN 0.6
#define HEADER_HEIGHT 11.0
#define WIDTH_WITHOUT_PAGE 110.0
/* A page is left this much unused, as fonts differ. */
#define PAGE_FILL 0.95
enum { FEWEST_LETTERS = 4, COMMON_START = 3, HOTTEST_LISTED = 3, LONGEST_LISTED = 36 };

typedef struct {
    cv_scene_builder *builder;
    const cv_graph *stacks;
    const cv_flame *flame;
    double width;
    cv_short_name *names;
    cv_id *name_of; /* by node of `stacks` */
    uint32_t name_count;
} flame_builder;

/* The node whose costs or changes colour a frame. */
static cv_id subject_of(const flame_builder *f, cv_id function)
{
    const cv_comparison *comparison = f->builder->comparison;
    return comparison ? comparison->joined_ids[1][function] : function;
}

static void choose_names(flame_builder *f)
{
    g_autofree cv_id *functions = g_new0(cv_id, f->flame->frame_count + 1);
    f->name_of = cv_ids_create(f->stacks->node_count);
    for (cv_id i = 0; i < f->flame->frame_count; i++) {
        cv_id function = f->flame->frames[i].function;
        if (f->name_of[function] == CV_NONE) {
            f->name_of[function] = f->name_count;
            functions[f->name_count++] = function;
        }
    }
    f->names = cv_scene_names(f->builder->appearance, f->stacks, functions, f->name_count);
}

static void paint(const flame_builder *f, cv_scene_node *drawn, bool is_plain)
{
    const cv_scene_builder *builder = f->builder;
    const cv_theme *theme = builder->theme;
    double skew = builder->appearance->skew;
    drawn->filled = true;
    drawn->dashed = is_plain;
    drawn->border = theme->border;
    drawn->border_width = 0.5;
    if (is_plain || (theme->classic && !theme->filled && !builder->comparison))
        drawn->fill = theme->background;
    else if (builder->comparison)
        drawn->fill = cv_scene_change_fill(builder, cv_scene_change(builder, drawn->function));
    else if (theme->classic)
        drawn->fill = cv_theme_ramp(theme, cv_scene_heat(builder, drawn->function), skew);
    else
        drawn->fill = cv_theme_fill(theme, cv_scene_heat(builder, drawn->function), skew);
    drawn->text = cv_theme_text_on(theme, drawn->fill, theme->text);
}

/* "▲ 56%", "new", or nothing. */
static cv_words describe_change(const cv_scene_builder *builder, cv_id function,
                                const cv_change *change)
{
    cv_words whole = cv_format_change(builder->comparison, change);
    const char *mark = strstr(whole.text, "▲") ? strstr(whole.text, "▲") : strstr(whole.text, "▼");
    cv_words words = {""};
    if (mark)
        g_snprintf(words.text, sizeof words.text, "%s%s", mark,
                   builder->comparison->functions[function].added ? " new" : "");
    return words;
}

static char *describe_figures(const flame_builder *f, const cv_flame_frame *frame, cv_id subject)
{
    if (f->builder->comparison)
        return g_strdup(
            describe_change(f->builder, subject, cv_scene_change(f->builder, subject)).text);
    return g_strdup(cv_format_share(cv_graph_share(f->stacks, frame->total)).text);
}

static char *describe_frame(const flame_builder *f, const cv_flame_frame *frame, cv_id subject)
{
    const cv_comparison *comparison = f->builder->comparison;
    double runs = comparison ? (double)comparison->runs_after : 1;
    const char *unit = f->stacks->metric->unit;
    g_autofree char *about = cv_scene_tooltip(f->builder, subject);
    GString *text = g_string_new(NULL);
    if (frame->length > 1)
        g_string_printf(text, "%u frames that only pass cost on, from ", frame->length);
    g_string_append_printf(text, "%s\nin this stack: %s (%s)", about,
                           cv_format_cost(frame->total / runs, unit).text,
                           cv_format_share(cv_graph_share(f->stacks, frame->total)).text);
    if (frame->length == 1)
        g_string_append_printf(text, ", self %s", cv_format_cost(frame->self / runs, unit).text);
    return g_string_free(text, FALSE);
}

static bool fits(const char *text, const cv_line *style, double room)
{
    return cv_text_width(cv_text_of(text), style) <= room;
}

/* Whether several names begin as this one does, as with a library's prefix. */
static bool starts_like_others(const flame_builder *f, const char *name)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < f->name_count && count < COMMON_START; i++)
        count += strncmp(f->names[i].base, name, FEWEST_LETTERS) == 0 &&
                 strcmp(f->names[i].base, name) != 0;
    return count == COMMON_START;
}

/* As much of the start or the end of `name` as fits; or NULL, if that is too little to read. */
static char *cut_to_fit(const char *name, bool keeps_end, const cv_line *style, double room)
{
    g_autofree char *text = keeps_end ? g_utf8_strreverse(name, -1) : g_strdup(name);
    room -= cv_text_width(cv_text_of("…"), style);
    char *end = text;
    while (*end && (room -= cv_text_width(cv_text_between(end, g_utf8_next_char(end)), style)) >= 0)
        end = g_utf8_next_char(end);
    *end = '\0';
    if (g_utf8_strlen(text, -1) < FEWEST_LETTERS)
        return NULL;
    return keeps_end ? g_strconcat("…", name + strlen(name) - strlen(text), NULL)
                     : g_strconcat(text, "…", NULL);
}

/* The fullest label that fits, or NULL. The name matters most, and its scope least. */
static char *choose_label(const flame_builder *f, const cv_short_name *name, const char *marks,
                          const char *figures, const cv_line *style, double room)
{
    g_autofree char *scope = cv_printable(name->scope, CV_LONGEST_NAME);
    g_autofree char *base = cv_printable(name->base, CV_LONGEST_NAME);
    const char *const choices[][2] = {{scope, figures}, {"", figures}, {"", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        g_autofree char *label =
            g_strconcat(choices[i][0], base, marks, *choices[i][1] ? " " : "", choices[i][1], NULL);
        if (fits(label, style, room))
            return g_steal_pointer(&label);
    }
    g_autofree char *part = cut_to_fit(base, starts_like_others(f, name->base), style,
                                       room - cv_text_width(cv_text_of(marks), style));
    return part ? g_strconcat(part, marks, NULL) : NULL;
}

static void add_label(const flame_builder *f, cv_scene_node *drawn, const cv_flame_frame *frame)
{
    cv_line style = {.size = f->builder->theme->small_size,
                     .color = drawn->text,
                     .italic = frame->inlined || drawn->dashed};
    double room = PAGE_FILL * drawn->place.width - TEXT_MARGIN * style.size;
    g_autofree char *marks = g_strconcat(frame->recursive && frame->length == 1 ? " ↻" : "",
                                         frame->cut ? " ↑" : "", NULL);
    g_autofree char *count = g_strdup_printf("%s frames", cv_format_exact(frame->length).text);
    char no_scope[] = "";
    cv_short_name chain = {no_scope, count};
    g_autofree char *label = frame->length > 1
                                 ? choose_label(f, &chain, marks, "", &style, room)
                                 : choose_label(f, &f->names[f->name_of[frame->function]], marks,
                                                drawn->figures, &style, room);
    if (label || (frame->cut && fits("↑", &style, room)))
        cv_lines_add(drawn->lines, style, "%s", label ? label : "↑");
}

static void add_frame(const flame_builder *f, cv_id number)
{
    const cv_flame_frame *frame = &f->flame->frames[number];
    cv_scene *scene = f->builder->scene;
    cv_id subject = subject_of(f, frame->function);
    double height = ROW_HEIGHT * f->builder->theme->small_size, scale = f->width / f->flame->width;
    bool hangs = f->builder->appearance->direction == CV_DIRECTION_DOWN;
    uint32_t row = hangs ? f->flame->row_count - 1 - frame->row : frame->row;
    cv_scene_node *drawn = &scene->nodes[number];
    *drawn = (cv_scene_node){
        .function = subject,
        .figures = describe_figures(f, frame, subject),
        .tooltip = describe_frame(f, frame, subject),
        .lines = cv_lines_create(),
        .place = {frame->start * scale, row * height, frame->total * scale, height}};
    const cv_function *function = cv_graph_function(f->stacks, frame->function);
    paint(f, drawn,
          frame->length > 1 ||
              (cv_function_is_placeholder(function) && !(function->flags & CV_FUNCTION_KERNEL)));
    add_label(f, drawn, frame);
}

/* Its self cost, or the size of a real change in that. */
static double heat_of(const cv_scene_builder *builder, cv_id function)
{
    if (cv_function_is_placeholder(cv_graph_function(builder->graph, function)))
        return 0;
    if (!builder->comparison)
        return builder->graph->nodes[function].self;
    const cv_change *change = &builder->comparison->functions[function].self;
    return change->verdict == CV_UNCHANGED ? 0 : fabs(change->after - change->before);
}

/* A hot function may be spread over frames too narrow for its name, and one that shrank may have no
 * frame left, so the legend names them. */
static void name_hottest(const cv_scene_builder *builder, GPtrArray *notes)
{
    const cv_graph *graph = builder->graph;
    g_autofree bool *is_listed = g_new0(bool, graph->node_count);
    for (unsigned rank = 1; rank <= HOTTEST_LISTED; rank++) {
        cv_id best = CV_NONE;
        double most = 0;
        for (uint32_t i = 0; i < graph->function_count; i++)
            if (!is_listed[graph->order[i]] && heat_of(builder, graph->order[i]) > most)
                most = heat_of(builder, best = graph->order[i]);
        if (best == CV_NONE)
            return;
        is_listed[best] = true;
        cv_short_name *name = cv_short_names_create(graph->functions, &best, 1);
        g_autofree char *base = cv_printable(name->base, LONGEST_LISTED);
        cv_short_names_destroy(name, 1);
        g_autofree char *line = rank == 1 ? cv_scene_hottest_line(builder, best) : NULL;
        const char *heading =
            builder->comparison ? "\nLargest self changes: " : "\nHottest by self: ";
        cv_notes_add(
            notes, "%s#%u %s %s%s%s.", rank == 1 ? heading : "", rank, base,
            builder->comparison
                ? describe_change(builder, best, &builder->comparison->functions[best].self).text
                : cv_format_share(cv_graph_share(graph, most)).text,
            line ? ", " : "", line ? line : "");
    }
}

static GPtrArray *explain(const flame_builder *f)
{
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    cv_notes_add(notes, "Width = %stotal %s.", f->builder->comparison ? "new " : "",
                 cv_cost_noun(f->stacks->metric));
    bool has_inlined = false, has_recursion = false;
    uint32_t cut = 0;
    for (cv_id i = 0; i < f->flame->frame_count; i++) {
        const cv_flame_frame *frame = &f->flame->frames[i];
        bool is_named = frame->length == 1 && f->builder->scene->nodes[i].lines->len;
        has_inlined |= frame->inlined && is_named;
        has_recursion |= frame->recursive && is_named;
        cut = MAX(cut, frame->cut);
    }
    if (cut)
        cv_notes_add(notes, "↑ = up to %s deeper.", cv_format_exact(cut).text);
    if (has_inlined)
        cv_notes_add(notes, "Italic = inlined.");
    if (has_recursion)
        cv_notes_add(notes, "↻ = recursion merged.");
    double omitted = cv_graph_share(f->stacks, f->flame->largest_omitted);
    if (omitted > 0)
        cv_notes_add(notes, "Frames ≤%.1f%% omitted.", ceil(1000 * omitted) / 10);
    name_hottest(f->builder, notes);
    return notes;
}

cv_scene *cv_scene_create_flame(const cv_report *report, const cv_graph *stacks,
                                const cv_comparison *comparison, const cv_pruning *pruning,
                                const cv_appearance *appearance)
{
    cv_scene_builder builder =
        cv_scene_start(report, comparison ? comparison->graph : stacks, comparison, appearance);
    g_autoptr(cv_source_costs) lines = comparison ? NULL : cv_graph_lines(report->graph);
    builder.lines = lines;
    cv_scene *scene = builder.scene;
    double em = scene->smallest_text = appearance->theme->small_size;
    cv_size room = {WIDTH_WITHOUT_PAGE * em, CV_MAX_PICTURE_NODES * ROW_HEIGHT * em};
    if (scene->page_width > 0) {
        room = cv_scene_room(scene);
        room =
            (cv_size){PAGE_FILL * room.width,
                      PAGE_FILL * room.height - (appearance->no_header ? 0 : HEADER_HEIGHT * em)};
    }
    uint32_t most_frames = pruning->max_nodes ? pruning->max_nodes : UINT32_MAX;
    cv_flame_limits limits = {MAX(pruning->node_share, 1 / room.width),
                              MIN(most_frames, CV_MAX_PICTURE_NODES),
                              (uint32_t)MAX(room.height / (ROW_HEIGHT * em), 1)};
    g_autoptr(cv_flame) flame = cv_flame_create(stacks, &limits);
    flame_builder f = {&builder, stacks, flame, .width = room.width};
    choose_names(&f);
    scene->is_placed = true;
    scene->node_count = flame->frame_count;
    scene->nodes = g_new0(cv_scene_node, flame->frame_count + 1);
    for (cv_id i = 0; i < flame->frame_count; i++)
        add_frame(&f, i);
    g_autoptr(GPtrArray) notes = explain(&f);
    if (!appearance->no_header)
        cv_scene_add_header(&builder, room.width, notes);
    cv_short_names_destroy(f.names, f.name_count);
    g_free(f.name_of);
    return scene;
}
