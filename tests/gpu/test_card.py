"""What the driver tells of the card. Each of these needs the card to itself."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from harness import statuses

pytestmark = pytest.mark.alone


def products(mlrace, name, share=0.0):
    """A stack that holds a share of the card, and queues 1.1 TFLOP without waiting for it."""
    prepare = f"""
import torch
torch.manual_seed(0)
size = int({share} * torch.cuda.get_device_properties(0).total_memory)
globals()["ballast"] = torch.empty(size, dtype=torch.uint8, device=case.device)
matrix = torch.rand(8192, 8192, device=case.device)"""
    mlrace.stack(name, "return (matrix @ matrix)[0, :4]", prepare)
    return f"{name}=./{name}.py"


@contextmanager
def other_user():
    """A process that holds 4 GiB of the card. Yields its id."""
    hold = "import torch; x = torch.ones(2**30, device='cuda'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold], **pipes) as other:
        assert other.stdout.readline(), "it could not take the memory"
        yield other.pid
        other.communicate(b"\n")


def driver_lists(pid):
    """Whether the driver tells this process's memory, which in many containers it does not."""
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    rows = [row.split(", ") for row in subprocess.check_output(query, text=True).splitlines()]
    return any(listed == str(pid) and mib.isdigit() for listed, mib in rows)


def test_queued_work_is_timed_and_stays_under_the_ceiling(mlrace, race):
    report = mlrace.json("doctor")
    ceiling = next(one for one in report["ceilings"] if one["device"] == "cuda:0")
    case = race(None, [products(mlrace, "a")], "--rounds=12")
    result = case["results"]["a"]
    rate = 2 * 8192**3 / result["latency_ms"]["median"] * 1000
    assert 0 < rate <= ceiling["flop_per_s"]
    assert 10 < result["energy_j"] / result["latency_ms"]["median"] * 1000 < 2000  # Watts.
    assert case["foreign_device_mib"] == 0


def test_work_on_the_cpu_is_not_labelled_cuda(mlrace, race):
    mlrace.stack("a", "return torch.ones(2) + 1", "import torch")
    case = race(None, ["a=./a.py"], "--budget=0.2s", status=1)
    assert case["results"]["a"]["reason"] == "it ran on cpu, not on cuda"


def test_groups_where_they_do_not_fit_and_out_of_memory_where_one_does_not(mlrace, race):
    shares = {"a": 0.4, "b": 0.4, "c": 0.4, "huge": 1.1}
    stacks = [products(mlrace, name, share) for name, share in shares.items()]
    case = race(None, stacks, "--budget=2s", "--launches=1")
    assert statuses(case) == {**dict.fromkeys("abc", "ok"), "huge": "out_of_memory"}
    assert case["schedule"] == "grouped"


def test_model_that_outgrows_the_card_is_out_of_memory(race):
    args = ("--layers=1", "--batch=16384", "--seq=512", "--set=torch:attention=eager")
    case = race("bert-base-cased", ["torch"], *args, status=1)
    assert statuses(case) == {"torch": "out_of_memory"}
    assert "CUDA out of memory" in case["results"]["torch"]["reason"]


def test_another_user_is_named(mlrace, race):
    with other_user():
        case = race(None, [products(mlrace, "a")], "--rounds=12")
    assert case["foreign_device_mib"] >= 4096
    assert any("Other programs held" in caveat for caveat in case["verdict"]["caveats"])


def test_peak_memory_is_the_workers_own(mlrace, race):
    with other_user() as pid:
        is_listed = driver_lists(pid)
        case = race(None, [products(mlrace, "a")], "--rounds=12")
    peak = case["results"]["a"]["peak_device_mib"]
    if not is_listed:
        assert peak is None, "the driver gave no figure, so this one is made up"
        pytest.skip("the driver does not list this container's processes")
    assert 512 <= peak < 4096  # The matrix and the product, but not the other user's 4 GiB.
