"""What mlrace does around a GPU, against a stand-in for the driver. tests/gpu has a real one."""

import csv
import io
import os

import pytest

from harness import statuses

QUICKLY = ("--device=cuda", "--budget=0.3s", "--launches=1")


def holder(mlrace, name, mib, step="time.sleep(0.002); return [1.0]", prepare=""):
    """A stack that takes `mib` of the card, or fails as a framework does if that is not free."""
    allocate = f"""
held = Path(os.environ["STAND_IN_GPU"], "held")
used = sum(int(p.read_text()) for p in held.iterdir() if Path("/proc", p.name).exists())
if used + {mib} > 1000:
    raise type("OutOfMemoryError", (RuntimeError,), {{}})("CUDA out of memory")
(held / str(os.getpid())).write_text("{mib}")
{prepare}"""
    return mlrace.stack(name, step, allocate)


def caveats(case):
    return " ".join(case["verdict"]["caveats"])


def test_missing_gpu_is_an_error_that_says_why(mlrace, gpu):
    def refusal(device):
        return mlrace.refusal("run", mlrace.sleeper("a", 1), "--device", device)

    assert "there is no cuda:2 among this machine's 2 GPUs" in refusal("cuda:2")
    assert "give cpu, cuda, or a card such as cuda:1" in refusal("cuda:-1")
    mlrace.env["CUDA_VISIBLE_DEVICES"] = ""
    assert "CUDA_VISIBLE_DEVICES='' hides every card" in refusal("cuda")
    (gpu / "held").rmdir()
    assert "does not start (Driver Not Loaded); use --device cpu" in refusal("cuda")
    assert "no GPU" in mlrace.refusal("legacy", "--torch", "--torch_cuda")


@pytest.mark.parametrize(
    ("visible", "device", "card"),
    [(None, "cuda", "a"), (None, "cuda:1", "b"), ("1,0", "cuda:1", "a"), ("GPU-b1", "gpu", "b")],
)
def test_worker_sees_only_its_card_and_preallocates_nothing(mlrace, gpu, visible, device, card):
    if visible:
        mlrace.env["CUDA_VISIBLE_DEVICES"] = visible
    names = ["CUDA_VISIBLE_DEVICES", "XLA_PYTHON_CLIENT_PREALLOCATE", "TF_FORCE_GPU_ALLOW_GROWTH"]
    seen = f"Path('seen').write_text(' '.join([case.device, *map(os.getenv, {names})]))"
    stack = holder(mlrace, "a", 100, prepare=seen)
    table = mlrace("run", stack, "--device", device, "--budget=0.1s").stdout
    assert mlrace.wait_for("seen") == f"cuda GPU-{card}123 false true"
    assert f" on Card {card} and " in table
    assert "GPU MiB" in table
    (row,) = csv.DictReader(io.StringIO(mlrace("show", "last", "--format=csv").stdout))
    assert (row["gpu"], row["peak_device_mib"]) == (f"Card {card}", "100")


def test_step_that_leaves_the_gpu_alone_gets_no_time(mlrace, gpu):
    case = mlrace.case(holder(mlrace, "a", 100), mlrace.sleeper("idle", 1), *QUICKLY)
    assert statuses(case) == {"a": "ok", "idle": "unsupported"}
    assert case["results"]["idle"]["reason"] == "it ran on cpu, not on cuda"
    assert case["results"]["idle"]["latency_ms"]["median"] is None


def test_clock_stops_after_the_queued_work(mlrace, gpu):
    (gpu / "queued_ms").write_text("30")
    case = mlrace.case(holder(mlrace, "a", 100, "return [1.0]"), *QUICKLY)
    assert case["results"]["a"]["latency_ms"]["median"] >= 30


def test_each_contender_has_its_own_memory_and_energy(mlrace, gpu):
    slow = holder(mlrace, "slow", 300, "time.sleep(0.1); return [1.0]")
    case = mlrace.case(holder(mlrace, "a", 100), slow, "--device=cuda")
    assert [result["peak_device_mib"] for result in case["results"].values()] == [100, 300]
    assert (case["foreign_device_mib"], case["throttled_by"]) == (0, [])
    assert case["schedule"] == "interleaved"
    assert "GPU" not in caveats(case)
    # The stand-in draws 200 W, and a busy machine can only stretch a step.
    energy = [result["energy_j"] for result in case["results"].values()]
    assert 0.4 <= energy[0] < 20 <= energy[1] < 200


