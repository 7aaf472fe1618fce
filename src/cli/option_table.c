#include "cli/option_table.h"
#include "cli/options.h"

#define IN(member) offsetof(cv_options, member)

/* clang-format off */
const cv_option cv_option_table[] = {
    {.help = "Input"},
    {'f', "format", "FORMAT", cv_parse_format, IN(reader), "the inputs' format (default: by content)"},
    {0, "metric", "NAME", cv_parse_text, IN(selection.metric), "the event or sample type to show"},
    {0, "thread", "RE", cv_parse_text, IN(selection.thread), "only threads whose name or id matches"},
    {0, "lines", NULL, cv_parse_flag, IN(lines), "one node for each source line"},
    {0, "inline", NULL, cv_parse_yes, IN(inlining), "inlined functions are functions of their own"},
    {0, "no-inline", NULL, cv_parse_no, IN(inlining), "they are part of their hosts"},
    {0, "symbol-path", "DIR", cv_parse_list, IN(symbol_paths),
     "look here for executables and debug files"},
    {0, "total", "METHOD", cv_parse_total, IN(selection.call_ratios),
     "callratios (estimate totals) or callstacks"},

    {.help = "Output"},
    {'o', "output", "FILE", cv_parse_list, IN(output.paths),
     "write FILE, typed by its extension; repeatable"},
    {'T', "type", "TYPE", cv_parse_text, IN(output.type), "the output type (default: dot)"},
    {0, "list-functions", "GLOB", cv_parse_text, IN(list_functions),
     "list names (+: all; a leading %: with details)"},
    {'q', "quiet", NULL, cv_parse_flag, IN(quiet), "no warnings and no progress"},

    {.help = "What is shown"},
    {'n', "node-thres", "PCT", cv_parse_percent, IN(settings.pruning.node_percent),
     "drop functions under this total (0.5)"},
    {'e', "edge-thres", "PCT", cv_parse_percent, IN(settings.pruning.edge_percent),
     "drop calls under this total (0.1)"},
    {0, "max-nodes", "N", cv_parse_count, IN(settings.pruning.max_nodes),
     "node budget (40, lifted by -n or -e); 0 for none"},
    {0, "view", "VIEW", cv_parse_view, IN(settings.appearance.flame), "what pictures show: graph or flame"},
    {0, "fit", "PAGE", cv_parse_page, IN(settings.appearance),
     "fill a4, letter, slide or WxHmm at 7 pt; or none"},
    {'z', "root", "GLOB", cv_parse_globs, IN(filters.roots), "only these and what they call"},
    {'l', "leaf", "GLOB", cv_parse_globs, IN(filters.leaves), "only these and their callers"},
    {0, "depth", "N", cv_parse_depth, IN(filters.depth), "at most N calls from a root or leaf"},
    {'p', "path", "PATH", cv_parse_list, IN(filters.paths), "only this folder's or module's functions"},
    {0, "focus", "RE", cv_parse_list, IN(filters.focus), "only cost that passes through these"},
    {0, "ignore", "RE", cv_parse_list, IN(filters.ignore), "leave out cost that passes through these"},
    {0, "relative", NULL, cv_parse_flag, IN(filters.relative), "make what those two leave 100%"},
    {0, "hide", "RE", cv_parse_list, IN(filters.hide), "give these functions' cost to their callers"},
    {0, "hide-module", "RE", cv_parse_list, IN(filters.hide_module), "the same, by module"},
    {0, "fold", "RE", cv_parse_list, IN(filters.fold), "make each call into this library one node"},
    {0, "fold-system", NULL, cv_parse_yes, IN(folding), "do that for the system's libraries"},
    {0, "no-fold", NULL, cv_parse_no, IN(folding), "show what is inside those"},
    {0, "group-by", "WHAT", cv_parse_grouping, IN(filters.grouping),
     "one node for each module, file or scope"},

    {.help = "Source and callers"},
    {0, "function", "GLOB", cv_parse_list, IN(filters.functions),
     "whom -Tsource and -Tcallers describe"},
    {0, "source", NULL, cv_parse_flag, IN(settings.shows_source),
     "put annotated source into HTML and Markdown"},
    {0, "source-path", "DIR", cv_parse_list, IN(source_paths),
     "look here for source files; or OLD=NEW"},

    {.help = "Appearance"},
    {'c', "colormap", "THEME", cv_parse_text, IN(output.theme),
     "report, dark, color, pink, gray, bw, print, FILE"},
    {0, "theme", "THEME", cv_parse_text, IN(output.theme), "the same as --colormap"},
    {0, "print-theme", "THEME", cv_parse_text, IN(print_theme), "print a built-in theme, to copy and edit"},
    {0, "color-by", "WHAT", cv_parse_color_by, IN(settings.appearance.color_by), "self, total or calls"},
    {0, "color-nodes-by-selftime", NULL, cv_parse_color_by_self, IN(settings.appearance.color_by),
     "the same as --color-by self"},
    {0, "colour-nodes-by-selftime", NULL, cv_parse_color_by_self, IN(settings.appearance.color_by),
     "the same as --color-by self"},
    {0, "skew", "X", cv_parse_positive, IN(settings.appearance.skew), "under 1, more colour for small shares"},
    {0, "direction", "DIR", cv_parse_direction, IN(settings.appearance.direction), "TB (down) or LR (across)"},
    {0, "title", "TEXT", cv_parse_text, IN(output.title), "the title (default: the program's name)"},
    {0, "no-header", NULL, cv_parse_flag, IN(settings.appearance.no_header), "no title, summary or key"},
    {0, "full-names", NULL, cv_parse_flag, IN(settings.appearance.full_names), "do not shorten names"},
    {'s', "strip", NULL, cv_parse_flag, IN(settings.appearance.strip), "drop parameters and template arguments"},
    {'w', "wrap", NULL, cv_parse_flag, IN(settings.appearance.wrap), "wrap long names"},
    {0, "node-label", "MEASURE", cv_parse_node_label, IN(settings.appearance),
     "{self,total}-time[-percentage]; repeatable"},
    {0, "show-samples", NULL, cv_parse_flag, IN(settings.appearance.show_samples), "show sample counts"},
    {0, "time-format", "FMT", cv_parse_time_format, IN(settings.appearance.time_format),
     "a printf conversion for costs, such as %.3f"},
    {0, "dpi", "N", cv_parse_dpi, IN(settings.dpi), "pixels to the inch in PNG"},
    {0, "layout-timeout", "SEC", cv_parse_positive, IN(output.layout_timeout),
     "give up on a layout after this long (60)"},

    {.help = "Before and after"},
    {0, "compare", NULL, cv_parse_flag, IN(comparison.enabled), "compare two profiles, the old one first"},
    {0, "baseline", "FILE", cv_parse_list, IN(comparison.baseline),
     "compare the inputs against FILE; repeatable"},
    {0, "baseline-exe", "FILE", cv_parse_list, IN(comparison.baseline_executables),
     "the executable for the baseline's gmon.out"},
    {0, "repeats", NULL, cv_parse_flag, IN(comparison.repeats), "each side's files are repeated runs"},
    {0, "compare-shares", NULL, cv_parse_flag, IN(comparison.how.shares), "compare shares, not costs"},
    {0, "compare-tolerance", "PCT", cv_parse_percent, IN(comparison.tolerance_percent),
     "ignore changes under PCT of the old whole"},
    {0, "compare-only-slower", NULL, cv_parse_flag, IN(comparison.how.only_slower),
     "mark only what got slower"},
    {0, "compare-only-faster", NULL, cv_parse_flag, IN(comparison.how.only_faster),
     "mark only what got faster"},
    {0, "compare-color-by-difference", NULL, cv_parse_flag, IN(settings.appearance.color_by_difference),
     "colour by change in the classic themes too"},
    {0, "fail-above", "[RE=]PCT", cv_parse_list, IN(comparison.fail_above),
     "status 3 if the whole, or RE, grew by over PCT"},
    {0, "fail-floor", "PCT", cv_parse_percent, IN(comparison.fail_floor_percent),
     "and by over PCT of the old whole (1)"},

    {.help = "callviz run"},
    {0, "with", "COLLECTOR", cv_parse_collector, IN(request.collector),
     "sample, gmon, trace, perf or callgrind"},
    {0, "duration", "SEC", cv_parse_positive, IN(request.duration), "stop the program after this long"},
    {0, "runs", "N", cv_parse_runs, IN(request.runs), "run it N times, for the mean and the spread"},

    {.help = "About"},
    {'h', "help", NULL, cv_parse_flag, IN(help), "this text"},
    {0, "version", NULL, cv_parse_flag, IN(version), "the version"},
};
/* clang-format on */

