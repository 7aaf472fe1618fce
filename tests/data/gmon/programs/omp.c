/* gcc -O1 -pg -fopenmp, OMP_NUM_THREADS=1: the loop is outlined into work._omp_fn.0. */
volatile long sink;
__attribute__((noinline)) void work(void)
{
#pragma omp parallel for
    for (long i = 0; i < 200000000; i++)
        sink += i;
}
int main(void)
{
    work();
    return 0;
}
