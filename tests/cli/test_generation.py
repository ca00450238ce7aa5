"""The figures of --task generate, from a user's stack that sleeps."""

import pytest

SLEEPER = """
import time
def prepare(case):
    def step(new_tokens):
        time.sleep(0.05 + 0.01 * (new_tokens - 1))
        return [[7] * new_tokens] * case.batch
    return step
"""


def generate(mlrace, *args):
    (mlrace.folder / "mine.py").write_text(SLEEPER)
    case = mlrace.case("--stack=./mine.py", "--task=generate", "--budget=2s", *args)
    return case["results"]["mine"]


def test_one_token_has_no_decode_rate(mlrace):
    result = generate(mlrace, "--new-tokens=1")
    assert result["decode_tokens_per_s"] is None
    assert result["first_token_ms"] == result["latency_ms"]["median"]


def test_decode_rate_leaves_out_the_prefill(mlrace):
    result = generate(mlrace, "--new-tokens=2")
    assert result["first_token_ms"] == pytest.approx(50, rel=0.2)
    assert result["decode_tokens_per_s"] == pytest.approx(100, rel=0.3)
    assert result["throughput"] == {
        "value": pytest.approx(2000 / result["latency_ms"]["median"]),
        "unit": "tokens/s",
    }
    assert mlrace.query("SELECT count(*) FROM samples WHERE first_token_ns IS NULL") == [(0,)]
    assert "decode tok/s" in mlrace("show", "last").stdout


def test_step_that_cannot_make_one_token_has_neither_figure(mlrace):
    case = mlrace.case(mlrace.sleeper("a", 1), "--task=generate", "--budget=0.2s")
    assert case["new_tokens"] == 32
    assert case["results"]["a"]["first_token_ms"] is None
    assert case["results"]["a"]["decode_tokens_per_s"] is None
