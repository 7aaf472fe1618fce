"""Files that profilers write, and that are not the ones to give to callviz."""

import struct

import pytest
from support import callviz


@pytest.mark.parametrize(
    ("content", "cure"),
    [
        ("#\n# Total Lost Samples: 0\n#\n    99.00%  app  app  [.] main\n", "perf script"),
        ("  3 function calls in 0.1 seconds\n\n   Ordered by: standard name\n", "cProfile -o"),
        ("-----\nProfile data file 'callgrind.out.7' (creator: callgrind-3)\n", "file itself"),
        ("desc: (none)\ncmd: ./app\nsnapshot=0\nheap_tree=empty\n", "--xtree-memory"),
        ("Type: cpu\nShowing nodes accounting for 7ms, 100% of 7ms total\n", "profile itself"),
        ("heap profile: 1: 8 [2: 16] @ heap/1048576\n1: 8 [2: 16] @ 0x40100a\n", "pprof -proto"),
        (struct.pack("<5Q", 0, 3, 0, 10000, 0), "pprof -proto"),
    ],
)
def test_the_message_gives_the_cure(content, cure):
    assert cure in callviz(stdin=content, status=1).err
