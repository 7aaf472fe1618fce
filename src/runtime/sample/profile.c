/* The process's call tree, its stacks' counts and its threads' CPU time. */
#include "callviz/sample_format.h"
#include "runtime/core/encoder.h"
#include "runtime/sample/sampler.h"
#include "runtime/sample/table.h"

#include <errno.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* Later threads share a record, but for those that go on to use much time. */
    FIRST_THREADS = 256,
    BUSY_THREAD_PERIODS = 25,
    MAX_THREADS = 4096,
    /* Beyond this, a new stack keeps only its innermost frame and those that the tree has. */
    MAX_FRAMES = 1 << 20,
};

typedef struct {
    pid_t id;
    char name[CV_THREAD_NAME_SIZE];
    int64_t nanoseconds;
} thread_record;

typedef struct {
    uint32_t record; /* 0 in a slot that is free */
    clockid_t clock;
    int64_t counted; /* the clock's reading up to which the record has its time */
    int64_t weight;
} running_thread;

typedef struct {
    const cv_sampled_stack *stack;
    cv_sample_weight weight;
    cv_stack_place *place;
} sample;

static struct profile {
    atomic_bool lock;
    int64_t period, start, wall_start, earlier_sleeps;
    int64_t tick_weight, task_clock_weight;
    cv_table frames, stacks;
    cv_pages records, running;
    uint32_t record_count, running_count, shared_record;
} profile;

static CV_THREAD_LOCAL uint32_t own_slot; /* in `running`, from 1 */

static int64_t count_sleeps(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? usage.ru_nvcsw : 0;
}

void cv_sampler_begin_profile(int64_t period)
{
    int64_t now = cv_runtime_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    profile = (struct profile){.period = period,
                               .start = now,
                               .wall_start = cv_runtime_nanoseconds(CLOCK_MONOTONIC),
                               .earlier_sleeps = count_sleeps()};
    own_slot = 0;
}

static thread_record *record_at(uint32_t number)
{
    return (thread_record *)profile.records.start + (number - 1);
}

static running_thread *running_at(uint32_t slot)
{
    return (running_thread *)profile.running.start + (slot - 1);
}

static uint32_t add_record(thread_record record)
{
    if (!cv_pages_reserve(&profile.records, (profile.record_count + 1) * sizeof record))
        return 0;
    *record_at(++profile.record_count) = record;
    return profile.record_count;
}

static void update_record(running_thread *thread)
{
    thread_record *record = record_at(thread->record);
    int64_t now = cv_runtime_nanoseconds(thread->clock);
    if (now > thread->counted) {
        record->nanoseconds += now - thread->counted;
        thread->counted = now;
    }
    if (record->id)
        cv_runtime_read_thread_name(record->id, record->name);
}

static void add_thread(void *unused)
{
    (void)unused;
    uint32_t slot = 1;
    while (slot <= profile.running_count && running_at(slot)->record)
        slot++;
    if (!cv_pages_reserve(&profile.running, slot * sizeof(running_thread)))
        return;
    if (slot > profile.running_count)
        profile.running_count = slot;
    if (profile.record_count == FIRST_THREADS)
        profile.shared_record = add_record((thread_record){.name = "later threads"});

    running_thread thread = {.record = profile.shared_record};
    if (!thread.record && !(thread.record = add_record((thread_record){.id = gettid()})))
        return;
    pthread_getcpuclockid(pthread_self(), &thread.clock);
    thread.counted = cv_runtime_nanoseconds(thread.clock);
    *running_at(own_slot = slot) = thread;
}

void cv_sampler_begin_thread(void)
{
    cv_runtime_exclusively(&profile.lock, add_thread, NULL);
}

static void remove_thread(void *unused)
{
    (void)unused;
    update_record(running_at(own_slot));
    running_at(own_slot)->record = 0;
    own_slot = 0;
}

void cv_sampler_end_thread(void)
{
    if (own_slot)
        cv_runtime_exclusively(&profile.lock, remove_thread, NULL);
}

static void leave_shared_record(running_thread *thread)
{
    update_record(thread);
    uint32_t record = add_record((thread_record){.id = gettid()});
    thread->record = record ? record : thread->record;
}

/* Adds the frames at the levels from `end` - 1 down to `first` below `parent`, and returns the last
 * of them. 0 if there is no memory. */
static uint32_t add_frames(const cv_sampled_stack *stack, uint32_t first, uint32_t end,
                           uint32_t parent, bool has_gap)
{
    for (uint32_t level = end; level-- > first;) {
        const cv_sampled_frame *frame = &stack->frames[cv_sampled_slot(level)];
        cv_table_key key = {frame->address, parent, frame->module & INT32_MAX, has_gap};
        has_gap =
            level && profile.frames.count >= MAX_FRAMES && !cv_table_find(&profile.frames, key);
        if (has_gap)
            level = first ? first : 1;
        else if (!(parent = cv_table_intern(&profile.frames, key)))
            break;
    }
    return parent;
}

