"""--threads, --replicas and --batch max, on the user's own code."""

import signal

from harness import finish

BRIEFLY = ("--budget=0.2s", "--launches=1")


def hungry(mlrace, name, most, prepare=""):
    """Fits a batch of `most`, and is at its most efficient at 4."""
    step = "time.sleep(0.008 if case.batch == 4 else 0.008 * case.batch)"
    return mlrace.stack(name, step, f"{prepare}\nif case.batch > {most}: raise MemoryError()")


def capacity(run):
    return {one["name"]: (one["largest_batch"], one["best_batch"]) for one in run["capacity"]}


def test_threads_are_an_axis_and_each_worker_is_held_to_its_own(mlrace):
    stack = mlrace.stack("a", "pass", "assert len(os.sched_getaffinity(0)) == case.threads")
    cases = mlrace.json("run", stack, "--threads=1, 2", "--batch=1,2", *BRIEFLY)["cases"]
    assert [(case["threads"], case["batch"]) for case in cases] == [(1, 1), (1, 2), (2, 1), (2, 2)]
    assert "batch 2 x seq 128, 1 thread" in mlrace("show", "last").stdout


def test_each_contender_gets_its_own_largest_and_best_batch(mlrace):
    stacks = (hungry(mlrace, "a", 5), hungry(mlrace, "b", 11), hungry(mlrace, "none", 0))
    run = mlrace.json("run", *stacks, "--batch=max", *BRIEFLY)
    assert capacity(run) == {"a": (5, 4), "b": (11, 4), "none": (None, None)}
    assert len(run["cases"]) == len({case["batch"] for case in run["cases"]}) == 10
    assert "out_of_memory at batch 12" in mlrace("show", "last").stdout


def test_largest_batch_keeps_to_the_memory_limit(mlrace):
    stack = mlrace.sleeper("a", 1, "global held; held = b'x' * (case.batch * 50 << 20)")
    run = mlrace.json("run", stack, "--batch=max", "--memory-limit=390M", *BRIEFLY)
    assert capacity(run)["a"][0] == 7


def test_search_that_is_interrupted_goes_on_where_it_was(mlrace):
    wait = (
        "if case.batch == 8 and not Path('at').exists(): Path('at').write_text('8'); time.sleep(60)"
    )
    process = mlrace.start("run", hungry(mlrace, "a", 9, wait), "--batch=max", *BRIEFLY)
    mlrace.wait_for("at")
    process.send_signal(signal.SIGINT)
    assert "the search is unfinished" in finish(process, status=130).stdout
    run = mlrace.json("resume", "last")
    assert [case["batch"] for case in run["cases"]] == [1, 2, 4, 8, 16, 12, 10, 9]
    assert (run["complete"], capacity(run)) == (True, {"a": (9, 4)})


def test_scaling_is_against_one_replica_on_its_share_of_the_threads(mlrace):
    prepare = "assert (case.batch, case.threads) == (2, case.replicas)"
    scales = mlrace.stack("scales", "time.sleep(0.04 / case.replicas)", prepare)
    flags = ("--task=train", "--replicas=2", "--threads=2")
    results = mlrace.case(scales, mlrace.sleeper("flat", 40), *flags)["results"]
    flat, scaling = (results[name]["scaling_efficiency"] for name in ("flat", "scales"))
    assert flat["high"] < 0.75 < scaling["low"]


def test_replicas_that_cannot_work_are_refused(mlrace, gpu):
    run = ("run", mlrace.sleeper("a", 1), "--replicas=2")
    assert "needs --task train" in mlrace.refusal(*run)
    assert "cannot share a batch of 3" in mlrace.refusal(*run, "--task=train", "--batch=3")
    assert "a thread each" in mlrace.refusal(*run, "--task=train", "--threads=1")
    assert "a card each" in mlrace.refusal(*run, "--task=train", "--device=cuda:1")
