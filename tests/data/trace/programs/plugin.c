/* A library whose one inner function is named by -DNAME. */
static void NAME(void)
{
}

__attribute__((destructor)) static void farewell(void)
{
}

void run(void)
{
    NAME();
}
