/* Reads the stack that a tick interrupted. Unwind tables can be wrong, so a fault on the way only
 * ends the stack there. */
#include "runtime/core/modules.h"
#include "runtime/sample/sampler.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <unwind.h>

enum {
    /* A stack is complete if it ends this near to the thread's base. */
    BYTES_INSIDE_BASE = 64,
    BYTES_OUTSIDE_BASE = 4096,
    /* Beyond these, the unwinder is taken to be going round in circles. */
    MAX_STACK_SWITCHES = 256,
    MAX_DEPTH = 1 << 21,
    MET_MODULES = 8,
    SYSCALL_SIZE = 64,
};

typedef struct {
    cv_sampled_stack *stack;
    uint32_t limit, stack_switches, met_count;
    uintptr_t position;
    bool is_past_handler, kept_last_frame;
    /* Good for one sample only, as another library may come to lie at the same address. */
    const cv_runtime_module *met[MET_MODULES];
} walk;

typedef struct {
    cv_runtime_module described;
    const char *name;
    const cv_runtime_module *noted;
} new_module;

_Noreturn void __wrap_abort(void);

static CV_THREAD_LOCAL jmp_buf *escape;
static atomic_bool noting_module;

bool cv_sampler_catch_fault(int number, siginfo_t *info, ucontext_t *interrupted)
{
    if (!escape || (number != SIGSEGV && number != SIGBUS))
        return false;
    bool was_sent = info->si_code <= 0;
    if (!was_sent)
        _longjmp(*escape, 1);
    return cv_runtime_postpone(number, info, interrupted);
}

/* How libgcc answers a table that it cannot follow. */
void __wrap_abort(void)
{
    _longjmp(*escape, 1);
}

static void note_module(void *data)
{
    new_module *module = data;
    module->noted = cv_runtime_note_module(&module->described, module->name);
}

static const cv_runtime_module *ask_loader(uintptr_t address)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return &cv_runtime_no_module;
    const struct link_map *map = found.dlfo_link_map;
    struct dl_phdr_info info = {.dlpi_addr = map->l_addr, .dlpi_name = map->l_name};
    const ElfW(Ehdr) *header = found.dlfo_map_start;
    if (!*map->l_name) {
        /* The executable's segments may lie apart, and then the loader gives just the one. */
        info.dlpi_phdr = (const void *)getauxval(AT_PHDR);
        info.dlpi_phnum = (ElfW(Half))getauxval(AT_PHNUM);
    } else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0) {
        info.dlpi_phdr = (const void *)((const char *)header + header->e_phoff);
        info.dlpi_phnum = header->e_phnum;
    } else {
        return &cv_runtime_no_module;
    }
    new_module module = {.name = map->l_name};
    cv_runtime_describe_module(&info, &module.described);
    if (!(module.noted = cv_runtime_find_module(&module.described)))
        cv_runtime_with_lock(&noting_module, note_module, &module);
    return module.noted ? module.noted : &cv_runtime_no_module;
}

static uint32_t find_module(walk *w, uintptr_t address)
{
    for (uint32_t i = 0; i < w->met_count && i < MET_MODULES; i++)
        if (cv_runtime_module_holds(w->met[i], address))
            return w->met[i]->id;
    const cv_runtime_module *module = ask_loader(address);
    w->met[w->met_count++ % MET_MODULES] = module;
    return module->id;
}

static void add_frame(walk *w, uintptr_t address)
{
    w->kept_last_frame = !cv_sampler_is_own_code(address);
    cv_sampled_stack *stack = w->stack;
    if (w->kept_last_frame) {
        cv_sampled_frame frame = {address, find_module(w, address)};
        stack->frames[cv_sampled_slot(stack->depth++)] = frame;
    } else if (stack->depth == 1 && stack->frames[0].address - (uintptr_t)syscall < SYSCALL_SIZE) {
        stack->depth = 0; /* the system call was the runtime's own too */
    }
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *data)
{
    walk *w = data;
    int was_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
    if (!w->is_past_handler && !was_interrupted)
        return _URC_NO_REASON;
    w->is_past_handler = true;
    /* The last frame was then the trampoline to which a handler returns. */
    if (was_interrupted && w->kept_last_frame)
        w->stack->depth--;

    uintptr_t position = _Unwind_GetCFA(context);
    w->stack_switches += position <= w->position;
    w->position = position;
    if (!address || w->stack_switches > MAX_STACK_SWITCHES || w->stack->depth == MAX_DEPTH)
        return _URC_END_OF_STACK;
    if (w->stack->depth == w->limit) {
        w->stack->end = CV_STACK_AT_LIMIT;
        return _URC_END_OF_STACK;
    }
    add_frame(w, was_interrupted ? address : address - 1);
    return _URC_NO_REASON;
}

static void walk_guarded(walk *w)
{
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    jmp_buf here;
    if (_setjmp(here) == 0) {
        escape = &here;
        cv_runtime_change_mask(SIG_UNBLOCK, &faults, NULL);
        _Unwind_Backtrace(visit, w);
    }
    cv_runtime_change_mask(SIG_BLOCK, &faults, NULL);
    escape = NULL;
}

void cv_sampler_unwind(cv_sampled_stack *stack, const ucontext_t *interrupted, uint32_t limit)
{
    walk w = {.stack = stack, .limit = limit};
    stack->depth = 0;
    stack->end = CV_STACK_BROKEN;
    /* The program may have set these by a way that the core does not see. */
    if (cv_runtime_is_watched(SIGSEGV) && cv_runtime_is_watched(SIGBUS))
        walk_guarded(&w);
    uintptr_t lowest_end = cv_runtime_stack_base() - BYTES_INSIDE_BASE;
    if (stack->depth == 0)
        add_frame(&w, cv_sampler_program_counter(interrupted));
    else if (stack->end == CV_STACK_BROKEN && w.position - lowest_end < BYTES_OUTSIDE_BASE)
        stack->end = CV_STACK_COMPLETE;
}

/* The first use sets libgcc up, which a signal handler could not do safely. */
void cv_sampler_prepare_unwinder(void)
{
    walk_guarded(&(walk){0});
}

void cv_sampler_reset_unwinder(void)
{
    noting_module = false;
}
