"""How an SVG picture reads in a report's column, 170 mm wide."""

import itertools
import math
import re
from xml.etree import ElementTree

COLUMN, PAGE = 170 / 25.4 * 72, 229 / 25.4 * 72
ARIAL_EMS = {" ": 0.28, ".": 0.28, ",": 0.28, "%": 0.89, "M": 0.83, "G": 0.78}


def groups(svg, kind):
    return svg.findall(f".//{{*}}g[@class='{kind}']")


def texts(parent):
    return parent.findall(".//{*}text")


def pairs_in(numbers):
    return [tuple(map(float, xy)) for xy in re.findall(r"(-?[\d.]+),(-?[\d.]+)", numbers)]


def points_along(path):
    controls = pairs_in(path.get("d"))
    line = [controls[0]]
    for at in range(0, len(controls) - 1, 3):
        curve = controls[at : at + 4]
        steps = max(2, int(sum(map(math.dist, curve, curve[1:])) / 2))
        for t in (step / steps for step in range(1, steps + 1)):
            weights = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3
            terms = list(zip(weights, curve, strict=True))
            line.append(tuple(sum(w * point[axis] for w, point in terms) for axis in (0, 1)))
    return line


def ink(text):
    """The left, top, right and bottom of a label's figures."""
    size, words = float(text.get("font-size")), text.text

    def width(part):
        return size * sum(ARIAL_EMS.get(c, 0.556) for c in part)

    right = float(text.get("x")) + width(words) / 2
    baseline = float(text.get("y"))
    return right - width(words.strip()), baseline - 0.72 * size, right, baseline


def gap(box, line):
    left, top, right, bottom = box
    return min(
        math.hypot(max(left - x, 0, x - right), max(top - y, 0, y - bottom)) for x, y in line
    )


def cross(a, b):
    def side(p, q, r):
        return (q[0] - p[0]) * (r[1] - p[1]) > (q[1] - p[1]) * (r[0] - p[0])

    return any(
        side(p, q, r) != side(p, q, s) and side(r, s, p) != side(r, s, q)
        for p, q in itertools.pairwise(a[2:-2:4])
        for r, s in itertools.pairwise(b[2:-2:4])
        if math.dist(p, r) < 32
    )


def check_arrows(svg):
    arrows = {
        tuple(g.find("{*}title").text.split("->")): (points_along(g.find(".//{*}path")), texts(g))
        for g in groups(svg, "edge")
    }
    lines = [line for line, _ in arrows.values()]
    for (tail, head), (line, label) in arrows.items():
        assert all(gap(ink(text), other) > 0 for text in label for other in lines), "struck"
        assert not label or min(gap(ink(text), line) for text in label) <= 14, "adrift"
        back = arrows.get((head, tail), [[]])[0]
        assert all(math.dist(line[len(line) // 2], point) >= 5 for point in back), "merged"
    assert sum(cross(a, b) for a, b in itertools.combinations(lines, 2)) <= 2


def header_of(svg):
    drawn = {t for g in groups(svg, "node") + groups(svg, "edge") for t in texts(g)}
    return [t.text for t in texts(svg) if t not in drawn]


def check_page(data):
    """One page, text of 7 pt, a short header, and arrows that can be followed."""
    svg = ElementTree.fromstring(data)
    width, height = map(float, svg.get("viewBox").split()[2:])
    assert width <= COLUMN and height <= PAGE
    scale = float(re.search(r"scale\(([\d.]+)", svg.find("{*}g").get("transform"))[1])
    assert scale * min(float(t.get("font-size")) for t in texts(svg)) >= 7
    assert len(re.findall(r"[^\W\d_]{2,}", " ".join(header_of(svg)))) <= 45
    check_arrows(svg)
    return svg
