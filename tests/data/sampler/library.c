#include "burn.h"

FRAME static void NAME(double seconds)
{
    BURN(seconds);
}

FRAME void run(double seconds)
{
    NAME(seconds);
}

#ifdef EARLY
#include <pthread.h>

FRAME static void *early_thread(void *unused)
{
    BURN(0.1);
    return unused;
}

FRAME __attribute__((constructor)) static void early(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, early_thread, NULL);
    pthread_join(thread, NULL);
    BURN(0.1);
}
#endif
