/* Adds records for calls not seen before, and keeps their number bounded.
 *
 * A recorder starts as a tree of call paths. Recursion is folded, but only into a path that holds
 * the same set of edges, so no function's or edge's total changes. Should the tree still pass its
 * limits, the recorder turns flat: from then on it keeps a record for each edge, with totals. */
#include "runtime/trace/tracer.h"

#include <sys/mman.h>

enum {
    MAX_PATHS = 100000,
    MAX_PATH_DEPTH = 2000,
    BLOCK_SIZE = 256 << 10,
    FIRST_SLOTS = 512,
    FIRST_FRAMES = 512,
    MAX_SLOTS = 1 << 24, /* what the hash can reach */
};

static size_t slot_bytes(const cv_recorder *recorder)
{
    return ((size_t)recorder->slot_mask + 1) * sizeof *recorder->slots;
}

static size_t frame_count(const cv_recorder *recorder)
{
    return (size_t)(recorder->last_frame - recorder->frames) + 1;
}

cv_recorder *cv_recorder_create(void)
{
    cv_recorder *recorder = cv_runtime_map(BLOCK_SIZE);
    cv_record **slots = recorder ? cv_runtime_map(FIRST_SLOTS * sizeof *slots) : NULL;
    cv_traced_frame *frames = slots ? cv_runtime_map(FIRST_FRAMES * sizeof *frames) : NULL;
    if (!frames) {
        if (slots)
            munmap(slots, FIRST_SLOTS * sizeof *slots);
        if (recorder)
            munmap(recorder, BLOCK_SIZE);
        return NULL;
    }
    recorder->spare = (char *)(recorder + 1);
    recorder->spare_size = BLOCK_SIZE - sizeof *recorder;
    recorder->slots = slots;
    recorder->slot_mask = FIRST_SLOTS - 1;
    recorder->outside.place = &recorder->outside.record;
    recorder->current = &recorder->outside;
    recorder->top = recorder->frames = frames;
    recorder->last_frame = frames + FIRST_FRAMES - 1;
    frames[0] = (cv_traced_frame){.call = &recorder->outside, .position = UINTPTR_MAX};
    return recorder;
}

void cv_recorder_retire(cv_recorder *recorder)
{
    munmap(recorder->slots, slot_bytes(recorder));
    munmap(recorder->frames, frame_count(recorder) * sizeof *recorder->frames);
}

bool cv_recorder_grow_stack(cv_recorder *recorder)
{
    size_t count = frame_count(recorder), size = count * sizeof *recorder->frames;
    ptrdiff_t depth = recorder->top - recorder->frames;
    cv_traced_frame *frames = mremap(recorder->frames, size, 2 * size, MREMAP_MAYMOVE);
    if (frames == MAP_FAILED)
        return false;
    recorder->frames = frames;
    recorder->top = frames + depth;
    recorder->last_frame = frames + 2 * count - 1;
    return true;
}

static void put_in_slot(cv_record **slots, uint32_t mask, cv_record *record)
{
    uint32_t slot = cv_record_hash(record->from, record->address);
    while (slots[slot & mask])
        slot++;
    slots[slot & mask] = record;
}

static bool grow_slots(cv_recorder *recorder)
{
    uint32_t mask = 2 * recorder->slot_mask + 1;
    cv_record **slots = mask < MAX_SLOTS ? cv_runtime_map(2 * slot_bytes(recorder)) : NULL;
    if (!slots)
        return false;
    for (uint32_t i = 0; i <= recorder->slot_mask; i++)
        if (recorder->slots[i])
            put_in_slot(slots, mask, recorder->slots[i]);
    munmap(recorder->slots, slot_bytes(recorder));
    recorder->slots = slots;
    recorder->slot_mask = mask;
    return true;
}

/* Zeroed memory for a record, and the promise of a slot for it. */
static void *allocate(cv_recorder *recorder, size_t size)
{
    if (recorder->slots_used > recorder->slot_mask / 5 * 2 && !grow_slots(recorder))
        return NULL;
    if (recorder->spare_size < size) {
        char *block = cv_runtime_map(BLOCK_SIZE);
        if (!block)
            return NULL;
        recorder->spare = block;
        recorder->spare_size = BLOCK_SIZE;
    }
    recorder->spare += size;
    recorder->spare_size -= size;
    return recorder->spare - size;
}

static void publish(cv_recorder *recorder, cv_record_list *list, cv_record *record)
{
    put_in_slot(recorder->slots, recorder->slot_mask, record);
    recorder->slots_used++;
    record->id = list->count + 1;
    if (list->last)
        list->last->next = record;
    else
        list->first = record;
    list->last = record;
    list->count = record->id;
}

static cv_traced_function *add_function(cv_recorder *recorder, uintptr_t address, uintptr_t site)
{
    const cv_runtime_module *module = cv_tracer_find_module(address);
    cv_traced_function *function = (cv_traced_function *)cv_recorder_find(recorder, NULL, address);
    if (function || !(function = allocate(recorder, sizeof *function)))
        return function;
    function->record = (cv_record){.address = address, .module = module};
    function->site = site;
    /* An address in the executable may be only a stub for the code that calls the hook. */
    function->site_module = module->is_executable ? cv_tracer_find_module(site) : module;
    publish(recorder, &recorder->functions, &function->record);
    return function;
}

