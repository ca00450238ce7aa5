"""Workers start side by side, and nothing that is timed has company."""

import signal

import pytest

from harness import state_of, statuses, wait_until

BRIEFLY = ("--overlap=2", "--budget=0.2s", "--launches=1")

# Neither can get ready until the other has begun.
MEETING = """
Path('{own}.here').write_text(str(os.getpid()))
while not Path('{other}.here').exists() or Path('hold').exists():
    time.sleep(0.01)
"""


def meeting(mlrace, step="return [1.0]"):
    return [mlrace.stack(a, step, MEETING.format(own=a, other=b)) for a, b in ("ab", "ba")]


def test_loads_overlap_and_say_so_but_your_own_calls_run_alone(mlrace):
    alone = """
    other = Path('a.here' if __file__.endswith('b.py') else 'b.here').read_text()
    assert Path(f'/proc/{other}/stat').read_text().rpartition(')')[2].split()[0] == 'T'
    """
    case = mlrace.case(*meeting(mlrace, alone), *BRIEFLY)
    for result in case["results"].values():
        assert result["status"] == "ok"
        assert (result["load_overlapped"], result["first_call_overlapped"]) == (True, False)
    assert "A time marked ~ was taken while" in mlrace("show", "last").stdout


def test_overlap_of_one_measures_each_start_alone(mlrace):
    case = mlrace.case(*meeting(mlrace), "--overlap=1", "--timeout=2s", "--budget=0.1s", status=1)
    assert statuses(case) == {"a": "timeout", "b": "ok"}
    assert not case["results"]["b"]["load_overlapped"]


@pytest.mark.parametrize(("fault", "status"), [("1 / 0", "crashed"), ("time.sleep(99)", "timeout")])
def test_failed_start_costs_only_its_row(mlrace, fault, status):
    stacks = (mlrace.sleeper("a", 1), mlrace.sleeper("b", 1, fault), mlrace.sleeper("c", 1))
    case = mlrace.case(*stacks, *BRIEFLY, "--timeout=3s", status=1)
    assert statuses(case) == {"a": "ok", "b": status, "c": "ok"}


def test_workers_that_fit_only_one_at_a_time_both_run(mlrace):
    hold = "global held; held = b'x' * 150_000_000; time.sleep(0.3)"
    stacks = [mlrace.sleeper(name, 1, hold) for name in "ab"]
    case = mlrace.case(*stacks, "--overlap=2", "--memory-limit=250M", "--rounds=1")
    assert statuses(case) == {"a": "ok", "b": "ok"}


def test_ctrl_z_stops_all_that_are_starting(mlrace):
    (mlrace.folder / "hold").touch()
    process = mlrace.start("run", *meeting(mlrace), *BRIEFLY)
    workers = [mlrace.wait_for(f"{name}.here") for name in "ab"]
    process.send_signal(signal.SIGTSTP)
    wait_until(lambda: {state_of(pid) for pid in (process.pid, *workers)} == {"T"})


@pytest.mark.usefixtures("gpu")
def test_on_a_gpu_starts_overlap_once_the_driver_is_seen_to_list_each_worker(mlrace):
    allocate = "Path(os.environ['STAND_IN_GPU'], 'held', str(os.getpid())).write_text('100')"
    stacks = [mlrace.sleeper(name, 1, allocate) for name in "ab"]
    run = mlrace.json("run", *stacks, "--device=cuda", "--batch=1,2", *BRIEFLY)
    for case, overlaps in zip(run["cases"], (False, True), strict=True):
        assert case["foreign_device_mib"] == 0
        for result in case["results"]:
            assert (result["load_overlapped"], result["peak_device_mib"]) == (overlaps, 100)
