"""The HTML report, in headless Chromium."""

import itertools

import pytest

from results import case, failure, result, write_run

PHONE = {"viewport": {"width": 360, "height": 740}}
CHARTS = """canvases => canvases.map(canvas => Chart.getChart(canvas).data.datasets.map(
    ({label, data}) => [label, data.map(point => point.ms ?? point.y)]))"""


def charts(page, section):
    """For each chart, its series' times."""
    return [dict(chart) for chart in page.locator(f"#{section} canvas").evaluate_all(CHARTS)]


def column(page, section, number):
    return page.locator(f"#{section} tbody td:nth-child({number})").all_inner_texts()


def grid(mlrace, name="grid", models=("bert",), **more):
    """jax wins at batch 1, and torch at batch 4."""

    def cell(model, batch, seq):
        cold = {"load_ms": 1000, "agreement": {"state": "match", "error": 1e-6}}
        eager, compiled = seq * batch, seq * batch**2 / 2
        torch = result("torch", eager, 900, first_call_ms=eager, **cold)
        jax = result("jax", compiled, 500, first_call_ms=compiled + 400, **cold)
        tf = failure("tf", "unsupported", "it lacks the model")
        return case(torch, jax, tf, model=model, batch=batch, seq=seq)

    cells = itertools.starmap(cell, itertools.product(models, (1, 4), (8, 128)))
    return write_run(mlrace, name, *cells, **more)


def test_real_race_opens_with_its_answer_and_ends_with_its_command(mlrace, report):
    stacks = (mlrace.sleeper("quick", 2), mlrace.sleeper("slow", 20), mlrace.stack("bad", "1 / 0"))
    run = mlrace.json("run", *stacks, status=1)
    page = report("last")
    assert page.locator("main p").first.inner_text() == "Take quick: the fastest."
    assert page.inner_text("#answer .command") == f"mlrace compare {run['run']} last"
    quick, slow, _ = run["cases"][0]["results"]
    medians = [one["latency_ms"]["median"] for one in (quick, slow)]
    assert list(charts(page, "times")[0].values()) == [pytest.approx(medians, rel=1e-3)]
    warm_up, timed = charts(page, "samples")
    assert warm_up["slow"][0] == pytest.approx(slow["first_call_ms"], rel=1e-3)
    assert len(timed["slow"]) == slow["steps"]
    assert "ZeroDivisionError" in page.inner_text("#absences")
    for fact in (run["command"], run["machine"]["cpu"], quick["versions"]["python"]):
        assert fact in page.inner_text("#setup")


def test_map_names_each_winner_and_chooses_the_case_that_is_drawn(mlrace, report):
    page = report(grid(mlrace))
    cells = page.locator("#map button")
    assert cells.all_inner_texts() == ["jax", "jax", "torch", "torch"]
    by_batch, by_seq = charts(page, "scaling")
    assert (by_batch["jax"], by_seq["torch"]) == ([250, 62.5], [8, 128])
    assert "jax does most at batch 1: 250 samples/s" in page.inner_text("#scaling")
    cells.last.click()
    assert list(charts(page, "times")[0].values()) == [[512, 1024]]
    assert charts(page, "trade-offs") == [{"torch": [512], "jax": [1024]}], "rounding is no error"


def test_page_has_no_empty_section_and_charts_a_real_error(mlrace, report):
    close = {"agreement": {"state": "close", "error": 0.01}}
    page = report(write_run(mlrace, "run", case(result("a", **close), result("b", 20, **close))))
    assert page.locator("#absences, #payoff, #summary").count() == 0
    assert len(charts(page, "trade-offs")) == 2


def test_compilation_pays_off_after_its_cost_over_its_saving(mlrace, report):
    assert column(report(grid(mlrace)), "payoff", 4) == ["100", "7", "never", "never"]


