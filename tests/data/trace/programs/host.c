void run(void);

int main(void)
{
    void (*volatile pointer)(void) = run;
    pointer();
    return 0;
}
