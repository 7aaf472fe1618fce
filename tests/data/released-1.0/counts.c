/* main calls outer 3 times, and each of those calls inner 4 times. */
static volatile int sink;

static void inner(void)
{
    sink++;
}

static void outer(void)
{
    for (int i = 0; i < 4; i++)
        inner();
}

int main(void)
{
    for (int i = 0; i < 3; i++)
        outer();
    return 0;
}
