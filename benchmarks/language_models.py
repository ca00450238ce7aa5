"""Language models: each runtime against its maker's tool, perplexity, and what tune gains."""

import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench import ROOT, Bench, install

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL = os.environ.get("LANGUAGE_MODEL", SMALL)
TASK = (MODEL, "--task=generate")
PROMPT, NEW_TOKENS, PAIRS = 16, 33, 5
SHAPE = (f"--seq={PROMPT}", f"--new-tokens={NEW_TOKENS}")
# Gives the seconds for a token, with so many threads.
Tool = Callable[[int], float]


def llama_tool(bench: Bench, name: str) -> Path:
    """From the environment of llama-server, which is built from the same source as the stack."""
    bench.cases(SMALL, "--task=serve", "--stack=llama-server@int8", "--new-tokens=2", "--rounds=1")
    return bench.cached("environments", "llama-server") / "bin" / name


def measure_runtimes(bench: Bench) -> None:
    """The makers' tools cannot take turns within a race, so the launches alternate."""
    tools = {
        "llama.cpp@int4": _llama_bench,
        "onnxruntime-genai@int4": _genai,
        "openvino@int4": _openvino_genai,
        "ctranslate2@int8": _ctranslate2,
    }
    for contender, make_tool in tools.items():
        # Quality is not the subject here, so it must not put a contender out.
        flags = (*TASK, *SHAPE, f"--stack={contender}", "--max-drop=1000%", "--protocol=classic")
        bench.cases(*flags, "--repeats=1")
        tool, ratios = make_tool(bench), []
        for _ in range(PAIRS):
            (case,) = bench.cases(*flags, "--warmup=2", "--repeats=5")
            ours = 1 / case["results"][0]["decode_tokens_per_s"]
            ratios.append(ours / tool(case["threads"]))
        middle = statistics.median(ratios)
        text = f"{contender}: {middle:.3f} ({min(ratios):.2f}-{max(ratios):.2f}) of the tool's time"
        bench.report(text, holds=abs(middle - 1) <= 0.03)


def _llama_bench(bench: Bench) -> Tool:
    """It feeds random tokens, where mlrace also picks the likeliest."""
    graph = bench.cached("exports", f"{MODEL}, gguf, int4") / "model.gguf"
    command: list[str | Path] = [llama_tool(bench, "llama-bench"), "-m", graph]

    def tool(threads: int) -> float:
        settings = f"-p 0 -d {PROMPT} -n {NEW_TOKENS - 1} -r 5 -t {threads} -fa 1 -o json".split()
        report = subprocess.check_output([*command, *settings], stderr=subprocess.DEVNULL)
        return 1 / float(statistics.median(json.loads(report)[0]["samples_ts"]))

    return tool


def _in_python(environment: Path, runtime: str, folder: Path) -> Tool:
    command: list[str | Path] = [
        environment / "bin/python",
        ROOT / "benchmarks/bare_decoders.py",
        runtime,
        folder,
    ]
    return lambda threads: float(
        subprocess.check_output([*command, *map(str, (PROMPT, NEW_TOKENS, threads))])
    )


def _genai(bench: Bench) -> Tool:
    folder = bench.cached("exports", f"{MODEL}, genai, int4")
    return _in_python(
        bench.cached("environments", "onnxruntime-genai"), "onnxruntime-genai", folder
    )


def _ctranslate2(bench: Bench) -> Tool:
    weights = next(bench.cached("exports", f"{MODEL}, ctranslate2, int8").rglob("model.bin"))
    return _in_python(bench.cached("environments", "ctranslate2"), "ctranslate2", weights.parent)


def _openvino_genai(bench: Bench) -> Tool:
    export, folder = bench.cached("exports", f"{MODEL}, openvino, int4"), bench.folder / "openvino"
    folder.mkdir()
    for suffix in ("xml", "bin"):
        (folder / f"openvino_model.{suffix}").symlink_to(export / f"model.{suffix}")
    (folder / "config.json").write_text("{}")
    environment = install(bench, "openvino-genai", "openvino-genai==2026.4.*", "numpy")
    return _in_python(environment, "openvino", folder)


def measure_perplexity(bench: Bench) -> None:
    contenders = ("llama.cpp@fp32", "llama.cpp@int8", "llama.cpp@int4", "llama.cpp@q4_0")
    flags = (f"--stack={','.join(contenders)}", "--max-drop=1000%", "--rounds=1")
    (case,) = bench.cases(*TASK, *SHAPE, *flags)
    command: list[str | Path] = [
        llama_tool(bench, "llama-perplexity"),
        "--ctx-size",
        "512",
        "--batch-size",
        "512",
    ]
    command += ["--kl-divergence-base", bench.folder / "logits"]

    def report_of(precision: str, *flags: str | Path) -> str:
        graph = bench.cached("exports", f"{MODEL}, gguf, {precision}") / "model.gguf"
        return subprocess.check_output(
            [*command, "--model", graph, *flags], stderr=subprocess.STDOUT, text=True
        )

    def compare(result: Any, figure: str, pattern: str, report: str) -> None:
        ours, (theirs,) = result["quality"][figure], map(float, re.findall(pattern, report))
        text = f"{result['name']}'s {figure}: {ours:.5g} against {theirs:.5g}"
        bench.report(text, holds=abs(ours / theirs - 1) <= 0.01)

    exact = ("--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off")
    report = report_of("fp32", "--file", ROOT / "data/prose.txt", *exact)
    compare(case["results"][0], "value", r"PPL = ([\d.]+)", report)
    for result in case["results"][1:]:
        report = report_of(result["name"].partition("@")[2], "--kl-divergence")
        compare(result, "value", r"Mean PPL\(Q\) +: +([\d.]+)", report)
        compare(result, "kl", r"Mean +KLD: +([\d.]+)", report)


def measure_choice(bench: Bench) -> None:
    bench.mlrace("doctor")
    output = f"--output={bench.folder / 'decoder'}"
    tuning = bench.mlrace("tune", *TASK, "--max-drop=5%", output)
    results = {one["name"]: one for one in tuning["stages"][-1]["case"]["results"]}
    winner, reference = results[tuning["winner"]["name"]], results["torch"]
    gain = winner["decode_tokens_per_s"] / reference["decode_tokens_per_s"]
    rise, share = winner["quality"]["drop"], winner["roofline_share"]
    bench.note(f"{winner['name']}: {winner['decode_tokens_per_s']:.1f} tokens/s")
    bench.report(f"it decodes {gain:.2f}x as fast as transformers in fp32", holds=gain >= 4)
    bench.report(f"its perplexity rises by {rise:.1%}", holds=rise <= 0.05)
    bench.report(f"it reaches {share or 0:.0%} of the roofline", holds=(share or 0) >= 0.6)


def measure_whole_race(bench: Bench) -> None:
    flags = (SMALL, "--task=generate", "--precision=any")
    bench.cases(*flags, "--protocol=classic", "--warmup=1", "--repeats=1")
    start = time.monotonic()
    (case,) = bench.cases(*flags)
    seconds = time.monotonic() - start
    bench.report(f"{len(case['results'])} contenders in {seconds:.0f} s", holds=seconds <= 300)