def test_tables_sort_by_value_and_filter_by_every_word(mlrace, report):
    page = report(grid(mlrace))
    header = page.locator("#results").get_by_role("button", name="median ms")
    header.click()
    times = [float(text) for text in column(page, "results", 3)]
    assert times == [4, 8, 32, 64, 64, 128, 512, 1024]
    header.click()
    page.fill("#results input", "JAX 128")
    assert [float(text) for text in column(page, "results", 3)] == [1024, 64]


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_page_fits_a_phone_in_either_scheme_and_marks_series_by_shape(
    mlrace, report, scheme, is_dark
):
    page = report(grid(mlrace, models=["a-long-name-" * 9]), color_scheme=scheme, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (int(background.removeprefix("rgb(").split(",")[0]) < 128) == is_dark
    shapes = "canvas => Chart.getChart(canvas).data.datasets.map(series => series.pointStyle)"
    assert len(set(page.locator("#scaling canvas").first.evaluate(shapes))) == 2


def test_whole_suite_draws_no_more_than_one_model_does(mlrace, report):
    one = report(grid(mlrace))
    suite = report(grid(mlrace, models=[f"model-{number}" for number in range(100)]))
    assert suite.locator("canvas").count() == one.locator("canvas").count() > 0
    assert len(column(suite, "results", 1)) == 20
    suite.get_by_role("button", name="Show all 800 rows").click()
    assert len(column(suite, "results", 1)) == 800


def test_runs_are_plotted_in_order_of_time_and_machines_side_by_side(mlrace, report):
    def run(day, ms, **more):
        started = f"2026-01-0{day}T00:00:00Z"
        return write_run(mlrace, f"day{day}", case(result("torch", ms)), started=started, **more)

    page = report(run(2, 20), run(1, 10), run(3, 15), run(4, 7, cpu="Other CPU"))
    assert charts(page, "history") == [{"torch": [10, 20, 15]}]
    assert list(charts(page, "machines")[0].values()) == [[15, 7]]
    assert "Other CPU" in page.inner_text("#across")
    assert "imported" in page.inner_text("#times")


def test_costs_stay_in_sight_beside_a_long_name_of_a_machine(mlrace, report):
    def run(name, ms, cpu):
        timed = result("torch", ms, throughput={"value": 1000 / ms, "unit": "samples/s"})
        return write_run(mlrace, name, case(timed), cpu=cpu)

    long_name = "Intel(R) Xeon(R) Platinum 8375C CPU @ 2.90GHz " * 3
    page = report(run("slow", 20, long_name), run("quick", 10, "Other CPU"), "--price=3.6")
    assert [float(text) for text in column(page, "cost", 4)] == [10, 20]
    assert "kJ" not in page.inner_text("#cost")
    assert page.locator("#cost .table").evaluate("box => box.scrollWidth <= box.clientWidth")


def test_names_and_messages_stay_text(mlrace, report):
    text = "</script><!--<img src=x onerror=alert(1)>{title}\"'&amp;"
    results = (result(text, versions={text: text}), result("b", 20), failure("c", reason=text))
    cases = [case(*results, model=text, batch=batch, workload=text) for batch in (1, 2)]
    runs = [write_run(mlrace, name, *cases, cpu=text, command=text, run=text) for name in "ab"]
    page = report(*runs)
    assert page.locator("img").count() == 0
    for section in ("answer", "times", "absences", "across", "results", "setup"):
        assert text in page.inner_text(f"#{section}")


def test_explanation_is_drawn_by_kind_and_its_names_stay_text(mlrace, report):
    ms = {"matrix products": {"jax": 8, "torch": 14}, "attention": {"jax": 2, "torch": 6}}
    kinds = [{"name": kind, "kind": kind, "flops": None, "ms": own} for kind, own in ms.items()]
    parts = [{**kind, "name": f"<b>{number}"} for number, kind in enumerate(kinds)]
    explained = case(result("jax"), result("torch", 20), parts=parts, kinds=kinds)
    page = report(write_run(mlrace, "explained", explained))
    bars = "canvas => Chart.getChart(canvas).data.datasets.map(({label, data}) => [label, data])"
    assert dict(page.locator("#parts canvas").evaluate(bars)) == {
        "matrix products": [8, 14],
        "attention": [2, 6],
    }
    assert "60% of the gap between torch and jax is matrix products" in page.inner_text("#parts")
    assert column(page, "parts", 1)[:2] == ["<b>0", "<b>1"]


def test_single_load_has_an_axis_to_be_drawn_on(mlrace, report, mock):
    mlrace("run", f"--stack={mock().url}", "--concurrency=2", "--window=0.1s", "--rounds=1")
    chart = report("last").locator("#load canvas").first
    axis = chart.evaluate(
        "one => [Chart.getChart(one).scales.x.min, Chart.getChart(one).scales.x.max]"
    )
    assert axis[0] < 2 < axis[1]


def test_race_of_servers_draws_latency_against_load(mlrace, report, mock):
    flags = ("--rate=80,40", "--window=0.1s", "--rounds=1", "--new-tokens=2")
    run = mlrace.json("run", f"--stack=<b>one={mock().url},two={mock(first_ms=20).url}", *flags)
    medians, first_tokens = charts(report("last"), "load")
    by_rate = [case["results"][1] for case in reversed(run["cases"])]
    assert list(medians) == ["<b>one", "two"]
    assert medians["two"] == [one["latency_ms"]["median"] for one in by_rate]
    assert first_tokens["two"] == [one["serving"]["ttft_ms"]["median"] for one in by_rate]
