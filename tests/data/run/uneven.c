/* uneven FILE STEP...: its nth run takes the nth step. "30" is 30 calls of 10 ms each, and "30:1"
 * then exits with status 1. FILE counts the runs. */
#include "../sampler/burn.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

FRAME static void work(void)
{
    BURN(0.01);
}

int main(int argc, char **argv)
{
    int counter = open(argv[1], O_WRONLY | O_APPEND | O_CREAT, 0600);
    if (write(counter, ".", 1) != 1)
        return 99;
    char *rest;
    for (long calls = strtol(argv[1 + lseek(counter, 0, SEEK_CUR)], &rest, 10); calls--;)
        work();
    return *rest ? atoi(rest + 1) : 0;
}
