"""Pictures: valid files of the right size, whatever the type and resolution."""

import struct
import zlib
from xml.etree import ElementTree

import pytest
from support import callviz

STACKS = "main;parse 300\nmain;draw;fill 700\n"


class Png:
    """Checks every checksum, and unpacks the rows on demand."""

    def __init__(self, data):
        assert data[:8] == b"\x89PNG\r\n\x1a\n"
        self.chunks = {}
        at = 8
        while at < len(data):
            (length,) = struct.unpack_from(">I", data, at)
            chunk = data[at + 4 : at + 8 + length]
            assert struct.unpack_from(">I", data, at + 8 + length) == (zlib.crc32(chunk),)
            self.chunks[chunk[:4]] = self.chunks.get(chunk[:4], b"") + chunk[4:]
            at += 12 + length
        assert list(self.chunks)[-1] == b"IEND"
        self.width, self.height, _, color = struct.unpack_from(">IIBB", self.chunks[b"IHDR"])
        self.channels = {2: 3, 6: 4}[color]

    def rows(self):
        """Rows of RGB bytes, with the filters undone."""
        data = zlib.decompress(self.chunks[b"IDAT"])
        stride = 1 + self.channels * self.width
        assert len(data) == stride * self.height
        rows = [bytes(stride - 1)]
        for at in range(0, len(data), stride):
            rows.append(self.unfilter(data[at], bytearray(data[at + 1 : at + stride]), rows[-1]))
        return rows[1:]

    def unfilter(self, kind, row, above):
        for i in range(len(row) if kind else 0):
            first = i < self.channels
            a = 0 if first else row[i - self.channels]
            b, c = above[i], 0 if first else above[i - self.channels]
            paeth = min((abs(b - c), 0, a), (abs(a - c), 1, b), (abs(a + b - 2 * c), 2, c))[2]
            row[i] = (row[i] + (a, b, (a + b) // 2, paeth)[kind - 1]) % 256
        return row

    def colors(self):
        step = self.channels
        return [[tuple(r[i : i + 3]) for i in range(0, len(r), step)] for r in self.rows()]

    def dpi(self):
        across, down, unit = struct.unpack(">IIB", self.chunks[b"pHYs"])
        assert (across, unit) == (down, 1)
        return across * 0.0254


def draw(*args, stdin=STACKS):
    return Png(callviz("-Tpng", *args, stdin=stdin).stdout)


def svg_points(data):
    root = ElementTree.fromstring(data)
    return [float(root.get(side).removesuffix("pt")) for side in ("width", "height")]


def test_png_has_the_same_pixels_as_cairos_own():
    options = ["-c", "color", "--dpi", "72"]
    ours = draw(*options).colors()
    cairos = Png(callviz("-Tpng:cairo:cairo", *options, stdin=STACKS).stdout).colors()
    assert len({color for row in ours for color in row}) > 10
    # Cairo leaves the outermost pixels partly transparent.
    assert [row[1:-1] for row in ours[1:-1]] == [row[1:-1] for row in cairos[1:-1]]


@pytest.mark.parametrize("theme", ["report", "dark"])
def test_png_is_opaque_to_its_edges(theme):
    picture = draw("-c", theme, "--dpi", "50")
    assert picture.channels == 3
    colors = picture.colors()
    for corner in (colors[0][0], colors[0][-1], colors[-1][0], colors[-1][-1]):
        assert corner == pytest.approx(colors[2][2], abs=1)


@pytest.mark.parametrize("dpi", [10, 37, 72, 96, 150, 300, 601])
def test_png_size_and_density_follow_dpi(dpi):
    width, height = svg_points(callviz("-Tsvg", stdin=STACKS).stdout)
    picture = draw("--dpi", dpi)
    assert len(picture.rows()) == picture.height
    assert picture.dpi() == pytest.approx(dpi, abs=0.02)
    slack = 1 + dpi / 72
    assert picture.width == pytest.approx(width * dpi / 72, abs=slack)
    assert picture.height == pytest.approx(height * dpi / 72, abs=slack)


def test_several_pictures_match_single_ones_and_only_rasters_have_dpi(tmp_path):
    names = ["a.png", "b.svg", "c.pdf", "d.png"]
    callviz("--dpi", "200", *(f"-o{name}" for name in names), stdin=STACKS, cwd=tmp_path)
    first, svg, pdf, second = ((tmp_path / name).read_bytes() for name in names)
    assert first == second == callviz("-Tpng", "--dpi", "200", stdin=STACKS).stdout
    assert svg == callviz("-Tsvg", stdin=STACKS).stdout
    assert {"main", "parse", "fill"} <= {t.strip() for t in ElementTree.fromstring(svg).itertext()}
    assert pdf.startswith(b"%PDF-")
    assert pdf.rstrip().endswith(b"%%EOF")


def test_long_picture_is_scaled_to_cairos_side_limit():
    chain = ";".join(f"f{i}" for i in range(400)) + " 100\n"
    done = callviz("-Tpng", "-c", "color", "--dpi", "300", stdin=chain)
    picture = Png(done.stdout)
    assert 32000 < picture.height <= 32767
    assert picture.dpi() < 300
    assert "dpi" in done.err


def test_large_picture_is_scaled_to_the_pixel_limit():
    stacks = "".join(f"main;a{i};b{i};c{i};d{i};e{i};f{i} 100\n" for i in range(12))
    done = callviz("-Tpng", "-c", "color", "--dpi", "2000", stdin=stacks)
    picture = Png(done.stdout)
    assert 99e6 < picture.width * picture.height <= 100e6
    assert "dpi" in done.err


@pytest.mark.parametrize(
    ("kind", "start"),
    [("ps", b"%!PS"), ("jpg", b"\xff\xd8"), ("plain", b"graph 1 "), ("dot_json", b"{")],
)
def test_other_graphviz_types(kind, start):
    assert callviz("-T", kind, stdin=STACKS).stdout.startswith(start)


@pytest.mark.parametrize("kind", ["pgn", "x11"])
def test_unknown_or_windowed_type_lists_the_known_ones(kind):
    message = callviz("-T", kind, stdin=STACKS, status=2).err
    assert f"'{kind}'" in message
    assert {"png", "svg", "pdf"} <= set(message.split())
