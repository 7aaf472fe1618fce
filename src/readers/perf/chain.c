#include "readers/perf/chain.h"

#include "readers/frames.h"

enum { MOST_KNOWN = 100000 };
#define UNTRIED (CV_NONE - 1)

/* A line that has been parsed, and what it has led to. */
typedef struct cv_perf_known_frame {
    uint64_t address, offset;
    const char *symbol, *path; /* interned */
    cv_id by_name;             /* as a frame of its own, without a position */
    cv_id by_address[2];       /* as the place of a sample, and as a return address */
    bool has_object, is_inlined, is_kernel;
    bool is_unpaired; /* it has called another function without being repeated */
} known_frame;

typedef struct cv_perf_link {
    cv_id known;
    uint32_t line;
    const char *file;
    bool is_inlined;
} chain_link;

void cv_perf_chain_init(cv_perf_chain *chain, cv_reading *reading)
{
    *chain = (cv_perf_chain){.reading = reading, .uses_addresses = cv_perf_uses_addresses(reading)};
}

void cv_perf_chain_finish(cv_perf_chain *chain)
{
    cv_text_cache_finish(&chain->numbers);
    g_free(chain->known);
    g_free(chain->links);
    g_free(chain->locations);
}

void cv_perf_chain_clear(cv_perf_chain *chain)
{
    chain->length = chain->depth = 0;
    if (chain->known_count < MOST_KNOWN)
        return;
    cv_text_cache_finish(&chain->numbers);
    chain->known_count = 0;
}

static cv_id learn(cv_perf_chain *chain, const cv_perf_frame_line *frame)
{
    cv_profile *profile = chain->reading->profile;
    chain->has_inlined |= frame->is_inlined;
    chain->has_objects |= frame->has_object;
    chain->known = cv_array_grow(chain->known, chain->known_count, sizeof(known_frame));
    chain->known[chain->known_count] = (known_frame){frame->address,
                                                     frame->offset,
                                                     cv_profile_intern(profile, frame->symbol),
                                                     cv_profile_intern(profile, frame->path),
                                                     UNTRIED,
                                                     {UNTRIED, UNTRIED},
                                                     frame->has_object,
                                                     frame->is_inlined,
                                                     frame->is_kernel,
                                                     false};
    return chain->known_count++;
}

static inline void push(cv_perf_chain *chain, cv_id known)
{
    if (chain->length == chain->capacity) {
        chain->capacity = MAX(2 * chain->capacity, 256);
        chain->links = g_renew(chain_link, chain->links, chain->capacity);
        chain->locations = g_renew(cv_id, chain->locations, chain->capacity);
    }
    chain->links[chain->length++] = (chain_link){.known = known};
    if (chain->length > CV_MAX_DEPTH) /* the builder names the limit */
        cv_profile_add_stack(chain->reading->profile, CV_NONE, (cv_id[]){0}, CV_MAX_DEPTH + 1);
}

bool cv_perf_chain_add(cv_perf_chain *chain, cv_text line)
{
    cv_id known = cv_text_cache_find(&chain->numbers, line);
    if (known == CV_NONE) {
        cv_perf_frame_line frame;
        if (!cv_perf_parse_frame(line, &frame))
            return false;
        known = learn(chain, &frame);
        cv_text_cache_add(&chain->numbers, line, known);
    }
    push(chain, known);
    return true;
}

void cv_perf_chain_locate(cv_perf_chain *chain, cv_text position, bool is_inlined)
{
    if (cv_perf_chain_is_empty(chain))
        return;
    chain_link *last = &chain->links[chain->length - 1];
    last->is_inlined = is_inlined;
    if (cv_take_line_number(&position, &last->line) && last->line)
        last->file = cv_profile_intern(chain->reading->profile, position);
}

static inline known_frame *frame_at(const cv_perf_chain *chain, size_t at)
{
    return &chain->known[chain->links[at].known];
}

static bool is_inlined(const cv_perf_chain *chain, size_t at)
{
    const known_frame *frame = frame_at(chain, at);
    return frame->is_inlined || chain->links[at].is_inlined ||
           (!frame->has_object && chain->has_objects);
}

/* Where addr2line has no mangled name for the innermost inlined function, it gives the host's, and
 * perf prints the host twice. A real recursion differs in what it calls there, or in its depth. */
