#include "input/escapes.h"

enum { ESCAPE = '\033' };

/* Every binary format has some of the smallest bytes near its start. */
static bool is_text(cv_text head)
{
    for (int byte = 0; byte < '\a'; byte++)
        if (memchr(head.start, byte, head.length))
            return false;
    return true;
}

bool cv_is_from_terminal(cv_text head)
{
    const char *end = head.start + head.length;
    for (const char *at = head.start; (at = memchr(at, ESCAPE, (size_t)(end - at))); at++) {
        const char *start = at;
        while (start > head.start && start[-1] == ' ')
            start--;
        if (start == head.start || start[-1] == '\n' || start[-1] == '\r')
            return is_text(head);
    }
    return false;
}

/* "ESC [ 1 m" is a control, "ESC ] 0;title BEL" a string, and "ESC ( B" neither. */
static cv_escape_state advance(cv_escape_state state, char c)
{
    if (c == ESCAPE)
        return CV_IN_ESCAPE;
    if (state == CV_IN_STRING)
        return c == '\a' ? CV_IN_TEXT : state;
    if (state == CV_IN_CONTROL)
        return c >= ' ' && c < '@' ? state : CV_IN_TEXT;
    if (state == CV_IN_ESCAPE && (c == '[' || c == ']'))
        return c == '[' ? CV_IN_CONTROL : CV_IN_STRING;
    return c >= ' ' && c < '0' ? state : CV_IN_TEXT;
}

size_t cv_drop_escapes(cv_escape_state *state, char *block, size_t length)
{
    char *kept = *state == CV_IN_TEXT ? memchr(block, ESCAPE, length) : block;
    if (!kept)
        return length;
    for (const char *at = kept; at < block + length; at++) {
        /* A broken sequence takes no more than the rest of its line, and hides no damage. */
        if (*at == '\n' || *at == '\r' || *at == '\0')
            *state = CV_IN_TEXT;
        if (*state == CV_IN_TEXT && *at != ESCAPE)
            *kept++ = *at;
        else
            *state = advance(*state, *at);
    }
    return (size_t)(kept - block);
}
