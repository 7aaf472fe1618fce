from collections import Counter


def pytest_terminal_summary(terminalreporter):
    """Says what was not tested, once for each reason."""
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(r.longrepr[2].removeprefix("Skipped: ").splitlines()[0] for r in skipped)
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"Skipped {count}: {reason}")