static bool is_repeated_host(const cv_perf_chain *chain, size_t host, size_t at)
{
    const known_frame *frame = frame_at(chain, at);
    if (chain->reading->options.recording || !frame->has_object || frame->offset == CV_UNKNOWN)
        return false;
    if (frame_at(chain, at + 1)->is_inlined)
        return at == 0 || frame_at(chain, at - 1)->address != frame->address ||
               !is_inlined(chain, at - 1);
    if (at + 1 < host || frame != frame_at(chain, host))
        return false;
    bool is_pair = (at == 0 || frame_at(chain, at - 1) != frame) &&
                   (host + 1 == chain->length || frame_at(chain, host + 1) != frame);
    if (!is_pair || at == 0)
        return is_pair;
    const known_frame *callee = frame_at(chain, at - 1);
    return chain->has_inlined && !frame->is_unpaired && callee->symbol != frame->symbol &&
           callee->address != frame->address;
}

/* The lines from `*first` up to `host` are one frame. Returns the innermost that counts. */
static size_t find_inlined(const cv_perf_chain *chain, size_t host, size_t *first)
{
    known_frame *frame = frame_at(chain, host);
    size_t at = host;
    while (at > 0 && frame_at(chain, at - 1)->address == frame->address &&
           is_inlined(chain, at - 1) && frame_at(chain, at - 1)->symbol != frame->symbol)
        at--;
    *first = at - (at > 0 && frame_at(chain, at - 1)->address == frame->address &&
                   is_repeated_host(chain, host, at - 1));
    frame->is_unpaired |= *first == host && host > 0;
    return at;
}

/* A Java symbol map writes inlined methods as "outer->inner". */
static bool has_inlined_methods(cv_text symbol, cv_text module)
{
    return cv_text_ends_with(module, ".map") && cv_text_starts_with(symbol, "L") &&
           cv_text_find(symbol, ";::");
}

static cv_id locate_by_name(cv_perf_chain *chain, size_t at, known_frame *host, cv_id inlined_into)
{
    cv_profile *profile = chain->reading->profile;
    const chain_link *own = &chain->links[at];
    known_frame *frame = inlined_into == CV_NONE ? host : frame_at(chain, at);
    bool is_plain = !own->line && inlined_into == CV_NONE;
    if (is_plain && frame->by_name != UNTRIED)
        return frame->by_name;
    cv_frame_text text = {.module = cv_path_base(cv_text_of(host->path)),
                          .name = cv_text_of(frame->symbol),
                          .line = own->line,
                          .line_file = cv_text_of(own->file),
                          .kernel = host->is_kernel};
    for (const char *arrow; has_inlined_methods(cv_text_of(frame->symbol), text.module) &&
                            (arrow = cv_text_find(text.name, "->"));) {
        cv_text inner = cv_text_of(arrow + strlen("->"));
        text.name = cv_text_between(text.name.start, arrow);
        inlined_into = cv_locate_inlined(profile, &text, inlined_into);
        text.name = inner;
    }
    profile->knows_inlining |= inlined_into != CV_NONE;
    cv_id location = cv_locate_inlined(profile, &text, inlined_into);
    frame->by_name = is_plain ? location : frame->by_name;
    return location;
}

static cv_id locate_by_address(cv_perf_chain *chain, known_frame *frame, cv_perf_context context)
{
    cv_id *location = &frame->by_address[context.is_return];
    if (*location == UNTRIED) {
        cv_perf_frame_line line = {
            frame->address,          frame->offset,     cv_text_of(frame->symbol),
            cv_text_of(frame->path), frame->has_object, frame->is_inlined,
            frame->is_kernel};
        *location = cv_perf_locate(chain->reading, &line, context);
    }
    return *location;
}

void cv_perf_chain_close(cv_perf_chain *chain, int64_t process, bool is_flat)
{
    if (cv_perf_chain_is_empty(chain))
        push(chain, learn(chain, &(cv_perf_frame_line){0}));
    for (size_t first = chain->length; first > 0;) {
        /* Most of a large file passes through here. */
        const chain_link *link = &chain->links[first - 1];
        known_frame *plain = &chain->known[link->known];
        if (plain->by_name != UNTRIED && !chain->uses_addresses && !link->line &&
            (first == 1 || frame_at(chain, first - 2)->address != plain->address)) {
            plain->is_unpaired |= --first > 0;
            chain->locations[chain->depth++] = plain->by_name;
            continue;
        }
        size_t host = first - 1, innermost = find_inlined(chain, host, &first);
        /* A repeat has the symbol's own name and object, which the host's line may lack. */
        size_t named = first < innermost ? first : host;
        known_frame *frame = frame_at(chain, named);
        /* The kernel is entered from an instruction, not by a call that returns after one. */
        cv_perf_context context = {process, !is_flat,
                                   first > 0 && !frame_at(chain, first - 1)->is_kernel};
        cv_id location = chain->uses_addresses ? locate_by_address(chain, frame, context) : CV_NONE;
        if (location == CV_NONE)
            for (size_t at = host + 1; at-- > innermost;)
                location = locate_by_name(chain, at, frame, location);
        chain->locations[chain->depth++] = location;
    }
}
