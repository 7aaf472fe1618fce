#include "readers/chrome/event.h"
#include "readers/json/probe.h"
#include "readers/json/shapes.h"

#include <math.h>

typedef struct {
    GArray *events; /* first, as the list may be the whole document */
    cv_reading *reading;
    cv_chrome_take *take;
    void *data;
} document;

/* Microseconds since 1970 with three decimals are more than a double holds. */
static void store_time(G_GNUC_UNUSED cv_profile *profile, cv_text text, void *place)
{
    int64_t sign = cv_scan_literal(&text, "-") ? -1 : 1;
    cv_text rest = text;
    uint64_t whole = 0;
    double fraction = 0;
    bool is_plain = cv_scan_count(&rest, &whole);
    if (is_plain && cv_scan_literal(&rest, "."))
        for (double unit = 0.1; rest.length && cv_is_digit(*rest.start); unit /= 10) {
            fraction += unit * (*rest.start - '0');
            rest = cv_text_after(rest, 1);
        }
    if (!is_plain || rest.length) {
        whole = 0;
        if (!cv_scan_number(&text, &fraction) || text.length)
            return;
    }
    if ((double)whole + fraction < 0x1p62 / 1001)
        *(cv_chrome_time *)place =
            (cv_chrome_time){true, sign * ((int64_t)whole * 1000 + llround(fraction * 1000))};
}

static void store_label(cv_profile *profile, cv_text text, void *place)
{
    *(const char **)place = cv_profile_intern(profile, text);
}

static void take_event(void *top, void *element, const char *fault)
{
    const document *trace = top;
    if (fault)
        cv_reading_skip_line(trace->reading, fault);
    else
        trace->take(trace->data, element);
}

static const cv_json_shape moment = {
    .type = CV_JSON_SCALAR, .size = sizeof(cv_chrome_time), .store = store_time};
static const cv_json_shape label = {
    .type = CV_JSON_SCALAR, .size = sizeof(char *), .store = store_label, .is_lenient = true};

#define ARGUMENT(key, member)                                                                      \
    {                                                                                              \
        key, offsetof(cv_chrome_event, args.member) - offsetof(cv_chrome_event, args), &label, 0   \
    }

/* Each program puts what it likes in "args". */
static const cv_json_field argument_fields[] = {
    ARGUMENT("detail", detail), ARGUMENT("name", name), ARGUMENT("avg ms", average), {0}};
static const cv_json_shape arguments = {
    .type = CV_JSON_OBJECT, .fields = argument_fields, .is_lenient = true};

static const cv_json_field event_fields[] = {
    CV_JSON_FIELD(cv_chrome_event, ts, moment),
    CV_JSON_FIELD(cv_chrome_event, ph, label),
    CV_JSON_FIELD(cv_chrome_event, pid, label),
    CV_JSON_FIELD(cv_chrome_event, tid, label),
    CV_JSON_FIELD(cv_chrome_event, name, label),
    CV_JSON_FIELD(cv_chrome_event, dur, moment),
    CV_JSON_FIELD(cv_chrome_event, cat, label),
    CV_JSON_FIELD(cv_chrome_event, args, arguments),
    {0},
};
static const cv_json_shape event = CV_JSON_OBJECT_OF(cv_chrome_event, event_fields);
static const cv_json_shape events = {.type = CV_JSON_LIST,
                                     .size = sizeof(GArray *),
                                     .element = &event,
                                     .limit = SIZE_MAX,
                                     .take = take_event,
                                     .may_stay_open = true};
static const cv_json_field document_fields[] = {
    {"traceEvents", offsetof(document, events), &events, 0}, {0}};
static const cv_json_shape whole_document = CV_JSON_OBJECT_OF(document, document_fields);

bool cv_chrome_read_events(cv_reading *reading, cv_chrome_take *take, void *data, GError **error)
{
    bool is_list = cv_json_starts_list_of_objects(cv_input_peek(reading->input));
    document trace = {NULL, reading, take, data};
    g_auto(cv_json_result) result = {0};
    return cv_json_read(reading, is_list ? &events : &whole_document, &trace, &result, error);
}
