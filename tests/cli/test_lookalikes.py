"""Files that profilers write, and that are not the ones to give to callviz."""

import struct

import pytest
from support import callviz, profile


@pytest.mark.parametrize(
    ("content", "cure"),
    [
        ("#\n# Total Lost Samples: 0\n#\n    99.00%  app  app  [.] main\n", "perf script"),
        ("  3 function calls in 0.1 seconds\n\n   Ordered by: standard name\n", "cProfile -o"),
        ("-----\nProfile data file 'callgrind.out.7' (creator: callgrind-3)\n", "file itself"),
        ("desc: (none)\ncmd: ./app\nsnapshot=0\nheap_tree=empty\n", "--xtree-memory"),
        ("Type: cpu\nShowing nodes accounting for 7ms, 100% of 7ms total\n", "profile itself"),
        ("heap profile: 1: 8 [2: 16] @ heap/1048576\n1: 8 [2: 16] @ 0x40100a\n", "pprof -proto"),
        (
            "# Samples: 2K\n# Children      Self  Command\n  99.00%  1.00%  app  main\n",
            "perf report",
        ),
        ("    44.46%     0.00%  app  app  [.] main\n       |\n       ---0\n", "perf report"),
        ("heap_v2/524288\n  t*: 1: 8 [0: 0]\n@ 0x40100a\n", "jeprof --collapsed"),
        (
            "[09:00:00] Top 10 stacks:\n\t8 bytes in 1 allocations from stack\n\t\tf+0x1\n",
            "memleak",
        ),
        ('{"meta": {"interval": 1, "markerSchema": []}, "threads": []}', "Firefox Profiler"),
        ('{"libs": [], "threads": [{"stackTable": {"length": 0}}]}', "samply"),
        ('{"$schema": "https://www.speedscope.app/file-format-schema.json"}', "folded stacks"),
        ('{"profiles": [{"events": [{"at": 0}]}], "activeProfileIndex": 0}', "speedscope"),
        ('{"head": {"callFrame": {}, "selfSize": 0, "children": []}}', "--cpu-prof"),
        ('{"type": "attached_probes", "data": {"probes": 1}}\n{"type": "map"}\n', "-f json"),
        ('{"name": "app", "version": "1.0"}', "no profile that callviz recognises"),
        (b"FLR\0\0\2\0\1" + bytes(60), "Java Flight Recorder"),
        (struct.pack("<8I", 0xFEEDFACF, 0x100000C, 0, 2, 0, 0, 0, 0), "Mach-O"),
        (struct.pack(">8I", 0xCAFEBABE, 2, 0x1000007, 3, 0, 0, 0, 0), "Mach-O"),
    ],
)
def test_the_message_gives_the_cure(content, cure):
    assert cure in callviz(stdin=content, status=1).err


def test_a_mark_in_a_name_misleads_nothing():
    assert profile(stdin="main;BZh;# Total Lost Samples: 3\nmain 4\n")["total"] == 7
