#!/usr/bin/env python3
"""embed.py OUTPUT.c TABLE FILE...: write the files as a C table of cv_embedded_file."""

import sys
from pathlib import Path


def embed(table: str, files: list[Path]) -> str:
    lines = ['#include "callviz/base.h"']
    for number, path in enumerate(files):
        values = ",".join(map(str, path.read_bytes() + b"\0"))
        lines.append(f"static const unsigned char file{number}[] = {{{values}}};")
    lines.append(f"const cv_embedded_file {table}[] = {{")
    lines += [f'{{"{path.name}", (const char *)file{n}}},' for n, path in enumerate(files)]
    lines.append("{NULL, NULL}};\n")
    return "\n".join(lines)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(embed(sys.argv[2], [Path(name) for name in sys.argv[3:]]))
