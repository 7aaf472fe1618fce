#include "runtime/core/output.h"
#include "runtime/core/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    const char *path;
    int flags;
    int (*writer)(int descriptor); /* or NULL */
} file_request;

void cv_runtime_make_name_unique(cv_file_name name)
{
    size_t length = strlen(name);
    for (uint64_t image = 2; access(name, F_OK) == 0; image++) {
        name[length] = '\0';
        cv_runtime_append(name, sizeof(cv_file_name), ".");
        cv_runtime_append_number(name, sizeof(cv_file_name), image);
    }
}

void cv_runtime_name_file(cv_file_name name, const char *folder, const char *prefix)
{
    *name = '\0';
    cv_runtime_append(name, sizeof(cv_file_name), folder);
    cv_runtime_append(name, sizeof(cv_file_name), "/");
    cv_runtime_append(name, sizeof(cv_file_name), prefix);
    cv_runtime_append_number(name, sizeof(cv_file_name), (uint64_t)getpid());
    cv_runtime_make_name_unique(name);
}

static int open_and_write(void *data)
{
    const file_request *file = data;
    int flags = O_WRONLY | O_CLOEXEC | O_CREAT | file->flags;
    long descriptor = syscall(SYS_openat, AT_FDCWD, file->path, flags, 0666);
    if (descriptor < 0)
        return errno;
    int error = file->writer ? file->writer((int)descriptor) : 0;
    return syscall(SYS_close, descriptor) != 0 && !error ? errno : error;
}

static int write_file(const char *path, int flags, int (*writer)(int descriptor))
{
    return cv_runtime_with_descriptors(open_and_write, &(file_request){path, flags, writer});
}

void cv_runtime_announce(const char *name)
{
    write_file(name, 0, NULL);
}

int cv_runtime_fill_file(const char *name, int (*writer)(int descriptor))
{
    int error = write_file(name, 0, writer);
    if (error)
        write_file(name, O_TRUNC, NULL);
    return error;
}

/* A device, a pipe or a link such as /dev/stdout, which a rename would destroy. */
static bool is_special_file(const char *name)
{
    struct stat status;
    return lstat(name, &status) == 0 && !S_ISREG(status.st_mode);
}

/* Hidden, so that a pattern which matches the profiles never matches half of one. */
static const char *name_temporary(const char *name)
{
    static cv_file_name temporary;
    const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
    memcpy(temporary, name, (size_t)(base - name));
    temporary[base - name] = '\0';
    cv_runtime_append(temporary, sizeof temporary, ".callviz-");
    cv_runtime_append_number(temporary, sizeof temporary, (uint64_t)getpid());
    cv_runtime_append(temporary, sizeof temporary, ".tmp");
    return temporary;
}

int cv_runtime_replace_file(const char *name, int (*writer)(int descriptor))
{
    if (is_special_file(name))
        return write_file(name, O_TRUNC | O_NOCTTY, writer);
    const char *temporary = name_temporary(name);
    unlink(temporary);
    int error = write_file(temporary, O_EXCL, writer);
    if (!error && rename(temporary, name) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}
