#include "callviz/destination.h"
#include "cli/load.h"
#include "cli/options.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    cv_options options;
    cv_loader loader;
    cv_loader_init(&loader);
    g_autoptr(GError) error = NULL;
    int status = 0;
    if (cv_options_parse(&options, argc, argv, &error)) {
        const char *standard[] = {"-"};
        size_t count = cv_list_length(options.inputs);
        loader.reader = options.reader;
        loader.lines = options.lines;
        g_autoptr(cv_profile) profile =
            options.run ? cv_load_from_run(&loader, &options.request, &status, &error)
            : count     ? cv_load_sum(&loader, (const char *const *)options.inputs, count, &error)
                        : cv_load_sum(&loader, standard, 1, &error);
        g_autoptr(cv_graph) graph =
            profile ? cv_graph_create(profile, &options.selection, &error) : NULL;
        if (graph) {
            for (unsigned i = 0; i < graph->warnings->len && !options.quiet; i++)
                fprintf(stderr, "callviz: warning: %s\n",
                        g_array_index(graph->warnings, cv_warning, i).message);
            g_autoptr(GString) out = g_string_new(NULL);
            cv_write_json(out, &(cv_report){graph, NULL, graph, "", false});
            if (options.output.paths)
                cv_destination_write(options.output.paths[0], cv_text_of(out->str), &error);
            else
                fputs(out->str, stdout);
        }
    }
    if (error)
        fprintf(stderr, "callviz: %s\n", error->message);
    cv_options_finish(&options);
    cv_loader_finish(&loader);
    return error && !status ? 1 + (error->code == CV_ERROR_USAGE) : status;
}
