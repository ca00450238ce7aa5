import json

import pytest

from results import case, result, write_run

WIDE = "model,1x8,1x64,2x8\nbert-base-cased,0.015,0.25,N/A\ngpt2,1.5,2,0.125\n"
LONG = (
    "model,batch_size,sequence_length,result\n"
    "bert-base-cased,1,8,0.015\nbert-base-cased,1,64,0.25\nbert-base-cased,2,8,N/A\n"
    "gpt2,1,8,1.5\ngpt2,1,64,2\ngpt2,2,8,0.125\n"
)
MS = {
    ("bert-base-cased", 1, 8): 15,
    ("bert-base-cased", 1, 64): 250,
    ("bert-base-cased", 2, 8): None,
    ("gpt2", 1, 8): 1500,
    ("gpt2", 1, 64): 2000,
    ("gpt2", 2, 8): 125,
}
SAVINGS = {
    "clean": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "tabs": lambda text: text.replace(",", "\t").encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ",").encode(),
    "title": lambda text: f"My results,,,\n\n{text}".encode(),
    "empty rows": lambda text: text.replace("\n", "\n,,,\n\n").encode(),
    "letter case": lambda text: text.replace("model", "Model").replace("x8", "X8").encode(),
    "totals": lambda text: f"{text}Total,9,9,9\n".encode(),
    "n/a": lambda text: text.replace("N/A", "n/a").encode(),
}


def write(mlrace, content, name="old.csv"):
    (mlrace.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def medians(run):
    return {
        (one["model"], one["batch"], one["seq"]): one["results"][0]["latency_ms"]["median"]
        for one in run["cases"]
    }


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("text", [WIDE, LONG], ids=["2019", "2020"])
def test_csv_gives_the_same_figures_however_it_was_saved(mlrace, text, saving):
    assert medians(mlrace.json("import", write(mlrace, SAVINGS[saving](text)))) == MS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,b\n1,2\n", "no line is a header"),
        ("model;1x8\ngpt2;1,250\n", "'1,250' is ambiguous"),
        ("model;1x8;1x64\ngpt2;0,5;0.5\n", "write them all one way"),
        ("model,1x8\ngpt2,0,5\n", "line 2 has 3 cells"),
        ("model,1x8\ngpt2,fast\n", "line 2: 'fast' is not"),
        ("model,1x8\ngpt2,-1\n", "line 2: '-1' is not"),
        ("model,1x8\ngpt2,1\ngpt2,2\n", "another figure in line 2"),
        ('model,1x8\n"gpt2,1\n', "never closed"),
        ("model,batch_size,sequence_length,result\ngpt2,1,8,1345\n", "megabytes or seconds"),
        ('{"schema": 1, "cases": [', "damaged"),
        ('{"schema": 2, "cases": []}', "upgrade mlrace"),
        ('{"schema": 1, "cases": [{"batch": "one"}]}', 'case 1: batch: "one" is not a count'),
        ('{"other": 1}', "neither"),
    ],
)
def test_file_that_cannot_be_read_one_way_is_refused_and_stores_nothing(mlrace, content, cause):
    assert cause in mlrace.refusal("import", write(mlrace, content))
    assert mlrace.json("list") == []


def test_flags_settle_what_is_ambiguous(mlrace):
    file = write(mlrace, "model;1x8\ngpt2;1,250\n")
    assert medians(mlrace.json("import", file, "--decimal=comma")) == {("gpt2", 1, 8): 1250}
    file = write(mlrace, "model,batch_size,sequence_length,result\ngpt2,1,8,1345\n")
    (one,) = mlrace.json("import", file, "--unit=MB")["cases"][0]["results"]
    assert (one["peak_rss_mib"], one["latency_ms"]["median"]) == (1345, None)


def test_imported_figures_are_marked_and_can_be_compared(mlrace):
    run = mlrace.json("import", write(mlrace, WIDE), "--stack=torch")
    assert (run["imported"]["file"], run["imported"]["format"]) == ("old.csv", "transformers-2019")
    for command in (["list"], ["show", "old"], ["show", "old", "--format=markdown"]):
        assert "imported" in mlrace(*command).stdout.lower()
    assert "transformers-2019" in mlrace("show", "old", "--format=csv").stdout
    assert "was imported" in mlrace.refusal("resume", "old")

    now = write_run(mlrace, "now", case(result("torch", 150), model="openai-community/gpt2", seq=8))
    (matchup,) = mlrace.json("compare", "old", now)["matchups"]
    assert (matchup["shift"], matchup["ratio"]["value"]) == ("faster", pytest.approx(0.1))