static void place_stack(const cv_sampled_stack *stack, cv_stack_place *place)
{
    bool is_broken = stack->end == CV_STACK_BROKEN;
    if (stack->depth > CV_INNER_FRAMES + CV_OUTER_FRAMES)
        place->above_cut =
            add_frames(stack, stack->depth - CV_OUTER_FRAMES, stack->depth, 0, is_broken);
    else if (stack->end != CV_STACK_AT_LIMIT)
        *place = (cv_stack_place){add_frames(stack, 0, stack->depth, 0, is_broken), 0};
    if (place->above_cut)
        place->innermost = add_frames(stack, 0, CV_INNER_FRAMES, place->above_cut, true);
}

static void add_sample(void *data)
{
    const sample *taken = data;
    int64_t weight = taken->weight.nanoseconds;
    running_thread *thread = running_at(own_slot);
    place_stack(taken->stack, taken->place);
    cv_table_key key = {.frame = taken->place->innermost, .owner = thread->record & INT32_MAX};
    uint32_t row = key.frame ? cv_table_intern(&profile.stacks, key) : 0;
    if (row) {
        cv_table_at(&profile.stacks, row)->weight += (uint64_t)weight;
        cv_table_at(&profile.stacks, row)->samples += taken->stack->end != CV_STACK_AT_LIMIT;
    }
    *(taken->weight.is_from_tick ? &profile.tick_weight : &profile.task_clock_weight) += weight;
    thread->weight += weight;
    if (thread->record == profile.shared_record &&
        thread->weight >= BUSY_THREAD_PERIODS * profile.period &&
        profile.record_count < MAX_THREADS)
        leave_shared_record(thread);
}

void cv_sampler_record(const cv_sampled_stack *stack, cv_sample_weight weight,
                       cv_stack_place *place)
{
    if (own_slot)
        cv_runtime_with_lock(&profile.lock, add_sample, &(sample){stack, weight, place});
}

static void put_record(cv_sample_kind kind, size_t count, const uint64_t *fields)
{
    cv_encoder_begin_record(kind);
    for (size_t i = 0; i < count; i++)
        cv_encoder_put_number(fields[i]);
    cv_encoder_end_record();
}

static void put_profile(void *written)
{
    for (uint32_t slot = 1; slot <= profile.running_count; slot++)
        if (running_at(slot)->record)
            update_record(running_at(slot));
    int64_t used = cv_runtime_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - profile.start;
    put_record(CV_SAMPLE_PROCESS, 3,
               (uint64_t[]){(uint64_t)getpid(), (uint64_t)profile.period, (uint64_t)used});
    /* Ticks that are in step with the program may find too much of its time, or too little. */
    int64_t left_to_ticks = MAX(profile.tick_weight, used - profile.task_clock_weight);
    int64_t sleeps = count_sleeps() - profile.earlier_sleeps;
    int64_t wall = cv_runtime_nanoseconds(CLOCK_MONOTONIC) - profile.wall_start;
    put_record(CV_SAMPLE_TICKS, 3,
               (uint64_t[]){(uint64_t)left_to_ticks, (uint64_t)wall, (uint64_t)sleeps});
    cv_encoder_put_modules();
    for (uint32_t number = 1; number <= profile.record_count; number++) {
        const thread_record *thread = record_at(number);
        cv_encoder_begin_record(CV_SAMPLE_THREAD);
        cv_encoder_put_number((uint64_t)thread->id);
        cv_encoder_put_text(thread->name, sizeof thread->name);
        cv_encoder_put_number((uint64_t)thread->nanoseconds);
        cv_encoder_end_record();
    }
    for (uint32_t number = 1; number <= profile.frames.count; number++) {
        cv_table_key key = cv_table_at(&profile.frames, number)->key;
        put_record(CV_SAMPLE_FRAME, 4,
                   (uint64_t[]){key.frame, key.owner, key.address, key.has_gap});
    }
    for (uint32_t number = 1; number <= profile.stacks.count; number++) {
        const cv_table_row *row = cv_table_at(&profile.stacks, number);
        put_record(CV_SAMPLE_STACK, 4,
                   (uint64_t[]){row->key.owner, row->key.frame, row->weight, row->samples});
    }
    *(bool *)written = true;
}

int cv_sampler_write(int descriptor)
{
    bool written = false;
    cv_encoder_begin_file(descriptor, CV_SAMPLE_MAGIC, CV_SAMPLE_VERSION);
    cv_runtime_exclusively(&profile.lock, put_profile, &written);
    return written ? cv_encoder_end_file() : EBUSY;
}
