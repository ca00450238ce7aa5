"""Every race ends with a contender to take, and an unresolved one can go on."""

import json
import signal

import pytest

from harness import by_name, finish
from results import case, result, write_run


def timed_samples(mlrace, name):
    return mlrace.query(
        f"SELECT round, wall_ns FROM samples WHERE contender = '{name}' AND phase = 'timed'"
    )


def scripted(mlrace, name, ms, step="pass"):
    """Its worker's clock says that a step takes `ms`, however busy the machine is."""
    clock = "now = [0]; time.perf_counter_ns = lambda: now[0]"
    return mlrace.stack(name, f"{step}\nnow[0] += {ms * 1_000_000}; return [1.0]", clock)


def start_unresolved(mlrace, step="pass"):
    stacks = [
        scripted(mlrace, "a", 60, step),
        scripted(mlrace, "b", 64),
        scripted(mlrace, "c", 200),
    ]
    broken = mlrace.stack("d", "1 / 0")
    first = mlrace.case(*stacks, broken, "--launches=1", "--rounds=6", status=1)
    assert first["verdict"]["kind"] == "unresolved"
    return first


def test_unresolved_race_advises_and_then_goes_on_from_its_samples(mlrace):
    first = start_unresolved(mlrace)
    assert first["verdict"]["choice"] == {"name": "a", "at_most": pytest.approx(0.04, abs=0.01)}
    assert first["verdict"]["needs_s"] > 0
    assert "Take a: ahead so far." in first["verdict"]["sentence"]
    assert "add a --budget" in mlrace("resume", "last", status=1).stderr
    before = timed_samples(mlrace, "a")

    command = mlrace("show", "last").stdout.splitlines()[-1].split()
    assert command[:2] == ["mlrace", "resume"]
    second = by_name(mlrace.json(*command[1:], status=1)["cases"][0])
    assert second["verdict"]["kind"] == "winner"
    assert second["verdict"]["choice"] == {"name": "a", "at_most": 0}
    assert second["verdict"]["needs_s"] is None
    after = timed_samples(mlrace, "a")
    assert after[: len(before)] == before
    assert [number for number, _ in after] == list(range(1, second["rounds"] + 1))
    assert second["results"]["a"]["steps"] == len(after)
    for name in "cd":
        assert second["results"][name] == first["results"][name]
    assert by_name(mlrace.json("show", "last")["cases"][0]) == second
    assert "nothing left" in mlrace("resume", "last", "--budget=1s", status=1).stderr


def test_interrupted_resume_keeps_the_verdict_and_the_samples(mlrace):
    wait = "while Path('hold').exists() and calls > 5: Path('holding').write_text('yes')"
    first = start_unresolved(mlrace, wait)
    (mlrace.folder / "hold").touch()
    process = mlrace.start("resume", "last", "--budget=1m", "--format=json")
    mlrace.wait_for("holding")
    process.send_signal(signal.SIGINT)
    assert by_name(json.loads(finish(process, 130).stdout)["cases"][0]) == first
    (mlrace.folder / "hold").unlink()
    (last,) = mlrace.json("resume", "last", "--budget=1m", status=1)["cases"]
    assert last["verdict"]["kind"] == "winner"
    assert last["results"][0]["steps"] == len(timed_samples(mlrace, "a"))


def test_classic_protocol_cannot_go_on(mlrace):
    stacks = (scripted(mlrace, "a", 60), scripted(mlrace, "b", 64))
    verdict = mlrace.case(*stacks, "--protocol=classic", "--repeats=1")["verdict"]
    assert (verdict["kind"], verdict["choice"]) == ("unresolved", {"name": "a", "at_most": None})
    assert "more --repeats" in mlrace("resume", "last", "--budget=1s").stderr


@pytest.mark.parametrize(
    ("yardstick", "cores", "finding"),
    [(1.0, 2, "TOO SLOW"), (1.5, 2, "cannot tell"), (1.5, 0, "TOO SLOW")],
)
def test_slower_machine_is_no_regression_of_a_step_that_computes(mlrace, yardstick, cores, finding):
    def run(name, ms, yardstick_ms):
        timed = result("torch", ms, yardstick_ms=yardstick_ms, cores_used=cores)
        return write_run(mlrace, name, case(timed))

    runs = (run("before", 10, 1), run("after", 15, yardstick), "--fail-if-slower=5%")
    assert finding in mlrace("compare", *runs, status=3 if finding == "TOO SLOW" else 0).stdout


def test_program_that_takes_one_core_may_hold_up_every_thread(mlrace):
    def run(name, ms, **more):
        timed = result("torch", ms, yardstick_ms=1, cores_used=2)
        return write_run(mlrace, name, case(timed, threads=2, **more))

    runs = (run("before", 10), run("after", 30, foreign_cores=0.7), "--fail-if-slower=5%")
    assert "cannot tell" in mlrace("compare", *runs).stdout


def test_every_run_on_the_cpu_times_the_yardstick(mlrace):
    (timed,) = mlrace.case(mlrace.sleeper("a", 1), "--budget=0.2s")["results"].values()
    assert timed["yardstick_ms"] > 0


def test_pipe_hears_from_a_long_step(mlrace):
    process = mlrace.start("run", mlrace.stack("a", "time.sleep(100)"))
    assert process.stderr.readline().startswith("[1/1]")
    assert process.stderr.readline().endswith(": warming up a (20 s so far)\n")