def test_own_json_comes_back_whole_and_only_once(mlrace):
    stacks = (mlrace.sleeper("a", 1), mlrace.sleeper("b", 5), mlrace.stack("c", "1 / 0"))
    mlrace("run", *stacks, "--batch=1,2", "--budget=1s", "--output=run.json", status=1)
    original = json.loads((mlrace.folder / "run.json").read_text())
    mlrace.env["MLRACE_HOME"] = str(mlrace.folder / "elsewhere")
    mlrace("import", "run.json")
    assert "has it already" in mlrace("import", "run.json").stderr
    assert len(mlrace.json("list")) == 1
    stored = mlrace.json("show", original["run"])
    assert stored["imported"]["format"] == "mlrace"
    assert {**stored, "imported": None} == original


def test_another_run_of_the_same_name_replaces_nothing(mlrace):
    mlrace("import", write(mlrace, WIDE))
    assert mlrace.json("import", write(mlrace, "model,1x8\ngpt2,3\n"))["run"] == "old-2"
    assert medians(mlrace.json("show", "old")) == MS


def test_optimum_benchmark_report_is_read_with_or_without_its_config(mlrace):
    latency = {"unit": "s", "values": [0.02] * 9, "mean": 0.02, "p50": 0.02, "stdev": 0}
    forward = {
        "latency": latency,
        "throughput": {"unit": "samples/s", "value": 200},
        "memory": {"unit": "MB", "max_ram": 1048.576},
    }
    config = {
        "backend": {"name": "pytorch", "version": "2.8.0", "model": "gpt2", "device": "cpu"},
        "scenario": {"input_shapes": {"batch_size": 4, "sequence_length": 16}},
        "environment": {"cpu": " Some CPU", "transformers_version": "4.53.3"},
    }
    whole = json.dumps({"config": config, "report": {"forward": forward}})
    run = mlrace.json("import", write(mlrace, whole, "benchmark.json"))
    (one,) = run["cases"][0]["results"]
    assert (medians(run), run["machine"]["cpu"]) == ({("gpt2", 4, 16): 20}, "Some CPU")
    assert (one["stack"], one["steps"], one["peak_rss_mib"]) == ("torch", 9, pytest.approx(1000))
    assert one["versions"] == {"torch": "2.8.0", "transformers": "4.53.3"}

    alone = write(mlrace, json.dumps({"forward": forward}), "benchmark_report.json")
    assert medians(mlrace.json("import", alone)) == {(None, 4, None): 20}
    write(mlrace, json.dumps(config), "benchmark_config.json")
    assert medians(mlrace.json("import", alone)) == medians(run)


def test_generation_report_keeps_its_mean_and_median_apart(mlrace):
    def timed(*values):
        return {"latency": {"unit": "s", "values": values, "mean": sum(values) / len(values)}}

    def imported(environment):
        report = {"prefill": timed(0.1, 0.1, 0.4), "decode": timed(1, 1, 4)}
        report["decode"]["memory"] = {"unit": "MB", "max_ram": 100, "max_process_vram": 0}
        config = {"scenario": {"input_shapes": {"batch_size": 1}}, "environment": environment}
        text = json.dumps({"config": config, "report": report})
        return mlrace.json("import", write(mlrace, text, "benchmark.json"))

    run = imported({"gpu": ["A10G", "A10G"], "gpu_vram_mb": 2 * 24 * 2**30})
    (one,) = run["cases"][0]["results"]
    assert (one["latency_ms"]["median"], one["latency_ms"]["mean"]) == pytest.approx((1100, 2200))
    assert (one["first_token_ms"], one["peak_device_mib"]) == (pytest.approx(100), None)
    assert [gpu["memory_mib"] for gpu in run["machine"]["gpus"]] == [24 * 1024] * 2
    (unknown,) = imported({"gpu": ["A10G"]})["machine"]["gpus"]
    assert (unknown["memory_mib"], unknown["cuda"]) == (None, None)


def test_report_of_one_contest_does_not_count_it_as_many(mlrace):
    contest = case(result("a"), result("b"), verdict={"kind": "tie", "fastest": ["a", "b"]})
    mlrace("report", write_run(mlrace, "a", contest, case(result("a"))), "--output=page.html")
    page = (mlrace.folder / "page.html").read_text()
    assert "The only case with two results has no winner." in page
