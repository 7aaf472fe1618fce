"""Plain, self and mutual recursion, with known call counts. Runs under Python 2 and 3."""


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def even(n):
    return n == 0 or odd(n - 1)


def odd(n):
    return n != 0 and even(n - 1)


def work(n):
    return sum(range(n))


def light():
    for _ in range(9):
        work(10)


def heavy():
    work(200000)


def main():
    fib(10)
    even(10)
    light()
    heavy()


main()
