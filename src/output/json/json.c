/* The saved profile. */
#include "callviz/output.h"

#include <inttypes.h>
#include <math.h>

static void put_string(GString *out, const char *key, const char *text)
{
    g_string_append(out, key);
    if (!text) {
        g_string_append(out, "null");
        return;
    }
    g_string_append_c(out, '"');
    for (const char *at = text; *at; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(out, '\\');
        if ((unsigned char)*at < 0x20)
            g_string_append_printf(out, "\\u%04x", (unsigned)*at);
        else
            g_string_append_c(out, *at);
    }
    g_string_append_c(out, '"');
}

static void put_number(GString *out, const char *key, double value)
{
    if (isnan(value))
        g_string_append_printf(out, "%snull", key);
    else
        g_string_append_printf(out, "%s%.15g", key, value);
}

static void put_count(GString *out, const char *key, uint64_t count)
{
    if (count == CV_UNKNOWN)
        g_string_append_printf(out, "%snull", key);
    else
        g_string_append_printf(out, "%s%" PRIu64, key, count);
}

static void put_id(GString *out, const char *key, cv_id id)
{
    put_count(out, key, id == CV_NONE ? CV_UNKNOWN : id);
}

void cv_write_json(GString *out, const cv_report *report)
{
    const cv_graph *graph = report->graph;
    const cv_metric *metric = graph->metric;
    put_string(out, "{\"callviz\": 1, \"format\": ", graph->profile->format);
    put_string(out, ", \"metric\": ", metric->name);
    put_string(out, ", \"unit\": ", metric->unit);
    put_number(out, ", \"total\": ", graph->total);
    put_number(out, ", \"omitted\": ", graph->omitted);
    put_number(out, ", \"overhead\": ", metric->overhead);
    put_number(out, ", \"samples\": ", graph->samples);
    put_number(out, ", \"period\": ", metric->period > 0 ? metric->period : NAN);
    put_string(out, ", \"totals\": ", graph->estimated ? "estimated" : "measured");
    g_string_append(out, ",\n\"functions\": [");
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        const cv_function *function = cv_profile_locate(graph->profile, f);
        const cv_vertex *vertex = &graph->vertices[f];
        put_id(out, i ? ",\n{\"id\": " : "\n{\"id\": ", f);
        put_string(out, ", \"name\": ", function->name);
        put_string(out, ", \"file\": ", function->file);
        put_id(out, ", \"line\": ", function->line ? function->line : CV_NONE);
        put_string(out, ", \"module\": ", function->module);
        put_id(out, ", \"ordinal\": ", function->ordinal);
        put_number(out, ", \"self\": ", vertex->self);
        put_number(out, ", \"total\": ", vertex->total);
        g_string_append_printf(out, ", \"estimated\": %s", vertex->estimated ? "true" : "false");
        put_number(out, ", \"samples\": ", metric->sampled ? vertex->samples : NAN);
        put_count(out, ", \"calls\": ", vertex->calls);
        put_id(out, ", \"cycle\": ", vertex->cycle);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "],\n\"calls\": [");
    for (cv_id a = 0; a < graph->arc_count; a++) {
        put_id(out, a ? ",\n{\"caller\": " : "\n{\"caller\": ", graph->arcs[a].caller);
        put_id(out, ", \"callee\": ", graph->arcs[a].callee);
        put_count(out, ", \"count\": ", graph->arcs[a].count);
        put_number(out, ", \"total\": ", graph->arcs[a].total);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "],\n\"cycles\": [");
    for (cv_id c = 0; c < graph->cycle_count; c++) {
        put_id(out, c ? ", {\"id\": " : "{\"id\": ", c);
        put_number(out, ", \"total\": ", graph->cycles[c].total);
        g_string_append_c(out, '}');
    }
    g_string_append(out, graph->tree ? "],\n\"tree\": [" : "],\n\"tree\": null");
    for (cv_id b = 0; b < graph->branch_count; b++) {
        put_id(out, b ? ",\n{\"parent\": " : "\n{\"parent\": ", graph->tree[b].parent);
        put_id(out, ", \"function\": ", graph->tree[b].function);
        put_number(out, ", \"self\": ", graph->tree[b].self);
        put_number(out, ", \"samples\": ", metric->sampled ? graph->tree[b].samples : NAN);
        put_count(out, ", \"calls\": ", graph->tree[b].calls);
        g_string_append_c(out, '}');
    }
    g_string_append(out, graph->tree ? "],\n\"warnings\": [" : ",\n\"warnings\": [");
    for (unsigned i = 0; i < graph->warnings->len; i++) {
        const cv_warning *warning = &g_array_index(graph->warnings, cv_warning, i);
        put_string(out, i ? ",\n{\"code\": " : "\n{\"code\": ", warning->code);
        put_string(out, ", \"message\": ", warning->message);
        g_string_append_c(out, '}');
    }
    const cv_run_figures *run = &graph->profile->run;
    if (!run->known) {
        g_string_append(out, "],\n\"run\": null}\n");
        return;
    }
    put_number(out, "],\n\"run\": {\"status\": ", run->status);
    put_number(out, ", \"wall_seconds\": ", run->wall_seconds);
    put_number(out, ", \"user_seconds\": ", run->user_seconds);
    put_number(out, ", \"system_seconds\": ", run->system_seconds);
    put_count(out, ", \"peak_rss_bytes\": ", run->peak_rss_bytes);
    g_string_append(out, "}}\n");
}
