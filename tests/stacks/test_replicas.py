import os
import signal
import time
from pathlib import Path

import pytest

from checks import assert_all_match, run
from harness import by_name, finish, state_of, statuses, wait_until

TWO = ("--replicas=2", "--batch=4", "--seq=9")


@pytest.mark.parametrize(
    ("model", "task", "stacks"),
    [
        ("bert", "train", ["torch", "jax"]),
        pytest.param("bert", "train", ["tf", "keras-jax"], marks=pytest.mark.full),
        pytest.param(
            "gpt2",
            "train",
            ["torch-compile", "tf-eager", "tf-xla", "keras-tf", "keras2"],
            marks=pytest.mark.full,
        ),
        pytest.param("bert", "lora", ["torch", "keras-jax", "keras-tf"], marks=pytest.mark.full),
    ],
)
def test_two_replicas_follow_the_loss_of_one(mlrace, config, model, task, stacks):
    case = run(mlrace, config(model), stacks, f"--task={task}", *TWO)
    assert_all_match(case, stacks)
    for result in case["results"].values():
        assert (result["effective"]["replicas"], result["effective"]["threads"]) == (2, 2)
        assert result["scaling_efficiency"]["value"] > 0


def ranks_below(pid):
    """Each leader with its follower. Any other worker's parent is a keeper."""

    def is_worker(one):
        return b"worker.py" in Path(f"/proc/{one}/cmdline").read_bytes()

    for child in map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
        if is_worker(pid) and is_worker(child):
            yield pid, child
        yield from ranks_below(child)


@pytest.mark.full
def test_rank_that_dies_ends_only_its_contender(mlrace, config):
    stacks = ("--stack=torch", mlrace.stack("own", "pass"))
    flags = ("--task=train", *TWO, "--protocol=classic", "--repeats=100000", "--format=json")
    process = mlrace.start("run", config("bert"), *stacks, *flags)
    store = mlrace.home / "results.sqlite"
    while not (store.exists() and mlrace.query("SELECT 1 FROM samples WHERE phase = 'warmup'")):
        assert process.poll() is None
        time.sleep(0.5)
    leader, follower = next(ranks_below(process.pid))
    os.kill(follower, signal.SIGKILL)
    finish(process, status=1)
    case = by_name(mlrace.json("show", "last")["cases"][0])
    assert statuses(case) == {"torch": "crashed", "own": "ok"}
    assert "replica 1 was killed by SIGKILL" in case["results"]["torch"]["reason"]
    wait_until(lambda: state_of(leader) is None)
