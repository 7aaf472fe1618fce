"""Trace files written from the format's description, for the functions of demo.elf."""

from support import DATA

DEMO = DATA / "gmon" / "demo.elf"
BUILD_ID = "3dce540eada9926defc728dd51cc84ecf688063a"
ADDRESSES = {"main": 0x1374, "fib": 0x1207, "ping": 0x1252, "pong": 0x12AE, "spin": 0x11C9}
BIAS = 0x55D0C0A00000
END, PROCESS, MODULE, THREAD, FUNCTION, PATH, EDGE = range(7)


def encode(value):
    if isinstance(value, str):
        return encode(len(value)) + value.encode()
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + encode(value >> 7)


def record(kind, *fields):
    body = b"".join(map(encode, fields))
    return encode(kind) + encode(len(body)) + body


def time(seconds):
    """At 1,000 ticks to the second."""
    ticks = round(1000 * seconds)
    return 2 * ticks if ticks >= 0 else -2 * ticks - 1


def thread(number, totals, overhead=0, unseen=0, lost=0):
    """A thread, and the functions that are the keys of `totals`."""
    records = [record(THREAD, number, "demo", time(overhead), unseen, lost)]
    for name, total in totals.items():
        address = BIAS + ADDRESSES[name]
        records.append(record(FUNCTION, 1, address, 1, address + 9, time(total)))
    return b"".join(records)


def trace_file(*records, version=1):
    return b"".join(
        [
            b"\x89cvtrace",
            encode(version),
            record(PROCESS, 42, 1000, 10**9),
            record(MODULE, "/elsewhere/demo", BUILD_ID, BIAS, 0, 1),
            *records,
            record(END),
        ]
    )


TREE = [
    thread(42, {"main": 0, "ping": 0, "pong": 0, "spin": 0}, overhead=0.5),
    record(PATH, 0, 1, 1, time(1), 0),
    record(PATH, 1, 2, 1, time(2), 0),
    record(PATH, 2, 3, 1, time(4), 0),
    record(PATH, 3, 2, 1, time(8), 0),
    record(PATH, 4, 3, 10, time(16), 0),
    record(PATH, 5, 2, 9, time(32), 4),
    record(PATH, 1, 4, 5, time(-0.1), 0),
]
FLAT = [
    thread(43, {"main": 7, "fib": 6}),
    record(EDGE, 0, 1, 1, time(1), time(7)),
    record(EDGE, 1, 2, 2, time(2), time(6)),
    record(EDGE, 2, 2, 30, time(4), time(4)),
]
