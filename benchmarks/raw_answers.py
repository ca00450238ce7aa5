"""A contender whose step takes some raw examples to their answers, in a bundle or in a rival."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


def prepare(case: Any) -> Callable[[], None]:
    """At a batch of 1, each example has a call. Otherwise one call has all, and may sort them."""
    options = case.options
    sys.path[:0] = [str(HERE), str(HERE.parent / "build/python")]
    import shipping_data

    answer: Callable[[list[Any]], Any]
    if "bundle" in options:
        import mlrace

        bundle = mlrace.load(options["bundle"])
        answer = bundle.encode if options["task"] == "feature-extraction" else bundle
    else:
        import rival_ways

        rival = rival_ways.Rival(options["task"], options["model"], Path(options["exports"]))
        answer = rival.answerer(options["way"], case.batch)
    examples = shipping_data.read(Path(options["data"]))[0][: int(options["examples"])]
    calls = [[one] for one in examples] if case.batch == 1 else [examples]

    def step() -> None:
        for call in calls:
            answer(call)

    return step