def test_other_users_and_throttling_are_named_and_change_no_figure(mlrace, gpu):
    (gpu / "throttle").write_text(str(0x1 | 0x4 | 0x40))
    arrive = f"(held / '{os.getpid()}').write_text('500')"
    case = mlrace.case(holder(mlrace, "a", 100, prepare=arrive), "--device=cuda", "--rounds=10")
    assert case["results"]["a"]["peak_device_mib"] == 100
    assert case["results"]["a"]["energy_j"] is None
    assert "Other programs held 500 MiB of the GPU" in caveats(case)
    assert "The GPU was throttled by heat and its power limit." in caveats(case)


@pytest.mark.parametrize("in_container", [False, True])
def test_contenders_that_do_not_fit_together_race_in_groups(mlrace, gpu, in_container):
    if in_container:
        (gpu / "hide_pids").touch()
    (gpu / "held" / str(os.getpid())).write_text("100")
    stacks = [
        holder(mlrace, name, mib) for name, mib in zip("abcd", (400, 400, 400, 950), strict=True)
    ]
    case = mlrace.case(*stacks, *QUICKLY)
    assert statuses(case) == {**dict.fromkeys("abc", "ok"), "d": "out_of_memory"}
    assert case["schedule"] == "grouped"
    assert case["foreign_device_mib"] == 100
    for name in "abc":
        assert case["results"][name]["peak_device_mib"] == (None if in_container else 400)
        assert case["results"][name]["load_ms"] > 0


def test_two_that_do_not_fit_together_alternate(mlrace, gpu):
    case = mlrace.case(holder(mlrace, "a", 600), holder(mlrace, "b", 600), *QUICKLY)
    assert statuses(case) == dict.fromkeys("ab", "ok")
    assert case["schedule"] == "alternating"


def test_dry_run_picks_the_packages_that_the_driver_runs(mlrace, gpu):
    args = ("run", "mistral-7b", "--device=cuda", "--stack=jax", "--dry-run")
    assert "needs CUDA 13, and driver 550.1 runs only CUDA 12" in mlrace(*args, status=1).stderr
    mlrace.env["UV_TORCH_BACKEND"] = "auto"
    table = mlrace(*args).stdout
    assert "jax for CUDA 12" in table
    assert "will not fit" in table


def test_card_before_turing_gets_cuda_12_whatever_the_driver_runs(mlrace, gpu):
    args = ("run", "mistral-7b", "--device=cuda", "--stack=jax", "--dry-run")
    (gpu / "cuda").write_text("13")
    (gpu / "capability").write_text("75")
    assert "jax for CUDA 13" in mlrace(*args).stdout
    (gpu / "capability").write_text("70")
    assert "needs CUDA 13, which does not run on the Card a" in mlrace(*args, status=1).stderr
    mlrace.env["UV_TORCH_BACKEND"] = "cu126"
    assert "jax for CUDA 12" in mlrace(*args).stdout


@pytest.mark.parametrize("visible", [None, "0", "GPU-a123", "MIG-m123"])
def test_container_with_one_partition_races_on_it(mlrace, gpu, visible):
    (gpu / "mig").touch()
    (gpu / "capability").write_text("90")
    if visible:
        mlrace.env["CUDA_VISIBLE_DEVICES"] = visible
    seen = "Path('seen').write_text(os.environ['CUDA_VISIBLE_DEVICES'])"
    run = mlrace.json("run", holder(mlrace, "a", 100, prepare=seen), *QUICKLY)
    (card,) = run["machine"]["gpus"]
    assert (card["name"], card["memory_mib"], card["compute_capability"]) == ("Card m", 1000, "9.0")
    assert mlrace.wait_for("seen") == "MIG-m123"


def test_card_with_unified_memory_has_the_hosts(mlrace, gpu):
    (gpu / "unified").touch()
    run = mlrace.json("run", holder(mlrace, "a", 100), *QUICKLY)
    host_mib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // 2**20
    assert run["machine"]["gpus"][0]["memory_mib"] == host_mib
    (case,) = run["cases"]
    assert (case["results"][0]["peak_device_mib"], case["foreign_device_mib"]) == (100, 0)


def test_users_limit_on_jax_memory_is_not_passed_on(mlrace, gpu):
    mlrace.env["XLA_CLIENT_MEM_FRACTION"] = "0.1"
    seen = "Path('seen').write_text(os.getenv('XLA_CLIENT_MEM_FRACTION', 'unset'))"
    mlrace.case(holder(mlrace, "a", 100, prepare=seen), *QUICKLY)
    assert mlrace.wait_for("seen") == "unset"
