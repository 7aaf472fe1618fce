/* -DLIB -shared -fPIC for the library; without for the executable; both with -pg. */
#ifdef LIB
volatile long sink;
void lib_inner(void)
{
    for (long i = 0; i < 10; i++)
        sink++;
}
void lib_work(void)
{
    lib_inner();
}
#else
void lib_work(void);
void user(void)
{
    lib_work();
}
int main(void)
{
    for (int i = 0; i < 200; i++)
        user();
    return 0;
}
#endif
