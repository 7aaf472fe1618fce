/* Preloaded into callviz, to make Graphviz or the last step of a write go wrong as $FAULT says. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is(const char *fault)
{
    return strcmp(getenv("FAULT"), fault) == 0;
}

int gvLayout(void *context, void *graph, const char *engine)
{
    FILE *note = fopen(getenv("WORKER_NOTE"), "a");
    fprintf(note, "%d\n", (int)getpid());
    fclose(note);
    if (is("noise")) {
        fputs("Pango-WARNING: no such font\n", stderr);
        puts("chatter");
        fflush(stdout);
    }
    if (is("crash"))
        raise(SIGSEGV);
    while (is("hang"))
        pause();
    int (*real)(void *, void *, const char *) = dlsym(RTLD_NEXT, "gvLayout");
    return real(context, graph, engine);
}

int gvRender(void *context, void *graph, const char *type, FILE *out)
{
    if (is("exit")) {
        fputs("half a picture", out);
        fputs("Error: out of memory\n", stderr);
        exit(1);
    }
    int (*real)(void *, void *, const char *, FILE *) = dlsym(RTLD_NEXT, "gvRender");
    return real(context, graph, type, out);
}

int rename(const char *from, const char *to)
{
    if (strstr(from, ".callviz-") && is("full")) {
        errno = ENOSPC;
        return -1;
    }
    if (strstr(from, ".callviz-") && atoi(getenv("FAULT")) > 0)
        raise(atoi(getenv("FAULT")));
    int (*real)(const char *, const char *) = dlsym(RTLD_NEXT, "rename");
    return real(from, to);
}
