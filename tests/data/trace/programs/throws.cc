#define APART __attribute__((noinline))

static volatile int sink;

APART static void tidy()
{
    volatile char larger_than_the_frames_unwound[4096];
    larger_than_the_frames_unwound[0] = 0;
}

struct guard {
    __attribute__((no_instrument_function, always_inline)) ~guard()
    {
        tidy();
    }
};

APART static void thrower(int depth)
{
    if (depth == 0)
        throw 1;
    thrower(depth - 1);
    sink = depth;
}

APART static void guarded()
{
    guard on_the_way_out;
    thrower(2);
}

APART static void after()
{
    volatile char larger_than_the_frames_unwound[4096];
    larger_than_the_frames_unwound[0] = 0;
}

extern "C" APART void run()
{
    for (int i = 0; i < 5; i++) {
        try {
            guarded();
        } catch (int) {
        }
        after();
    }
}
