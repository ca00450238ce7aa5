"""The load generator: its accuracy, its capacity beside guidellm's, and its false winners."""

import json
import os
import socket
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench import PROGRAM, ROOT, Bench, install
from language_models import SMALL, llama_tool

UNTIMED = 7  # The requests of the check and the warm-up.
RACES = 20


@contextmanager
def mock(cpu: int | None = None, **behaviour: object) -> Iterator[str]:
    command: list[str | Path] = [
        sys.executable,
        ROOT / "tests/mock_server.py",
        json.dumps(behaviour),
    ]
    pin = [] if cpu is None else ["taskset", "-c", str(cpu)]
    with subprocess.Popen(
        [*pin, *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        assert server.stdout is not None
        yield server.stdout.readline().strip()


def _get(url: str) -> Any:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
        return json.load(reply)


def _guidellm(
    bench: Bench,
    url: str,
    model: str,
    clients: int,
    tokens: int,
    *flags: str,
    cpu: int | None = None,
) -> Any:
    """The metrics of its successful requests."""
    program = install(bench, "guidellm", "guidellm==0.8.1") / "bin/guidellm"
    report = bench.folder / "guidellm.json"
    command: list[str | Path] = [] if cpu is None else ["taskset", "-c", str(cpu)]
    command += [program, "run", "--disable-console"]
    command += [
        "--backend",
        f"kind=openai_http,target={url.removesuffix('/v1')},model={model},request_format=/v1/completions",
    ]
    command += [
        "--profile",
        f"kind=concurrent,streams={clients}",
        "--output",
        f"kind=json,path={report}",
    ]
    command += ["--data", f"kind=synthetic_text,prompt_tokens=64,output_tokens={tokens}"]
    command += ["--tokenizer", f"kind=huggingface_auto,model={SMALL}", *flags]
    subprocess.run(
        command, check=True, capture_output=True, env=os.environ | {"HF_HUB_OFFLINE": "1"}
    )
    metrics = json.loads(report.read_text())["benchmarks"][0]["metrics"]
    return {
        name: one["successful"]
        for name, one in metrics.items()
        if isinstance(one, dict) and "successful" in one
    }


def measure_accuracy(bench: Bench) -> None:
    """The truth is what the mock's own clock says of when it wrote."""
    for first_ms, token_ms in ((5, 1), (50, 10), (300, 25)):
        with mock(first_ms=first_ms, token_ms=token_ms) as url:
            (case,) = bench.cases(f"--stack={url}", "--rate=10", "--new-tokens=20", "--rounds=3")
            requests = _get(url.removesuffix("/v1") + "/requests")[UNTIMED:]
        truths = {
            "ttft_ms": statistics.median(one["first_ms"] for one in requests),
            "tpot_ms": statistics.median(
                (one["whole_ms"] - one["first_ms"]) / 19 for one in requests
            ),
        }
        for name, truth in truths.items():
            found = case["results"][0]["serving"][name]["median"]
            bench.report(
                f"{name} {found:.2f} against {truth:.2f}",
                holds=abs(found - truth) <= max(1, 0.02 * truth),
            )


def measure_capacity(bench: Bench) -> None:
    """The mock streams as fast as it can on one core, and each generator has the other."""
    clients, tokens = 16, 1000
    bench.cases(
        SMALL, "--task=generate", "--stack=torch", "--seq=4", "--new-tokens=1", "--rounds=1"
    )
    with mock(cpu=0, first_ms=0, chunks_a_write=8) as url:
        flags = [
            f"--stack={url}",
            f"--concurrency={clients}",
            f"--new-tokens={tokens}",
            "--rounds=3",
            "--format=json",
        ]
        printed = subprocess.check_output(
            ["taskset", "-c", "1", PROGRAM, "run", *flags], env=bench.env, stderr=subprocess.DEVNULL
        )
        theirs = _guidellm(
            bench,
            url,
            "mock",
            clients,
            tokens,
            "--constraint",
            "kind=max_duration,seconds=15",
            cpu=1,
        )
    (case,) = json.loads(printed)["cases"]
    serving = case["results"][0]["serving"]
    ours, rival = serving["tokens_per_s"], theirs["output_tokens_per_second"]["mean"]
    busy = max(window["generator_busy"] for window in serving["windows"])
    bench.report(
        f"{ours:,.0f} tokens a second, {busy:.0%} busy, against guidellm's {rival:,.0f}",
        holds=ours >= 5 * rival,
    )
    for caveat in case["verdict"]["caveats"]:
        bench.note(caveat)


@contextmanager
def _llama_server(bench: Bench) -> Iterator[str]:
    program = llama_tool(bench, "llama-server")
    graph = bench.cached("exports", f"{SMALL}, gguf, int8") / "model.gguf"
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    # On one core, so that neither generator takes time from it.
    command: list[str | Path] = ["taskset", "-c", "0", program, "-m", graph, "--port", port]
    command += ["--alias", "model", "--threads", "1", "--parallel", "1", "-c", "512", "--offline"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            time.sleep(3)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def measure_agreement(bench: Bench) -> None:
    """The two take turns on one llama-server, with one request in flight."""
    ratios: dict[str, list[float]] = {"request": [], "first token": [], "later tokens": []}
    with _llama_server(bench) as url:
        for seed in range(3):
            flags = ("--seq=64", "--new-tokens=16", "--rounds=2", f"--seed={seed}")
            (case,) = bench.cases(SMALL, f"--stack={url}@int8", *flags)
            ours = case["results"][0]
            fresh = f"--seed=kind=static,value={seed}"  # Or the server would know its prompts.
            theirs = _guidellm(
                bench, url, "model", 1, 16, "--constraint=kind=max_requests,count=16", fresh, cpu=1
            )
            ratios["request"].append(
                ours["latency_ms"]["median"] / 1000 / theirs["request_latency"]["median"]
            )
            ratios["first token"].append(
                ours["serving"]["ttft_ms"]["median"] / theirs["time_to_first_token_ms"]["median"]
            )
            ratios["later tokens"].append(
                ours["serving"]["tpot_ms"]["median"] / theirs["inter_token_latency_ms"]["median"]
            )
    for name, values in ratios.items():
        middle = statistics.median(values)
        bench.report(
            f"{name}: {middle:.3f} ({min(values):.2f}-{max(values):.2f}) of guidellm's",
            holds=abs(middle - 1) <= 0.05,
        )


def measure_false_winners(bench: Bench) -> None:
    """Two layers of the model keep a request short, so that a race has many rounds."""
    flags = [SMALL, "--layers=2", "--task=serve", "--stack=a=llama-server,b=llama-server"]
    flags += ["--seq=16", "--new-tokens=4", "--concurrency=2", "--window=0.3s", "--budget=10s"]
    kinds = [bench.cases(*flags, f"--seed={seed}")[0]["verdict"]["kind"] for seed in range(RACES)]
    counts = ", ".join(f"{kinds.count(kind)} {kind}" for kind in sorted(set(kinds)))
    bench.report(
        f"{RACES} races of llama-server against itself: {counts}", holds=kinds.count("winner") <= 1
    )
