"""What `tune` gains over the library on the kinds of model that `shipping` leaves out."""

import json
from pathlib import Path

import shipping
import shipping_data
from bench import ROOT, Bench, run_tool


def _table(file: Path, rows: list[dict[str, str]]) -> Path:
    file.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return file


def measure(bench: Bench) -> None:
    """The speed-up is tune's own, from raw input to answer. It has no target."""
    reviews = [str(one) for one in shipping_data.read(ROOT / "examples/reviews.csv")[0]][:16]
    sounds = [{"audio": f"{number}.wav", "label": one} for number, one in enumerate(reviews)]
    for sound in sounds:
        run_tool("espeak-ng", "-w", bench.folder / sound["audio"], sound["label"])
    requests = [{"text": f"translate English to German: {one}"} for one in reviews]
    shipping.prepare_rivals("embedder")
    for model, data, *flags in (
        ("openai/whisper-tiny", _table(bench.folder / "sounds.jsonl", sounds), "--batch=1"),
        ("google-t5/t5-small", _table(bench.folder / "requests.jsonl", requests), "--batch=1"),
        ("intfloat/e5-small-v2", shipping.data_of("embedder", "tuned"), "--max-drop=2%"),
    ):
        output = bench.folder / model.partition("/")[2]
        flags += [f"--data={data}", "--budget=30s", f"--output={output}"]
        tuning = bench.mlrace("tune", model, *flags)
        bench.note(f"{model}: {tuning['sentence']}")
        for rejection in tuning["rejected"]:
            bench.note("  {name}: {reason}".format(**rejection))
