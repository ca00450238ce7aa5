"""The figures of --task generate, from a user's stack that scripts its worker's clock."""

import pytest

from harness import ROOT, statuses

# The first token takes 50 ms, and each further one 10 ms.
SCRIPTED = """
import time
now = 0
time.perf_counter_ns = lambda: now
def prepare(case):
    def step(new_tokens):
        global now
        now += (50 + 10 * (new_tokens - 1)) * 1_000_000
        return [[7] * new_tokens] * case.batch
    return step
"""


def generate(mlrace, *args):
    (mlrace.folder / "mine.py").write_text(SCRIPTED)
    case = mlrace.case("--stack=./mine.py", "--task=generate", "--rounds=6", *args)
    return case["results"]["mine"]


def test_one_token_has_no_decode_rate(mlrace):
    result = generate(mlrace, "--new-tokens=1")
    assert result["decode_tokens_per_s"] is None
    assert result["first_token_ms"] == result["latency_ms"]["median"] == pytest.approx(50)


def test_decode_rate_leaves_out_the_prefill(mlrace):
    result = generate(mlrace, "--new-tokens=4", "--batch=2")
    assert result["latency_ms"]["median"] == pytest.approx(80)
    assert result["first_token_ms"] == pytest.approx(50)
    assert result["decode_tokens_per_s"] == pytest.approx(2 * 3 / 0.030)
    assert result["throughput"] == {"value": pytest.approx(2 * 4 / 0.080), "unit": "tokens/s"}
    assert mlrace.query("SELECT DISTINCT first_token_ns FROM samples") == [(50_000_000,)]
    assert "decode tok/s" in mlrace("show", "last").stdout


def test_step_that_cannot_make_one_token_has_neither_figure(mlrace):
    case = mlrace.case(mlrace.sleeper("a", 1), "--task=generate", "--budget=0.2s")
    assert case["new_tokens"] == 32
    assert case["results"]["a"]["first_token_ms"] is None
    assert case["results"]["a"]["decode_tokens_per_s"] is None


def test_native_and_python_workers_make_their_calls_in_one_order(mlrace):
    (mlrace.folder / "python.py").write_text(
        "def prepare(case):\n"
        "    def step(new_tokens):\n"
        "        print(new_tokens, file=open('python.log', 'a'))\n"
        "        return [[7] * new_tokens]\n"
        "    return step\n"
    )
    stacks = f"--stack=./python.py,native={ROOT}/build/tests/stand_in/stand-in-generator"
    args = ("--task=generate", "--new-tokens=5", "--protocol=classic", "--warmup=1", "--repeats=2")
    case = mlrace.case(stacks, *args)
    assert statuses(case) == {"python": "ok", "native": "ok"}
    # It is the whole generation that is compared, and not the call for one token after it.
    assert case["results"]["native"]["agreement"]["state"] == "match"
    python, native = (
        (mlrace.folder / f"{name}.log").read_text().split() for name in statuses(case)
    )
    assert native == python == ["5", "1"] * (len(python) // 2) != []
