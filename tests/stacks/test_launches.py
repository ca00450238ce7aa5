"""Workers share the import of their framework, and their figures do not show it."""

import json
import signal

import pytest

from checks import BRIEFLY, TINY, assert_all_match, run
from harness import by_name, state_of, wait_until
from stand_in.watched_python import wrap


@pytest.fixture
def watched(mlrace, python_of):
    return f"--python={wrap(python_of('torch'), mlrace.folder)}"


def imports(mlrace):
    return (mlrace.folder / "imports").read_text().split()


def test_set_up_reference_and_training_cases_share_one_import(mlrace, watched):
    model = mlrace.folder / "new.json"
    model.write_text(json.dumps({"model_type": "bert", "vocab_size": 77, **TINY["bert"]}))
    flags = ("--task=train", "--api=high", "--batch=1,2", "--seq=8", "--stack=a=torch,b=torch")
    for case in mlrace.json("run", model, *flags, watched, *BRIEFLY)["cases"]:
        assert_all_match(by_name(case), "ab")
    assert imports(mlrace) == ["torch"]


def test_each_launch_that_confirms_a_gap_has_an_import_of_its_own(mlrace, watched, config):
    flags = ("--stack=a=torch,b=torch", "--tie=0.01%", "--launches=3", "--rounds=200")
    launches = []
    # Two launches of the same code may show no gap to confirm.
    while len(launches) < 4 and max(launches, default=1) == 1:
        case = mlrace.case(config("bert"), *flags, "--budget=60s", watched)
        launches.append(max(result["launches"] for result in case["results"].values()))
    assert launches[-1] > 1
    assert imports(mlrace) == ["torch"] * sum(launches)


def test_gpu_keeps_its_workers_from_shape_to_shape(mlrace, watched, config, gpu):
    flags = ("--device=cuda", "--stack=a=torch,b=torch", "--batch=1,2,4", "--seq=8")
    for case in mlrace.json("run", config("bert"), *flags, watched, *BRIEFLY)["cases"]:
        assert_all_match(by_name(case), "ab")
        assert case["foreign_device_mib"] == 0
        assert [result["peak_device_mib"] for result in case["results"]] == [100, 100]
    assert imports(mlrace) == ["torch"]
    assert len(list((gpu / "held").iterdir())) == 2


def test_fork_has_the_memory_and_the_load_time_of_a_fresh_process(mlrace, config):
    flags = ("--task=train", "--batch=1,2", "--seq=8", "--stack=torch", *BRIEFLY)
    first, second = (c["results"][0] for c in mlrace.json("run", config("bert"), *flags)["cases"])
    mlrace.env["MLRACE_FORK"] = "0"
    fresh = run(mlrace, config("bert"), ["torch"], "--task=train", "--seq=8")["results"]["torch"]
    assert first["peak_rss_mib"] == pytest.approx(fresh["peak_rss_mib"], rel=0.05)
    # Both are mostly the same import.
    assert second["load_ms"] > first["load_ms"] / 2


def test_no_fork_outlives_a_killed_run(mlrace, watched, config, gpu):
    flags = ("--device=cuda", "--stack=torch", "--protocol=classic", "--repeats=1000000")
    process = mlrace.start("run", config("bert"), *flags, watched)
    held = gpu / "held"
    (worker,) = wait_until(lambda: list(held.iterdir()), seconds=300)
    process.send_signal(signal.SIGKILL)
    assert wait_until(lambda: state_of(worker.name) is None)


@pytest.mark.full
def test_later_shapes_are_compiled_side_by_side_and_keep_their_cold_call(mlrace, config):
    flags = ("--stack=torch-compile", "--seq=9,10,11", "--overlap=2", "--budget=0.5s")
    cases = mlrace.json("run", config("distilbert"), *flags)["cases"]
    results = [case["results"][0] for case in cases]
    assert [result["first_call_overlapped"] for result in results] == [False, True, True]
    assert [result["effective"]["compile_cache"] for result in results] == ["cold"] * 3