const size_t cv_option_count = G_N_ELEMENTS(cv_option_table);

const char *const cv_later_options[] = {
    "runs",    "view",     "inline",   "no-inline", "symbol-path", "fold", "fold-system",
    "no-fold", "group-by", "function", "source",    "source-path", NULL};

static const char introduction[] =
    "Usage: callviz [OPTION...] [EXECUTABLE] [PROFILE...]\n"
    "       callviz run [OPTION...] -- PROGRAM [ARG...]\n"
    "Turn a profile into a call graph that fits in a report.\n"
    "\n"
    "The options that most people need:\n"
    "  -o FILE       write a picture or a report: .svg .png .pdf .html .md .json\n"
    "  -Ttop         list the hot functions in the terminal\n"
    "  -Tsource      show their hot lines; -Tcallers shows who calls them\n"
    "  --focus RE    only the cost that passes through matching functions\n"
    "  --compare     show what changed between two profiles\n"
    "\n"
    "Examples:\n"
    "  callviz run -o hot.svg -- ./prog ARG    run, collect and draw\n"
    "  callviz ./prog -o hot.svg               read gmon.out, without gprof\n"
    "  gprof ./prog | callviz > prog.dot       gprof's report to DOT\n"
    "  callviz run -Tsource -- ./prog ARG      find the slow line\n"
    "  callviz ./prog gmon.out.* -Ttop         add up runs, and list hot functions\n"
    "  callviz --compare old.json new.json --fail-above 5 -o change.md\n"
    "\n"
    "Formats:";

void cv_write_usage(GString *out)
{
    g_string_append(out, introduction);
    cv_readers_list(out);
    g_string_append(
        out, ";\n  any may be gzipped\n"
             "Types: dot png svg pdf html md csv json folded pprof top tree source callers,\n"
             "  and Graphviz's others\n");
}

void cv_write_help(GString *out)
{
    cv_write_usage(out);
    for (size_t i = 0; i < cv_option_count; i++) {
        const cv_option *option = &cv_option_table[i];
        if (!option->name) {
            g_string_append_printf(out, "\n%s:\n", option->help);
            continue;
        }
        char letter[] = {'-', option->letter, ',', '\0'};
        g_autofree char *usage =
            g_strdup_printf("%3s --%s %s", option->letter ? letter : "", option->name,
                            option->argument ? option->argument : "");
        g_string_append_printf(out, "  %-29s %s\n", g_strchomp(usage), option->help);
    }
    g_string_append(out, "\nExit status: 0 success, 1 an input or output failed, 2 wrong usage,\n"
                         "3 a regression. For more, see man callviz.\n");
}
