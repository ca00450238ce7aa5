"""The commands, formats and exit statuses that programs are written against."""

import csv
import io
import json
import os
import pty
import re
from contextlib import suppress

import pytest

from harness import finish, statuses

QUICK = ("--budget", "100ms")


def test_json_has_every_field_of_the_contract(mlrace):
    run = mlrace.json("run", mlrace.sleeper("slow", 20), mlrace.sleeper("fast", 2), "--batch", "4")
    (case,) = run["cases"]
    slow, fast = case["results"]

    assert run["schema"] == 1
    assert run["machine"]["cores"] >= 1
    assert [case[key] for key in ("model", "task", "batch", "seq")] == [None, "forward", 4, 128]
    assert [case[key] for key in ("precision", "device", "replicas")] == ["fp32", "cpu", 1]
    assert (case["verdict"]["kind"], case["verdict"]["fastest"]) == ("winner", ["fast"])
    assert (slow["status"], slow["reason"], slow["stack"]) == ("ok", None, "script")
    latency = slow["latency_ms"]
    assert latency["low"] <= latency["median"] <= latency["high"]
    assert latency["mean"] >= 20
    assert latency["p99"] is None
    assert slow["throughput"] == {
        "value": pytest.approx(4000 / latency["median"]),
        "unit": "samples/s",
    }
    assert 1 < slow["ratio"]["low"] <= slow["ratio"]["value"] <= slow["ratio"]["high"]
    assert fast["ratio"]["value"] == 1
    assert min(slow["load_ms"], slow["first_call_ms"], slow["peak_rss_mib"]) > 0
    assert (fast["agreement"]["state"], fast["agreement"]["error"]) == ("match", 0)
    assert "python" in fast["versions"]

    timed = "SELECT count(*) FROM samples WHERE phase = 'timed' AND contender = 'slow'"
    assert mlrace.query(timed) == [(slow["steps"],)]
    assert mlrace.json("show", "last") == mlrace.json("show", run["run"]) == run
    assert [entry["run"] for entry in mlrace.json("list")] == [run["run"]]


def test_script_is_given_its_case(mlrace):
    report = "Path('case').write_text(repr(vars(case)))"
    mlrace(
        "run", mlrace.stack("a", prepare=report), "--batch=3", "--seq=7", "--seed=5", "--threads=1",
        "--task=train", "--precision=bf16", "--set=a:size=big", *QUICK,
    )  # fmt: skip
    assert eval(mlrace.wait_for("case")) == {
        "batch": 3, "seq": 7, "seed": 5, "threads": 1, "task": "train", "precision": "bf16",
        "device": "cpu", "model_dir": None, "inputs": {}, "options": {"size": "big"},
        "api": "low", "new_tokens": None, "rank": None, "replicas": 1,
    }  # fmt: skip


def test_one_thread_means_one_core(mlrace):
    report = """
        cpus = len(os.sched_getaffinity(0))
        Path('cpus').write_text(f"{cpus} {os.environ['OMP_NUM_THREADS']}")
    """
    mlrace("run", mlrace.stack("a", prepare=report), "--threads", "1", *QUICK)
    assert mlrace.wait_for("cpus") == "1 1"


@pytest.mark.parametrize(
    ("variables", "keeps"), [({}, True), ({"MALLOC_TRIM_THRESHOLD_": "0"}, False)]
)
def test_worker_keeps_the_memory_that_its_steps_free(mlrace, variables, keeps):
    mlrace.env.update(variables)
    step = """
        import resource
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        [b"x" * 2**20 for _ in range(16)]
        faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
        with open("faults", "a") as log:
            print(faults, file=log)
        return [1.0]
    """
    mlrace("run", mlrace.stack("a", step), *QUICK)
    assert (int(mlrace.wait_for("faults").split()[-1]) < 4) == keeps


def test_workers_get_no_token_and_no_hub(mlrace):
    mlrace.env["HF_TOKEN"] = "secret"
    report = "Path('env').write_text(f\"{os.getenv('HF_TOKEN')} {os.getenv('HF_HUB_OFFLINE')}\")"
    mlrace("run", mlrace.stack("a", prepare=report), *QUICK)
    assert mlrace.wait_for("env") == "None 1"


def test_first_contender_is_the_reference(mlrace):
    case = mlrace.case(
        mlrace.stack("first", "return {'y': [[1, 2]], 'z': 3}"),
        mlrace.stack("same", "return {'z': 3.0, 'y': [[1.0, 2.0]]}"),
        mlrace.stack("other", "return {'y': [[1, 2]], 'z': 4}"),
        mlrace.stack("silent", "return None"),
        *QUICK,
        status=1,
    )
    states = {name: result["agreement"]["state"] for name, result in case["results"].items()}
    assert states == {"first": "match", "same": "match", "other": "mismatch", "silent": "unchecked"}
    assert statuses(case)["other"] == "wrong_output"
    assert "other" not in case["verdict"]["fastest"]
    assert "unchecked" in case["verdict"]["sentence"]


