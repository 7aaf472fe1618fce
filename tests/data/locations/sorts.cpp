// Two overloads that cost 9 to 1, std::sort with two lambdas, and calls into the C library.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

__attribute__((noinline)) double work(int rounds)
{
    double sum = 0;
    for (int i = 1; i < rounds; i++)
        sum += 1.0 / i;
    return sum;
}

__attribute__((noinline)) double work(long rounds)
{
    double sum = 0;
    for (int i = 1; i < rounds; i++)
        sum += 2.0 / i;
    return sum;
}

namespace {
inline __attribute__((always_inline)) int scramble(int x)
{
    return x * 7919 % 10007;
}

inline __attribute__((always_inline)) int scramble(const char *text)
{
    return text[0] * text[1] % 10009;
}
} // namespace

int main(int argc, char **argv)
{
    std::vector<int> numbers(400000);
    for (int &number : numbers)
        number = scramble(rand() % 99991) + scramble(argv[0]);
    std::sort(numbers.begin(), numbers.end(), [](int a, int b) { return a % 4099 > b % 4099; });
    std::sort(numbers.begin(), numbers.end(), [](int a, int b) { return a % 4093 < b % 4093; });
    for (int i = 0; i < 3000000; i++) {
        void *volatile block = malloc(100 + i % 999);
        free(block);
    }
    printf("%f %f %d\n", work(90000000 * argc), work(10000000L * argc), numbers[5]);
}
