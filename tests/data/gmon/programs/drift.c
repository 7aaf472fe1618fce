/* All time is in the six bytes of hot(), which follows never() after 1 MB of code (x86-64). */
__asm__(
    ".text\n.globl filler\n.type filler,@function\nfiller: .fill 1000000,1,0x90\n.size "
    "filler,.-filler\n"
    ".p2align 4\n.globl never\n.type never,@function\nnever: .fill 31,1,0x90\nret\n.size "
    "never,.-never\n"
    ".globl hot\n.type hot,@function\nhot: dec %rdi\njnz hot\nret\n.size hot,.-hot\n.p2align 4\n");
void hot(long);
__attribute__((noinline)) void go(void)
{
    hot(500000000);
}
int main(void)
{
    go();
    __asm__ volatile(".fill %c0,1,0x90" ::"i"(PAD));
    return 0;
}
