/* Telling namesakes apart by their template arguments and parameters. */
#include "namesakes.h"
#include "summary.h"

static cv_text arguments_of(const entry *member, size_t level)
{
    return part_at_level(member, level)->arguments;
}

static cv_text parameters_of(const entry *member, size_t level)
{
    return part_at_level(member, level)->parameters;
}

static cv_text qualifiers_of(const entry *member, size_t level)
{
    return part_at_level(member, level)->qualifiers;
}

/* The offset of the first byte in which the members' lists differ. */
static size_t first_difference(group namesakes, part_field *field, size_t level)
{
    cv_text first = field(namesakes.members[0], level);
    size_t common = first.length;
    for (size_t i = 1; i < namesakes.count; i++) {
        cv_text other = field(namesakes.members[i], level);
        size_t at = 0;
        while (at < MIN(common, other.length) && first.start[at] == other.start[at])
            at++;
        common = at;
    }
    return common;
}

/* Whether an argument ends at `offset` in every member's list, so that some lists are longer. */
static bool all_end_an_argument(group namesakes, part_field *field, size_t level, size_t offset)
{
    for (size_t i = 0; i < namesakes.count; i++) {
        cv_text list = field(namesakes.members[i], level);
        if (offset == list.length)
            continue;
        cv_text rest = {list.start + offset, list.length - offset};
        if (!strchr(",>)", *rest.start) && !cv_name_starts(rest, " >"))
            return false;
    }
    return true;
}

/* Gives each member a hint in the style of `model`, if those tell any of them apart. */
static bool try_hints(group namesakes, part_field *field, hint model, cv_summary way)
{
    size_t difference = first_difference(namesakes, field, model.level);
    bool between = all_end_an_argument(namesakes, field, model.level, difference);
    g_auto(GStrv) texts = g_new0(char *, namesakes.count + 1);
    bool useful = false;
    for (size_t i = 0; i < namesakes.count; i++) {
        cv_text list = field(namesakes.members[i], model.level);
        bool goes_on = between && difference < list.length && list.start[difference] == ',';
        texts[i] = cv_name_summarize(list, difference + goes_on, way, field == parameters_of);
        if (!texts[i])
            return false;
        useful = useful || strcmp(texts[i], texts[0]) != 0;
    }
    for (size_t i = 0; useful && i < namesakes.count; i++) {
        entry *member = namesakes.members[i];
        member->depth = MAX(member->depth, model.level);
        if (!*texts[i] && field != parameters_of)
            continue;
        model.text = g_strdup(texts[i]);
        member->hints[member->hint_count++] = model;
    }
    return useful;
}

static bool add_hints(group namesakes, part_field *field, hint model, cv_summary first_way)
{
    if (!differ(namesakes, field, model.level))
        return false;
    for (cv_summary way = first_way; way < CV_SUMMARY_COUNT; way++)
        if (try_hints(namesakes, field, model, way))
            return true;
    return false;
}

void cv_namesakes_add_arguments(group namesakes)
{
    for (size_t level = shared_levels(namesakes); level-- > 0;)
        if (add_hints(namesakes, arguments_of, (hint){level, "<", ">", NULL}, CV_ONE_ARGUMENT) ||
            add_hints(namesakes, parameters_of, (hint){level, "(", ")", NULL}, CV_WHOLE_LIST) ||
            add_hints(namesakes, qualifiers_of, (hint){level, "", "", NULL}, CV_WHOLE_LIST))
            return;
}
