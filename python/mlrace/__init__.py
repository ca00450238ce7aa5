"""Finds the fastest correct way to run a model on this machine, and runs the result.

Each keyword of `run` and `tune` is the command's flag of that name: `max_drop="1%"` is
`--max-drop 1%`, a list gives several values, a dict gives KEY=VALUE, and True is a switch.
"""

from __future__ import annotations

from typing import Any, Callable, Sequence

from . import _objects, _program
from ._bundle import Bundle, load
from ._errors import Error, InputError
from ._program import PathLike, main
from ._results import Case, Result, Run, StoredRun, Tuning

__all__ = [
    "Bundle",
    "Case",
    "Error",
    "InputError",
    "Result",
    "Run",
    "StoredRun",
    "Tuning",
    "load",
    "main",
    "run",
    "runs",
    "show",
    "tune",
]


def run(
    model: Any = None,
    *,
    stacks: str | Sequence[str] | None = None,
    batch: int | str | Sequence[int] | None = None,
    seq: int | str | Sequence[int] | None = None,
    data: Any = None,
    metric: PathLike | Callable[[Any, Any], float] | None = None,
    inputs: Any = None,
    processor: Any = None,
    progress: bool = True,
    **flags: Any,
) -> Run:
    """Checks and races the stacks, as `mlrace run` does. A stack that fails has it as its status.

    `model` is a Hub id, a path, a `torch.nn.Module` or a `keras.Model`. An object needs `inputs`,
    unless it knows its shapes or comes from transformers: a tuple or dict of tensors with a row
    for each example, or a function of `batch` and `seq` that makes them. `processor` is the
    tokenizer or processor of an object from transformers, which `data` needs.

    `data` is a path, a list, a dict of columns, a DataFrame or a `datasets.Dataset`. `metric` is a
    function of the outputs and the labels, where higher is better.
    """
    flags.update(batch=batch, seq=seq, data=data, metric=metric)
    if stacks is not None:
        flags["stack"] = stacks
    return Run(_objects.call("run", model, inputs, processor, flags, progress))


def tune(
    model: Any,
    *,
    output: PathLike,
    data: Any = None,
    metric: PathLike | Callable[[Any, Any], float] | None = None,
    max_drop: str | float | None = None,
    stacks: str | Sequence[str] | None = None,
    inputs: Any = None,
    processor: Any = None,
    progress: bool = True,
    **flags: Any,
) -> Tuning:
    """Writes a bundle or a recipe to the folder `output`, as `mlrace tune` does.

    It takes the models that `run` takes, and raises Error if neither could be written. The
    result's `load()` gives the tuned model, and its `optimize(model)` applies a recipe to yours.
    """
    flags.update(output=output, data=data, metric=metric, max_drop=max_drop)
    if stacks is not None:
        flags["stack"] = stacks
    tuning = Tuning(_objects.call("tune", model, inputs, processor, flags, progress))
    if tuning.bundle is None and tuning.recipe is None:
        reasons = [f"{one['name']}: {one['reason']}" for one in tuning.excluded]
        raise Error("\n".join([tuning.sentence, *reasons]))
    return tuning


def runs() -> list[StoredRun]:
    """The stored runs, newest first."""
    return [StoredRun(one) for one in _program.json_of("list")]


def show(run: PathLike = "last") -> Run:
    """A stored run, by its id or the start of it, or the run in a file of results."""
    return Run(_program.json_of("show", run), source=run)