def test_classic_protocol_makes_exactly_the_calls_asked_for(mlrace):
    stack = mlrace.stack("a", "Path('calls').write_text(str(calls))")
    done = mlrace("run", stack, "--protocol", "classic", "--warmup", "3", "--repeats", "7")
    assert mlrace.wait_for("calls") == "10"
    assert "classic protocol" in done.stdout
    assert "mean ms" in done.stdout


def test_output_file_takes_the_format_of_its_extension(mlrace):
    done = mlrace("run", mlrace.stack("a"), "--batch", "2,1", "--output", "out.csv", *QUICK)
    rows = list(csv.DictReader(io.StringIO((mlrace.folder / "out.csv").read_text())))
    assert [(row["batch"], row["name"], row["status"]) for row in rows] == [
        ("2", "a", "ok"),
        ("1", "a", "ok"),
    ]
    assert "median ms" in done.stdout
    assert "| contender | median ms |" in mlrace("show", "last", "--format", "markdown").stdout


def test_unwritable_output_is_refused_before_any_work(mlrace):
    stack = mlrace.stack("a", prepare="Path('ran').touch()")
    assert "No such file" in mlrace.refusal("run", stack, "--output", "absent/out.json")
    assert "is a folder" in mlrace.refusal("run", stack, "--output", ".")
    assert not (mlrace.folder / "ran").exists()


def test_output_that_fails_late_loses_nothing(mlrace):
    done = mlrace("run", mlrace.stack("a"), "--format=json", "--output=/dev/full", *QUICK, status=1)
    assert json.loads(done.stdout) == mlrace.json("show", "last")
    assert "No space left" in done.stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["rnu"], "unknown command 'rnu'; did you mean 'run'?"),
        (["run", "tiny-bert", "--bacth", "2"], "unknown option --bacth; did you mean '--batch'?"),
        (["run", "tiny-bert", "--stack", "onxruntime"], "did you mean 'onnxruntime'?"),
        (["run", "tiny-bert", "--batch", "-1"], "--batch cannot be '-1'"),
        (["run", "tiny-bert", "--batch"], "--batch"),
        (["run", "tiny-bert", "--format", "jsno"], "did you mean 'json'?"),
        (["run", "tiny-bert", "--device", "cuda:99"], "there is no "),
        (["run", "tiny-bert", "--python", "/absent"], "cannot run the Python /absent"),
        (["run", "tiny-bert", "--inputs", "absent.txt"], "No such file"),
        (["run"], "needs a MODEL"),
        (["show"], "show needs a RUN"),
        (["show", "a", "b"], "one argument too many"),
        (["resume", "nothing"], "there is no run 'nothing'"),
        (["cache", "clear", "exprots"], "did you mean 'exports'?"),
    ],
)
def test_bad_usage_gets_one_line(mlrace, args, message):
    assert message in mlrace.refusal(*args)


def test_stacks_lists_the_catalogue(mlrace):
    stacks = {stack["name"]: stack for stack in mlrace.json("stacks")}
    assert {"torch", "torch-script", "torch-compile", "tf-eager", "tf", "tf-xla", "jax"} < set(
        stacks
    )
    assert stacks["onnxruntime"]["installed"] is False


def on_terminal(mlrace, *args):
    ours, theirs = pty.openpty()
    mlrace.env["TERM"] = "xterm"
    process = mlrace.start(*args, stdout=theirs, stderr=theirs)
    os.close(theirs)
    screen = b""
    with suppress(OSError):  # Raised once the other end has closed.
        while chunk := os.read(ours, 4096):
            screen += chunk
    os.close(ours)
    finish(process)
    return screen.decode()


def test_terminal_gets_live_progress_and_colour_unless_refused(mlrace):
    colour = re.compile(r"\x1b\[\d+m")
    mlrace.env.pop("NO_COLOR", None)
    screen = on_terminal(
        mlrace, "run", mlrace.sleeper("a", 60), mlrace.sleeper("b", 60), "--budget=1.5s"
    )
    assert re.search(r"\r\x1b\[K.*round \d+.*about .* left", screen)
    assert colour.search(screen)
    mlrace.env["NO_COLOR"] = "1"
    assert not colour.search(on_terminal(mlrace, "show", "last"))


def test_pipe_gets_plain_lines(mlrace):
    done = mlrace("run", mlrace.stack("a"), *QUICK)
    assert done.stderr == "[1/1] batch 1 x seq 128\n"
    assert "\x1b" not in done.stdout
