from collections import Counter
from contextlib import ExitStack
from functools import cache

import pytest
from report_support import browser
from support import callviz


@pytest.fixture(scope="session")
def launch():
    """Each browser is started once, when a test first needs it."""
    with ExitStack() as running:
        yield cache(lambda engine: running.enter_context(browser(engine)))


@pytest.fixture
def engine():
    return "chromium"


@pytest.fixture
def page(launch, engine):
    """Any error or request of the page's fails the test."""
    opened = launch(engine)
    opened.setViewportSize({"width": 1200, "height": 800})
    if engine == "chromium":
        opened.emulateMedia({"media": None, "colorScheme": "light"})
    return opened


@pytest.fixture
def show(page, tmp_path):
    """Writes an HTML report, and opens it at `address`."""

    def write_and_open(*args, address="", **options):
        callviz(*args, "-o", tmp_path / "report.html", **options)
        page.goto((tmp_path / "report.html").as_uri() + address)

    return write_and_open


def pytest_terminal_summary(terminalreporter):
    """Says what was not tested, once for each reason."""
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(r.longrepr[2].removeprefix("Skipped: ").splitlines()[0] for r in skipped)
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"Skipped {count}: {reason}")
