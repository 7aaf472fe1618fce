"""-Thtml: the choice of metric and thread."""

from report_support import box, comparing, in_both_browsers, perf_samples

# cycles: 60 and 20 samples in main's thread, 120 in the worker. faults: 10 and 30.
PROFILE = (
    perf_samples(60, "parse", "main")
    + perf_samples(20, "hash", "main")
    + perf_samples(120, "hash", "clone3", thread="worker 2")
    + perf_samples(10, "parse", "main", event="faults")
    + perf_samples(30, "grow", "clone3", thread="worker 2", event="faults")
)


def shares(page):
    return {row[0]: row[1] for row in page.rows("#table tbody tr") if row[1] != "0%"}


@in_both_browsers
def test_the_table_details_and_flame_graph_follow_the_choice(page, show):
    show(stdin=PROFILE, address="#function=hash")
    assert shares(page) == {"hash": "70.0%", "parse": "30.0%"}
    assert page.texts("#thread option") == ["All threads", "worker [2]", "app [1]"]
    assert not page.isVisible("#chosen")

    page.selectOption("#thread", "app [1]")
    assert shares(page) == {"parse": "75.0%", "hash": "25.0%"}
    assert page.rows("#callers tbody tr") == [["main", "20.0k cycles", "100%", ""]]
    assert page.texts("#frames span") == ["all stacks", "main", "parse", "hash"]
    assert "call graph and the summary above stay with cycles" in page.textContent("#chosen")

    page.selectOption("#metric", "faults")
    assert shares(page) == {"parse": "100%"}
    assert "does not appear" in page.textContent("#details")
    assert "only 10 samples" in page.textContent("#chosen")
    page.selectOption("#thread", "")
    assert shares(page) == {"grow": "75.0%", "parse": "25.0%"}
    page.back()
    assert page.inputValue("#thread") == "app [1]"


def test_filters_apply_even_where_they_match_nothing(page, show):
    show("--hide", "parse", stdin=PROFILE, address="#thread=app+[1]")
    assert shares(page) == {"main": "75.0%", "hash": "25.0%"}
    page.selectOption("#thread", "worker [2]")
    assert shares(page) == {"hash": "100%"}
    show("--focus", "parse", stdin=PROFILE, address="#view=flame&thread=worker+[2]")
    assert page.listed() == []
    page.click(box("parse"))
    assert "does not appear" in page.textContent("#details")


def test_options_limit_the_choice(page, show):
    show("--metric=faults", "--thread=worker", stdin=PROFILE)
    assert shares(page) == {"grow": "100%"}
    assert page.count("select:visible") == 0


def test_threads_of_one_name_are_told_apart(page, show):
    show(stdin=perf_samples(3, "a", "main") + perf_samples(1, "b", "main", thread="app 11"))
    page.selectOption("#thread", "app [1]")
    assert shares(page) == {"a": "100%"}


def test_the_lightest_of_many_threads_are_counted(page, show):
    show(stdin="".join(perf_samples(i, "f", "main", thread=f"t {i}") for i in range(1, 21)))
    labels = [f"t [{i}]" for i in range(20, 4, -1)]
    assert page.texts("#thread option") == ["All threads", *labels, "4 more: use --thread"]


def test_a_comparison_pairs_threads_by_name(page, show, tmp_path):
    new = PROFILE.replace("worker 2", "worker 7") + perf_samples(
        120, "hash", "clone3", thread="worker 8"
    )
    show(*comparing(tmp_path, PROFILE, new))
    assert page.texts("#thread option") == ["All threads", "worker", "app"]
    page.selectOption("#thread", "worker")
    assert page.rows("#table tbody tr")[0][:2] == ["hash", "120k → 240k cycles ▲ 100%"]


def test_a_metric_that_one_side_lacks_is_not_offered(page, show, tmp_path):
    show(*comparing(tmp_path, perf_samples(9, "hash", "main"), PROFILE))
    assert page.texts("#metric option") == ["cycles"]


def test_library_code_is_folded_for_each_thread(page, show):
    libc = [("7000", name, "/usr/lib/libc.so.6") for name in ("_int_malloc", "malloc")]
    profile = PROFILE + perf_samples(20, *libc, "main")
    show(stdin=profile, address="#thread=app+[1]")
    assert shares(page) == {"parse": "60.0%", "hash": "20.0%", "malloc": "20.0%"}
    show("--no-fold", stdin=profile, address="#thread=app+[1]")
    assert shares(page)["_int_malloc"] == "20.0%"
