/* The lives of the process and its threads. Until the first instrumented call the tracer does next
 * to nothing, since it is also preloaded into every shell and tool that the program starts. */
#include "runtime/trace/tracer.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Later threads share recorders, one after another, so that a server's trace stays bounded. */
enum { MAX_NAMED_THREADS = 256 };

static cv_recorder *_Atomic recorders;
static atomic_uint recorder_count;
static atomic_bool started;
static pthread_key_t thread_key;
static bool has_thread_key;
static int64_t hook_cost;

cv_recorder *cv_tracer_recorders(void)
{
    return recorders;
}

bool cv_tracer_started(void)
{
    return started;
}

static cv_recorder *reuse_recorder(void)
{
    for (cv_recorder *recorder = recorders; recorder; recorder = recorder->next) {
        if (recorder->reusable && atomic_exchange(&recorder->reusable, false)) {
            recorder->thread_id = 0;
            strcpy(recorder->name, "later threads"); // NOLINT: it fits
            return recorder;
        }
    }
    return NULL;
}

static cv_recorder *add_recorder(void)
{
    cv_recorder *recorder = cv_recorder_create();
    if (!recorder)
        return NULL;
    recorder->keeps_identity = recorder_count++ < MAX_NAMED_THREADS;
    recorder->thread_id = (int)syscall(SYS_gettid);
    recorder->hook_cost = hook_cost;
    prctl(PR_GET_NAME, recorder->name);
    recorder->next = recorders;
    while (!atomic_compare_exchange_weak(&recorders, &recorder->next, recorder))
        continue;
    return recorder;
}

static void adopt(cv_recorder *recorder)
{
    recorder->running = true;
    recorder->last = cv_tracer_ticks() - recorder->overhead;
    if (has_thread_key)
        pthread_setspecific(thread_key, recorder);
    cv_tracer_local.recorder = recorder;
}

/* A later destructor that is instrumented attaches the thread anew, and so brings us back here. */
static void end_thread(void *value)
{
    cv_recorder *recorder = value;
    sigset_t mask = cv_runtime_block();
    cv_tracer_unwind_to(UINTPTR_MAX);
    cv_tracer_local.recorder = NULL;
    cv_runtime_drop_signal_stack();
    if (recorder->thread_id)
        prctl(PR_GET_NAME, recorder->name);
    recorder->running = false;
    if (recorder->keeps_identity)
        cv_recorder_retire(recorder);
    else
        recorder->reusable = true;
    cv_runtime_unblock(&mask);
}

/* The child keeps the calls that are under way, but none of their counts or time. */
static void inherit_calls(const cv_recorder *parent)
{
    cv_recorder *recorder = add_recorder();
    if (!recorder)
        return;
    adopt(recorder);
    for (const cv_traced_frame *frame = parent->frames + 1; frame <= parent->top; frame++)
        if (!cv_tracer_resume_call(recorder, frame))
            break;
}

static void begin_child(void)
{
    const cv_recorder *parent = cv_tracer_local.recorder;
    recorders = NULL;
    recorder_count = 0;
    cv_tracer_local.recorder = NULL;
    cv_tracer_fork_output();
    if (parent)
        inherit_calls(parent);
}

static void prepare(void)
{
    static const cv_runtime_hooks hooks = {
        .on = {[CV_ON_SAVE] = cv_tracer_save, [CV_ON_FORK] = begin_child},
        .intercept = cv_tracer_defer,
    };
    cv_runtime_start(&hooks);
    cv_tracer_prepare_output();
    cv_tracer_prepare_jumps();
    has_thread_key = pthread_key_create(&thread_key, end_thread) == 0;
}

/* Another library's constructor may make an instrumented call before this one's turn. */
__attribute__((constructor(101))) static void prepare_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    bool was_busy = cv_tracer_local.busy;
    int saved_errno = errno;
    cv_tracer_local.busy = true; /* the C library may call the program's own malloc */
    pthread_once(&once, prepare);
    cv_tracer_local.busy = was_busy;
    errno = saved_errno;
    if (!was_busy)
        cv_tracer_deliver_deferred();
}

static void start(void)
{
    cv_tracer_start_clock();
    hook_cost = cv_tracer_measure_hooks();
    cv_tracer_claim_output();
    started = true;
    cv_runtime_watch_signals();
}

cv_recorder *cv_tracer_attach(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    prepare_once();
    sigset_t mask = cv_runtime_block();
    /* Measuring runs the hooks, which must not let a deferred signal in. */
    uint64_t deferred = atomic_exchange(&cv_tracer_local.deferred, 0);
    pthread_once(&once, start);
    cv_tracer_local.deferred = deferred;
    cv_recorder *recorder = reuse_recorder();
    if (recorder || (recorder = add_recorder())) {
        cv_runtime_adopt_signal_stack(cv_runtime_allocate_signal_stack());
        adopt(recorder);
    }
    cv_runtime_unblock(&mask);
    errno = saved_errno;
    return recorder;
}
