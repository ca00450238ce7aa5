"""The JSON of docs/results.md and docs/shipping.md, with its keys as attributes."""

from __future__ import annotations

import copy
import html
import importlib.util
import io
import sys
from typing import TYPE_CHECKING, Any, ClassVar

from . import _bundle, _program
from ._errors import InputError

if TYPE_CHECKING:
    import pandas


class Record:
    """It has every key of its JSON object, also those that are not listed with a type."""

    _parts: ClassVar[dict[str, type[Record]]] = {}  # The keys that hold further records.

    def __init__(self, json: dict[str, Any]) -> None:
        self._json = json
        for key, value in json.items():
            kind = self._parts.get(key)
            if kind and value is not None:
                value = list(map(kind, value)) if isinstance(value, list) else kind(value)
            setattr(self, key, value)

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return copy.deepcopy(self._json)

    def __repr__(self) -> str:
        fields = ", ".join(f"{key}={getattr(self, key, None)!r}" for key in self.__annotations__)
        return f"{type(self).__name__}({fields})"


class Latency(Record):
    """In milliseconds. `low` and `high` bound the median."""

    median: float | None
    low: float | None
    high: float | None
    p95: float | None


class Ratio(Record):
    value: float | None
    low: float | None
    high: float | None


class Agreement(Record):
    state: str
    error: float | None
    limit: float | None


class Quality(Record):
    metric: str
    value: float | None
    reference: float | None
    drop: float | None
    drop_low: float | None
    drop_high: float | None
    drop_bound: float | None
    same_answers: float | None
    kl: float | None
    examples: int


class Result(Record):
    """One contender in one case."""

    name: str
    stack: str
    precision: str | None
    status: str
    reason: str | None
    latency_ms: Latency
    ratio: Ratio
    peak_rss_mib: float | None
    cost_per_million: float | None
    agreement: Agreement
    quality: Quality | None

    _parts = {"latency_ms": Latency, "ratio": Ratio, "agreement": Agreement, "quality": Quality}


class Choice(Record):
    name: str
    at_most: float | None


class Verdict(Record):
    kind: str
    sentence: str
    fastest: list[str]
    choice: Choice | None
    caveats: list[str]

    _parts = {"choice": Choice}


class Case(Record):
    """One race, at one shape and precision."""

    model: str | None
    task: str
    batch: int
    seq: int | None
    precision: str
    threads: int
    verdict: Verdict
    frontier: list[str] | None
    results: list[Result]

    _parts = {"verdict": Verdict, "results": Result}


class StoredRun(Record):
    """`mlrace.show(stored.run)` gives its results."""

    run: str
    started: str
    command: str
    tags: dict[str, str]
    answer: str | None
    planned_cases: int
    finished_cases: int


class Run(Record):
    """It prints as the command's table, and a notebook draws it as the report."""

    run: str
    started: str
    tags: dict[str, str]
    complete: bool
    machine: dict[str, Any]
    cases: list[Case]

    _parts = {"cases": Case}

    def __init__(self, json: dict[str, Any], source: _program.PathLike | None = None) -> None:
        super().__init__(json)
        self._source = source if source and json.get("imported") else json["run"]

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each contender in each case, with the columns of `--format csv`."""
        return _table_of(self._source)

    def __repr__(self) -> str:
        return _program.output_of("show", self._source)

    def _repr_html_(self) -> str | None:
        return _frame_of(self._source) if self.cases else None


class Winner(Record):
    name: str
    stack: str
    precision: str
    threads: int
    options: dict[str, str]
    latency_ms: float
    speedup: Ratio

    _parts = {"speedup": Ratio}


class Check(Record):
    """How the finished bundle compared with the original model."""

    examples: int
    hard_texts: int
    error: float | None
    quality: Quality

    _parts = {"quality": Quality}


class Stage(Record):
    title: str
    run: str
    case: Case

    _parts = {"case": Case}


class Tuning(Record):
    """What `tune` tried and chose. A notebook draws it as the report."""

    run: str
    sentence: str
    bundle: str | None
    recipe: str | None
    ladder: list[dict[str, Any]]
    winner: Winner
    check: Check | None
    stages: list[Stage]
    rejected: list[dict[str, str]]
    excluded: list[dict[str, Any]]

    _parts = {"winner": Winner, "check": Check, "stages": Stage}

    def load(self) -> Any:
        """The model that was raced, with its recipe applied; or else the bundle."""
        return self._from_recipe("load")() if self.recipe else _bundle.load(self.bundle or "")

    def optimize(self, model: Any) -> Any:
        """Applies the recipe to a model of yours, and returns what to call."""
        return self._from_recipe("optimize")(model)

    def _from_recipe(self, name: str) -> Any:
        if self.recipe is None:
            raise InputError("this tune wrote a bundle; name Python stacks to get a recipe")
        spec: Any = importlib.util.spec_from_file_location("mlrace_recipe", self.recipe)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return getattr(module, name)

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each candidate in each `stage`."""
        return _table_of(self.run).rename(columns={"workload": "stage"})

    def __repr__(self) -> str:
        return self.sentence

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self.sentence)}</p>{_frame_of(self.run)}"


def _table_of(run: _program.PathLike) -> pandas.DataFrame:
    import pandas

    return pandas.read_csv(io.StringIO(_program.output_of("show", run, flags={"format": "csv"})))


def _frame_of(run: _program.PathLike) -> str:
    """The frame keeps the report's styles and scripts apart from the notebook's."""
    page = html.escape(_program.output_of("report", run, flags={"output": "-"}))
    return (
        f'<iframe sandbox="allow-scripts" title="mlrace report" srcdoc="{page}" '
        'style="width: 100%; height: 48rem; border: 0"></iframe>'
    )
