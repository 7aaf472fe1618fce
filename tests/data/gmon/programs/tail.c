/* gcc -O2 -pg: middle() jumps to leaf(), so the arc is main -> leaf. */
volatile long sink;
__attribute__((noinline)) void leaf(void)
{
    for (int i = 0; i < 10; i++)
        sink++;
}
__attribute__((noinline)) void middle(void)
{
    sink++;
    leaf();
}
int main(void)
{
    for (int k = 0; k < 1000; k++)
        middle();
    return 0;
}
