"""Prints how many times as fast Trainer is with a recipe as at its defaults.

    python two_trainers.py MODEL DATA RECIPE_FOLDER

The two take turns at an epoch on the same examples. The first turn, which may compile, is left out.
"""

import csv
import importlib
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import transformers as hf
from PIL import Image

EXAMPLES = 48
TURNS = 4


def _task(model: str, data: Path) -> tuple[Any, Any, list[dict[str, Any]]]:
    with data.open() as file:
        table = list(csv.DictReader(file))[:EXAMPLES]
    if "image" in table[0]:
        processor = hf.AutoImageProcessor.from_pretrained(model)
        pixels = processor([Image.open(row["image"]) for row in table])["pixel_values"]
        return hf.AutoModelForImageClassification, None, [{"pixel_values": one} for one in pixels]
    tokenizer = hf.AutoTokenizer.from_pretrained(model)
    rows = [dict(tokenizer(row["text"])) for row in table]
    return hf.AutoModelForSequenceClassification, tokenizer, rows


def main(model: str, data: Path, folder: str) -> None:
    sys.path.insert(0, folder)
    recipe = importlib.import_module("recipe")
    kind, tokenizer, rows = _task(model, data)
    rows = [{**row, "label": number % 2} for number, row in enumerate(rows)]

    def epoch_of(optimize: Callable[[Any], Any], **arguments: Any) -> Callable[[], float]:
        settings = hf.TrainingArguments(
            tempfile.gettempdir(), num_train_epochs=1, save_strategy="no", **arguments
        )
        network = optimize(kind.from_pretrained(model))
        trainer = hf.Trainer(network, settings, train_dataset=rows, processing_class=tokenizer)

        def epoch() -> float:
            start = time.perf_counter()
            trainer.train()
            return time.perf_counter() - start

        return epoch

    plain = epoch_of(lambda network: network)
    tuned = epoch_of(recipe.optimize, **recipe.training_arguments())
    ratios = [plain() / tuned() for _ in range(TURNS)]
    print(statistics.median(ratios[1:]))


main(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
