"""Signals, full disks and other runs lose nothing and spoil nothing."""

import json
import os
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from harness import ROOT, finish, state_of, wait_until

QUICK = ("--budget", "100ms")

# Waits in the middle of the second case, for as long as the file `hold` exists.
HOLDING_STEP = """
    with open('log', 'a') as log:
        log.write(f'{case.batch}\\n')
    while case.batch == 2 and calls > 70 and Path('hold').exists():
        Path('holding').write_text(str(os.getpid()))
        time.sleep(0.01)
    time.sleep(0.0005)
"""


def start_held(mlrace, *args):
    (mlrace.folder / "hold").touch()
    process = mlrace.start("run", mlrace.stack("held", HOLDING_STEP), "--format=json", *args)
    mlrace.wait_for("holding")
    return process


def resume_and_list_batches(mlrace):
    for name in ("hold", "log"):
        (mlrace.folder / name).unlink(missing_ok=True)
    run = mlrace.json("resume", "last")
    assert run["complete"]
    assert [case["batch"] for case in run["cases"]] == [1, 2, 3]
    return run, sorted(set(mlrace.wait_for("log").split()))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_prints_what_is_known(mlrace, number):
    process = start_held(mlrace, "--batch=1,2,3", "--budget=1s")
    process.send_signal(number)
    done = finish(process, 130)
    first, second = json.loads(done.stdout)["cases"]
    assert (first["complete"], second["complete"]) == (True, False)
    assert second["results"][0]["steps"] > 0
    assert "mlrace resume" in done.stderr
    assert resume_and_list_batches(mlrace)[1] == ["2", "3"]


def test_resume_after_a_kill_measures_only_the_rest(mlrace):
    process = start_held(mlrace, "--batch=1,2,3", "--budget=1s")
    process.kill()
    process.wait()
    assert mlrace.query("SELECT count(*) FROM samples WHERE position = 1")[0][0] > 0
    (finished,) = mlrace.json("show", "last")["cases"]

    run, batches = resume_and_list_batches(mlrace)
    assert batches == ["2", "3"]
    assert run["cases"][0] == finished
    timed = mlrace.query("SELECT count(*) FROM samples WHERE position = 1 AND phase = 'timed'")
    assert timed == [(run["cases"][1]["results"][0]["steps"],)]
    assert "nothing left" in mlrace("resume", "last").stderr


def test_no_process_outlives_a_sigkill(mlrace):
    family = """
        detach = 'sleep 1000 >/dev/null & echo $!'
        daemon = subprocess.check_output(detach, shell=True, start_new_session=True)
        with open('pids', 'a') as pids:
            pids.write(f'{os.getpid()} {os.getppid()} {int(daemon)} ')
    """
    busy = mlrace.stack("busy", "Path('ready').write_text('yes'); time.sleep(1000)", family)
    process = mlrace.start(
        "run", mlrace.stack("paused", prepare=family), busy, "--overlap=1", start_new_session=True
    )
    mlrace.wait_for("ready")
    pids = mlrace.wait_for("pids").split()
    wait_until(lambda: state_of(pids[0]) == state_of(pids[2]) == "T")
    assert all(map(state_of, pids))
    assert b"mlrace" not in Path(f"/proc/{pids[1]}/cmdline").read_bytes(), "pkill -f would hit it"
    os.killpg(process.pid, signal.SIGKILL)
    wait_until(lambda: not any(map(state_of, pids)))


def test_ctrl_z_stops_the_worker_and_voids_the_round(mlrace):
    process = start_held(mlrace, "--batch=2", "--budget=1s")
    worker = mlrace.wait_for("holding")
    process.send_signal(signal.SIGTSTP)
    wait_until(lambda: state_of(process.pid) == state_of(worker) == "T")
    subprocess.run(["sleep", "1"], check=True)
    (mlrace.folder / "hold").unlink()
    process.send_signal(signal.SIGCONT)
    finish(process)
    assert mlrace.query("SELECT phase FROM samples WHERE wall_ns >= 1e9") == [("discarded",)]


def test_full_disk_keeps_every_finished_case(mlrace):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (250_000, 250_000))

    args = (
        "run",
        mlrace.sleeper("a", 1),
        "--batch=1,2,3,4,5,6,7,8,9,10,11,12",
        "--format=json",
        *QUICK,
    )
    done = mlrace(*args, preexec_fn=limit_files, status=1)
    printed = json.loads(done.stdout)["cases"]
    assert "mlrace resume" in done.stderr
    assert 0 < len(printed) < 12

    stored = mlrace.json("show", "last")["cases"]
    assert stored == printed[: len(stored)]
    assert len(stored) >= len(printed) - 1, "only the write that failed may be missing"
    assert mlrace.json("resume", "last")["complete"]


def test_second_run_waits_and_says_why(mlrace):
    first = start_held(mlrace, "--batch=2", "--budget=1s")
    second = mlrace.start("run", mlrace.stack("b", "assert not Path('hold').exists()"), *QUICK)
    assert "Waiting for another mlrace run" in second.stderr.readline()
    (mlrace.folder / "hold").unlink()
    finish(first)
    finish(second)


def test_contention_is_noticed(mlrace):
    hog = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        case = mlrace.case(
            mlrace.sleeper("a", 60), f"--threads={len(os.sched_getaffinity(0))}", "--budget=1s"
        )
    finally:
        hog.kill()
        hog.wait()
    assert case["foreign_cores"] > 0.2


@pytest.mark.parametrize(
    "dump", sorted((ROOT / "tests/data/stores").glob("v*.sql")), ids=lambda path: path.stem
)
def test_store_of_every_schema_version_opens_whole(mlrace, dump):
    mlrace.home.mkdir()
    with closing(sqlite3.connect(mlrace.home / "results.sqlite")) as store:
        store.executescript(dump.read_text())
    samples = mlrace.query("SELECT * FROM samples")
    assert_holds(mlrace.json("show", "last"), json.loads(dump.with_suffix(".json").read_text()))
    assert len(mlrace.query("SELECT * FROM samples")) == len(samples) > 0


def assert_holds(actual, expected):
    """Later releases may add keys, and reword a sentence, which is made from what is stored."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            if key == "sentence":
                assert all(name in actual[key] for name in expected["fastest"])
            else:
                assert_holds(actual[key], value)
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_holds(*pair)
    else:
        assert actual == expected
