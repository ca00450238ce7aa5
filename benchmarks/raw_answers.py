"""A contender whose step takes some raw examples to their answers, in a bundle or in a rival."""

import csv
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


def prepare(case: Any) -> Callable[[], None]:
    options = case.options
    sys.path[:0] = [str(HERE), str(HERE.parent / "build/python")]
    answer: Callable[[list[str]], Any]
    if "bundle" in options:
        import mlrace

        answer = mlrace.load(options["bundle"])
    else:
        import rival_ways

        exports = Path(options["exports"])
        answer = rival_ways.answerer(options["way"], options["task"], options["model"], exports)
    with open(options["data"]) as file:
        _, *examples = (row[0] for row in csv.reader(file))
    count = int(options["examples"])
    batches = [examples[start : start + case.batch] for start in range(0, count, case.batch)]

    def step() -> None:
        for batch in batches:
            answer(batch)

    return step
