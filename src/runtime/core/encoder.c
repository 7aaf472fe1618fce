#include "runtime/core/encoder.h"
#include "callviz/trace_format.h"
#include "runtime/core/modules.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_RECORD = PATH_MAX + 512, FLUSH_AT = 32 << 10 };

/* Static, as a signal stack is small. Only one thread saves at a time. */
static struct {
    unsigned char bytes[FLUSH_AT + MAX_RECORD];
    size_t length, record_start;
    int descriptor, error;
    const cv_runtime_module *last_module;
} out;

/* System calls, since the C library's wrappers can cancel the thread, or be the program's own. */
static void flush(void)
{
    for (size_t done = 0; done < out.length && !out.error;) {
        long count = syscall(SYS_write, out.descriptor, out.bytes + done, out.length - done);
        if (count > 0)
            done += (size_t)count;
        else
            out.error = count < 0 ? errno : EIO;
    }
    out.length = 0;
}

void cv_encoder_put_number(uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        out.bytes[out.length++] = (unsigned char)(number | 0x80);
    out.bytes[out.length++] = (unsigned char)number;
}

static void put_bytes(const char *bytes, size_t length)
{
    memcpy(out.bytes + out.length, bytes, length);
    out.length += length;
}

void cv_encoder_put_text(const char *text, size_t size)
{
    size_t length = strnlen(text, size);
    cv_encoder_put_number(length);
    put_bytes(text, length);
}

void cv_encoder_begin_record(unsigned kind)
{
    cv_encoder_put_number(kind);
    out.length += 2; /* for the length, always in two bytes */
    out.record_start = out.length;
}

void cv_encoder_end_record(void)
{
    size_t length = out.length - out.record_start;
    out.bytes[out.record_start - 2] = (unsigned char)(length | 0x80);
    out.bytes[out.record_start - 1] = (unsigned char)(length >> 7);
    if (out.length >= FLUSH_AT)
        flush();
}

void cv_encoder_put_modules(void)
{
    const cv_runtime_module *module;
    while ((module = out.last_module->next)) {
        cv_encoder_begin_record(CV_TRACE_MODULE);
        cv_encoder_put_text(module->path, PATH_MAX);
        cv_encoder_put_text(module->build_id, sizeof module->build_id);
        cv_encoder_put_number(module->bias);
        cv_encoder_put_number(module->modified);
        cv_encoder_put_number(module->is_executable);
        cv_encoder_end_record();
        out.last_module = module;
    }
}

void cv_encoder_begin_file(int descriptor, const char *magic, unsigned version)
{
    out.descriptor = descriptor;
    out.error = 0;
    out.length = 0;
    out.last_module = &cv_runtime_no_module;
    put_bytes(magic, strlen(magic));
    cv_encoder_put_number(version);
}

int cv_encoder_end_file(void)
{
    cv_encoder_begin_record(CV_TRACE_END);
    cv_encoder_end_record();
    flush();
    return out.error;
}
