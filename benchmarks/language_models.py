"""Language models: each runtime against its maker's tool, perplexity, and what tune gains."""

import json
import os
import re
import shutil
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from bench import PROGRAM, ROOT, Bench, load_bundle
from makers import report_ratios

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL = os.environ.get("LANGUAGE_MODEL", SMALL)
TASK = (MODEL, "--task=generate")
PROMPT, NEW_TOKENS, PAIRS = 16, 33, 12
SHAPE = (f"--seq={PROMPT}", f"--new-tokens={NEW_TOKENS}")
# Where quality is not the subject, it takes little time and puts nobody out.
UNGRADED = (f"--data={ROOT / 'benchmarks/texts.txt'}", "--limit=2", "--max-drop=1000%")


def llama_tool(bench: Bench, name: str) -> Path:
    """From the environment of llama-server, which is built from the same source as the stack."""
    bench.cases(SMALL, "--task=serve", "--stack=llama-server@int8", "--new-tokens=2", "--rounds=1")
    return bench.cached("environments", "llama-server") / "bin" / name


def measure_llama(bench: Bench) -> None:
    """llama-bench cannot take turns within a race, so their launches alternate.

    It feeds random tokens, where mlrace also picks the likeliest.
    """
    tool = llama_tool(bench, "llama-bench")
    graph = _export(bench, "llama.cpp@int4", "gguf") / "model.gguf"
    ratios = []
    for _ in range(PAIRS):
        (case,) = bench.cases(str(graph), *TASK[1:], *SHAPE, "--protocol=classic", "--repeats=5")
        settings = f"-p 0 -d {PROMPT} -n {NEW_TOKENS - 1} -r 5 -t {case['threads']} -fa 1 -o json"
        report = subprocess.check_output(
            [tool, "-m", graph, *settings.split()], stderr=subprocess.DEVNULL
        )
        rate = statistics.median(json.loads(report)[0]["samples_ts"])
        ratios.append(rate / case["results"][0]["decode_tokens_per_s"])
    report_ratios(bench, ratios, "llama-bench")


def measure_runtimes(bench: Bench) -> None:
    """The others have no tool, so each races its maker's Python interface on the same file."""
    folder = _export(bench, "onnxruntime-genai@int4", "genai")
    _race_maker(
        bench, "onnxruntime-genai@int4", bench.cached("environments", "onnxruntime-genai"), folder
    )

    folder = _export(bench, "ctranslate2@int8", "ctranslate2") / "model"
    _race_maker(bench, "ctranslate2@int8", bench.cached("environments", "ctranslate2"), folder)

    folder = _export(bench, "openvino@int4", "openvino")
    _race_maker(bench, "openvino@int4", bench.cached("environments", "openvino"), folder)


def _only_set_up(bench: Bench, *flags: str) -> None:
    """No case is raced, since none is short enough for the model."""
    subprocess.run([PROGRAM, "run", *flags, "--seq=1000000"], env=bench.env, capture_output=True)


def _export(bench: Bench, contender: str, kind: str) -> Path:
    _only_set_up(bench, *TASK, *UNGRADED, f"--stack={contender}")
    return bench.cached("exports", f"{MODEL}, {kind}, {contender.partition('@')[2]}")


def _race_maker(bench: Bench, contender: str, environment: Path, folder: Path) -> None:
    flags = [f"--stack=ours={contender},maker={ROOT / 'benchmarks/bare_decoders.py'}"]
    flags += [f"--python=maker:{environment / 'bin/python'}", f"--set=maker:folder={folder}"]
    flags += [f"--set=maker:runtime={contender.partition('@')[0]}", "--baseline=maker"]
    (case,) = bench.cases(
        *TASK, *SHAPE, *UNGRADED, *flags, "--tie=1%", "--budget=30s", "--launches=2"
    )
    ratio = case["results"][0]["vs_baseline"]
    text = f"{contender}: {ratio['value']:.3f} ({ratio['low']:.2f}-{ratio['high']:.2f}) of its time"
    bench.report(text, holds=abs(ratio["value"] - 1) <= 0.03)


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


def measure_lookup(bench: Bench) -> None:
    _measure_guesses(bench, lookup="true")


def measure_draft(bench: Bench) -> None:
    """LANGUAGE_MODEL must be a larger one of the same family."""
    _only_set_up(bench, SMALL, *TASK[1:], *UNGRADED, "--stack=llama.cpp@int8")
    draft = bench.cached("exports", f"{SMALL}, gguf, int8") / "model.gguf"
    _measure_guesses(bench, draft=str(draft))


def measure_reuse(bench: Bench) -> None:
    """The time to the first token of six questions about one context. It has no target."""
    models = _without_and_with(bench, reuse="true")
    context = "\n".join((ROOT / "data/prose.txt").read_text().splitlines()[:4])
    seconds: list[list[float]] = [[], []]
    for word in ("What", "Who", "Where", "When", "Why", "How", "Which"):
        for model, own in zip(models, seconds, strict=True):
            time.sleep(0.2)
            start = time.monotonic()
            list(model.stream(f"{context}\n\n{word} is it?", new_tokens=1))
            own.append(time.monotonic() - start)
    plain, reusing = (statistics.median(own[1:]) * 1000 for own in seconds)
    bench.note(f"{reusing:.0f} ms against {plain:.0f} ms: {plain / reusing:.1f}x")


def chat_bundle(bench: Bench) -> Path:
    folder = bench.folder / "plain"
    if not folder.exists():
        flags = ("--chat", "--max-drop=5%", "--stack=llama.cpp", "--budget=1m")
        bench.note(bench.mlrace("tune", *TASK, *flags, f"--output={folder}")["winner"]["name"])
    return folder


def _without_and_with(bench: Bench, **options: str) -> list[Any]:
    plain, other = chat_bundle(bench), bench.folder / "-".join(options)
    shutil.copytree(plain, other)
    manifest = json.loads((plain / "bundle.json").read_text())
    for folder, own in ((plain, {}), (other, options)):
        changed = {**manifest["options"], "reuse": "false", **own}
        (folder / "bundle.json").write_text(json.dumps({**manifest, "options": changed}))
    return [load_bundle(folder) for folder in (plain, other)]


def _measure_guesses(bench: Bench, **options: str) -> None:
    """One bundle with and without its guesses, in turns, on prompts that hold a context."""
    models = _without_and_with(bench, **options)
    contexts = (ROOT / "data/prose.txt").read_text().splitlines()[:6]
    for request in ("Summarize this text.", "What happens first in this text?"):
        ratios, same = [], 0
        for context in contexts:
            texts, seconds = [], []
            for model in models:
                time.sleep(0.2)
                start = time.monotonic()
                texts.append("".join(model.stream(f"{context}\n\n{request}", new_tokens=96)))
                seconds.append(time.monotonic() - start)
            ratios.append(seconds[0] / seconds[1])
            same += texts[0] == texts[1]
        gain = statistics.geometric_mean(ratios)
        bench.report(
            f"{request} {gain:.2f}x, with {same} of {len(contexts)} texts the same",
            holds=gain >= 1.5 and same == len(contexts),
        )


def measure_whole_race(bench: Bench) -> None:
    flags = (SMALL, "--task=generate", "--precision=any")
    _only_set_up(bench, *flags)
    start = time.monotonic()
    (case,) = bench.cases(*flags)
    seconds = time.monotonic() - start
    bench.report(f"{len(case['results'])} contenders in {seconds:.0f} s", holds=seconds <= 300)
