/* Throws and catches, at two levels, all within the one stack frame of main. */
#define INLINE __attribute__((always_inline)) static inline

static volatile int sink = 1;

struct guard {
    __attribute__((no_instrument_function, always_inline)) ~guard()
    {
        sink = 2;
    }
};

INLINE void thrower()
{
    if (sink)
        throw 1;
}

INLINE void middle()
{
    guard on_the_way_out;
    thrower();
}

INLINE void recover()
{
}

__attribute__((noinline)) static void after()
{
}

INLINE void catcher()
{
    for (int i = 0; i < 2; i++) {
        try {
            middle();
        } catch (int) {
            recover();
        }
    }
    after();
}

int main()
{
    try {
        for (int i = 0; i < 3; i++)
            catcher();
        middle();
    } catch (...) {
    }
    after();
}
