/* Starts the sampler, or leaves the reason why that would not be safe. */
#include "callviz/sample_format.h"
#include "runtime/core/output.h"
#include "runtime/sample/sampler.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Weak references, since a failed dlsym would call the program's malloc before its time. */
__attribute__((weak)) extern const char _cgo_topofstack[], __sanitizer_get_allocated_size[];

CV_EXPORT void __gmon_start__(void);

static cv_file_name refusal;

static bool needs_libraries(void)
{
    for (const ElfW(Dyn) *entry = _r_debug.r_map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED)
            return true;
    return false;
}

static const char *try_to_start(const char *folder)
{
    if (_cgo_topofstack)
        return "it holds Go code, which handles its threads and signals by itself";
    if (!needs_libraries())
        return "it does not use the C library";
    if (__sanitizer_get_allocated_size)
        return "it was built with a sanitizer, which takes over signals and threads";
    /* One that is linked statically shows no more of itself than this. */
    if (!cv_sampler_is_own_code((uintptr_t)cv_runtime_look_up(RTLD_DEFAULT, "sigaction")))
        return "it replaces sigaction, as a sanitizer does";
    const char *preloaded = getenv("LD_PRELOAD");
    if (preloaded && strstr(preloaded, "/vgpreload_core"))
        return "it runs under Valgrind";
#ifdef CV_SAMPLER_IS_SUPPORTED
    return cv_sampler_start(folder);
#else
    (void)folder;
    return "sampling needs x86-64 or AArch64, and a callviz built with libgcc and glibc 2.35 or "
           "later";
#endif
}

static int write_refusal(int descriptor)
{
    return syscall(SYS_write, descriptor, refusal, strlen(refusal)) < 0 ? errno : 0;
}

static void refuse(const char *folder, const char *reason)
{
    static cv_file_name name;
    const char *parts[] = {(const char *)getauxval(AT_EXECFN), ": ", reason, "\n"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        cv_runtime_append(refusal, sizeof refusal, parts[i]);
    cv_runtime_name_file(name, folder, CV_SAMPLE_REFUSAL_PREFIX);
    cv_runtime_replace_file(name, write_refusal);
}

__attribute__((constructor)) void cv_runtime_start_early(void)
{
    static bool tried;
    if (tried || !environ)
        return;
    tried = true;
    int saved_errno = errno;
    const char *folder = secure_getenv(CV_SAMPLE_FOLDER_VARIABLE);
    const char *reason = folder && *folder ? try_to_start(folder) : NULL;
    if (reason)
        refuse(folder, reason);
    errno = saved_errno;
}

/* A preloaded library's constructor comes after all the others. But each library's start-up code
 * first calls this, unless a -pg executable has its own. */
void __gmon_start__(void)
{
    cv_runtime_start_early();
}