static cv_traced_call *allocate_call(cv_recorder *recorder, size_t size, const cv_record *from,
                                     cv_traced_function *function)
{
    cv_traced_call *call = allocate(recorder, size);
    if (call) {
        call->record = (cv_record){
            .from = from, .address = function->record.address, .module = function->record.module};
        call->function = function;
    }
    return call;
}

/* A root's parent is the recorder's `outside`, which has no function. */
static const cv_traced_call *parent_of(const cv_traced_call *path)
{
    return (const cv_traced_call *)path->record.from;
}

/* The path that `path`, whose edge is not new, can be folded into; or itself. */
static const cv_traced_call *fold(const cv_traced_call *path)
{
    for (const cv_traced_call *above = parent_of(path);; above = parent_of(above)) {
        if (above->function == path->function)
            return above;
        if (above->new_edge)
            return path;
    }
}

static cv_traced_call *add_path(cv_recorder *recorder, const cv_traced_call *parent,
                                cv_traced_function *function)
{
    cv_traced_call *path = allocate_call(recorder, sizeof *path, &parent->record, function);
    if (!path)
        return NULL;
    path->depth = (uint16_t)(parent->depth + 1);
    path->new_edge = path->new_function = true;
    for (const cv_traced_call *above = parent; above->function; above = parent_of(above)) {
        if (above->function == function) {
            path->new_function = false;
            path->new_edge &= parent_of(above)->function != parent->function;
        }
    }
    path->place = path->new_edge ? &path->record : &fold(path)->record;
    publish(recorder, &recorder->paths, &path->record);
    return path;
}

/* Not by `cv_recorder_find`, which passes over the functions of unloaded libraries. */
static cv_traced_call *find_edge(const cv_recorder *recorder, const cv_record *from,
                                 const cv_traced_function *function)
{
    for (uint32_t slot = cv_record_hash(from, function->record.address);; slot++) {
        cv_record *record = recorder->slots[slot & recorder->slot_mask];
        if (!record || (record->from == from && ((cv_traced_call *)record)->function == function))
            return (cv_traced_call *)record;
    }
}

static cv_traced_call *add_edge(cv_recorder *recorder, const cv_traced_function *caller,
                                cv_traced_function *function)
{
    const cv_record *from = caller ? &caller->record : &recorder->flat_root;
    cv_traced_call *edge = find_edge(recorder, from, function);
    if (edge || !(edge = allocate_call(recorder, sizeof(cv_traced_edge), from, function)))
        return edge;
    edge->place = &function->record;
    publish(recorder, &recorder->edges, &edge->record);
    return edge;
}

static cv_traced_call *edge_of(cv_recorder *recorder, const cv_traced_call *path)
{
    return add_edge(recorder, parent_of(path)->function, path->function);
}

static void add_path_to_edges(cv_recorder *recorder, const cv_traced_call *path)
{
    cv_traced_call *edge = edge_of(recorder, path);
    edge->calls += path->calls;
    edge->self += path->self;
    for (const cv_traced_call *above = (const cv_traced_call *)path->place; above->function;
         above = parent_of(above)) {
        if (above->new_edge)
            ((cv_traced_edge *)edge_of(recorder, above))->span.total += path->self;
        if (above->new_function)
            above->function->span.total += path->self;
    }
}

static bool flatten(cv_recorder *recorder)
{
    for (const cv_record *path = recorder->paths.first; path; path = path->next)
        if (!edge_of(recorder, (const cv_traced_call *)path))
            return false;
    for (const cv_record *path = recorder->paths.first; path; path = path->next)
        add_path_to_edges(recorder, (const cv_traced_call *)path);
    for (cv_traced_frame *frame = recorder->frames + 1; frame <= recorder->top; frame++) {
        frame->call = edge_of(recorder, frame->call);
        cv_edge_open(frame->call, recorder->last);
    }
    recorder->outside.place = &recorder->flat_root;
    recorder->current = recorder->top->call;
    recorder->flat = true;
    return true;
}

cv_traced_call *cv_recorder_add_call(cv_recorder *recorder, uintptr_t address, uintptr_t site)
{
    cv_traced_function *function = add_function(recorder, address, site);
    if (!function)
        return NULL;
    /* Its library may have just been found to be loaded again. */
    const cv_record *place = recorder->current->place;
    cv_record *known = cv_recorder_find(recorder, place, address);
    if (known)
        return (cv_traced_call *)known;
    if (!recorder->flat) {
        const cv_traced_call *parent = (const cv_traced_call *)place;
        if (recorder->paths.count < MAX_PATHS && parent->depth < MAX_PATH_DEPTH)
            return add_path(recorder, parent, function);
        if (!flatten(recorder))
            return NULL;
    }
    return add_edge(recorder, recorder->current->function, function);
}
