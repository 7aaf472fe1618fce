/* Which way the picture runs. DOT is written without a layout, so this rests on estimates. */
#include "output/scene/stage.h"

/* Without --fit, a picture is meant for a screen or the top of a page. */
#define USUAL_ASPECT 1.25

typedef struct {
    double width, height;
} size;

static size size_of(const cv_box *box)
{
    size result = {0, 0};
    for (unsigned i = 0; i < box->lines->len; i++) {
        const cv_line *line = &g_array_index(box->lines, cv_line, i);
        result.width = MAX(result.width, cv_text_width(cv_text_of(line->text), line));
        result.height += 1.2 * line->size;
    }
    return (size){result.width + 14, result.height + 8};
}

/* Each box's distance from its root along primary arrows. */
static uint32_t *measure_depths(const cv_scene *scene)
{
    uint32_t count = scene->box_count, *depths = g_new0(uint32_t, count + 1);
    g_autofree cv_id *parents = g_new(cv_id, count + 1), *path = g_new(cv_id, count + 1);
    memset(parents, 0xFF, count * sizeof *parents);
    for (cv_id a = 0; a < scene->arrow_count; a++)
        if (scene->arrows[a].primary)
            parents[scene->arrows[a].to] = scene->arrows[a].from;
    for (cv_id b = 0; b < count; b++) {
        uint32_t length = 0;
        for (cv_id at = b; parents[at] != CV_NONE && !depths[at]; at = parents[at])
            path[length++] = at;
        while (length--)
            depths[path[length]] = depths[parents[path[length]]] + 1;
    }
    return depths;
}

static size estimate(const cv_scene *scene, const uint32_t *depths, bool across)
{
    g_autofree size *ranks = g_new0(size, scene->box_count + 1); /* along the flow, and across it */
    for (cv_id b = 0; b < scene->box_count; b++) {
        size box = size_of(&scene->boxes[b]), *rank = &ranks[depths[b]];
        rank->width = MAX(rank->width, across ? box.width + 55 : box.height + 40);
        rank->height += across ? box.height + 12 : box.width + 15;
    }
    double along = 0, widest = 0;
    for (cv_id depth = 0; depth < scene->box_count; depth++) {
        along += ranks[depth].width;
        widest = MAX(widest, ranks[depth].height);
    }
    /* Ranks are never packed tight. */
    return across ? (size){along, 1.25 * widest} : (size){1.25 * widest, along};
}

double cv_stage_shape(cv_stage *stage)
{
    cv_scene *scene = stage->scene;
    g_autofree uint32_t *depths = measure_depths(scene);
    size down = estimate(scene, depths, false), across = estimate(scene, depths, true);
    scene->direction = stage->appearance->direction;
    if (scene->direction == CV_DIRECTION_AUTO) {
        bool is_better_across = MAX(across.width / USUAL_ASPECT, across.height) <=
                                1.1 * MAX(down.width / USUAL_ASPECT, down.height);
        scene->direction =
            is_better_across && !stage->theme->classic ? CV_DIRECTION_ACROSS : CV_DIRECTION_DOWN;
    }
    return scene->direction == CV_DIRECTION_ACROSS ? across.width : down.width;
}
