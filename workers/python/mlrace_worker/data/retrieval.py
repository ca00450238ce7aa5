"""Queries, a corpus and their judgements: a folder in BEIR's layout, or a table of pairs."""

from __future__ import annotations

import collections
import heapq
import math
import re
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

from ..errors import InputError
from . import columns, json_records, read, sampling
from .columns import Wanted
from .table import filled_lines

PAIR_COLUMNS = ("query", "positive")
_SPLITS = ("test.tsv", "dev.tsv", "train.tsv")
_OTHERS_A_QUERY = 20  # With --limit, of the documents that no query of the sample has judged.
_CANDIDATES = 30  # For a reranker.


class Collection(NamedTuple):
    """The documents are in the order in which trec_eval breaks ties: by their ids, descending."""

    queries: dict[str, str]
    documents: dict[str, str]
    grades: dict[str, dict[str, int]]  # By query and document.

    def sampled(self, limit: int, seed: int) -> Collection:
        kept = list(sampling.sample(self.queries, len(self.queries), limit, seed))
        judged = {document for query in kept for document in self.grades[query]}
        others = [document for document in self.documents if document not in judged]
        judged.update(sampling.sample(others, len(others), _OTHERS_A_QUERY * limit, seed))
        return Collection(
            {query: self.queries[query] for query in kept},
            {name: text for name, text in self.documents.items() if name in judged},
            self.grades,
        )

    def candidates(self) -> Iterator[list[str]]:
        """For each query its judged documents, and then those that share its rarest words."""
        holders = collections.defaultdict(list)
        for name, text in self.documents.items():
            for word in _words(text):
                holders[word].append(name)
        first = [name for name, _ in zip(self.documents, range(2 * _CANDIDATES))]
        for query, text in self.queries.items():
            scores = collections.defaultdict(float, dict.fromkeys(first, 0.0))
            for word in sorted(_words(text) & holders.keys()):
                for name in holders[word]:
                    scores[name] += math.log(len(self.documents) / len(holders[word]))
            judged = self.grades[query].keys() & self.documents.keys()
            others = (name for name in scores if name not in judged)
            nearest = heapq.nlargest(max(_CANDIDATES - len(judged), 0), others, scores.__getitem__)
            yield sorted([*judged, *nearest], reverse=True)


def find(files: Sequence[Path], wanted: Wanted) -> Collection | None:
    """None unless the data is such. `wanted` are the columns that the model takes otherwise."""
    if (files[0] / "corpus.jsonl").exists():
        return _beir(files[0])
    if files[0].is_dir() or wanted.file_types:
        return None
    either = wanted._replace(inputs=[PAIR_COLUMNS, *wanted.inputs])
    if either.inputs_among(read(files[0], either).columns) != PAIR_COLUMNS:
        return None
    return _of_pairs(files, either)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _of_pairs(files: Sequence[Path], wanted: Wanted) -> Collection:
    grades: dict[str, dict[str, int]] = {}
    for file in files:
        table = read(file, wanted)
        named = {columns.plain(name): name for name in table.columns}
        for place, cells in table.rows:
            query, positive, negative = (
                cells.get(named.get(name, "")) for name in (*PAIR_COLUMNS, "negative")
            )
            if not str(query or "").strip() or not _texts_in(positive):
                raise InputError(
                    f"{place} of {file} lacks its query or its positive; mend it, or remove it"
                )
            own = grades.setdefault(str(query), {})
            own.update({text: own.get(text, 0) for text in _texts_in(negative)})
            own.update(dict.fromkeys(_texts_in(positive), 1))
    texts = sorted({text for own in grades.values() for text in own}, reverse=True)
    return Collection({query: query for query in grades}, {text: text for text in texts}, grades)


def _texts_in(cell: object) -> list[str]:
    items = cell if isinstance(cell, list) else [cell]
    return [str(item) for item in items if item is not None and str(item).strip()]


def _beir(folder: Path) -> Collection:
    judgements = sorted(
        folder.glob("qrels/*.tsv"),
        key=lambda file: (_SPLITS.index(file.name) if file.name in _SPLITS else len(_SPLITS), file),
    )
    if not judgements:
        raise InputError(f"{folder} has a corpus.jsonl, but no qrels/*.tsv; add the judgements")
    grades = _read_grades(judgements[0])
    queries, documents = (_read_texts(folder / f"{name}.jsonl") for name in ("queries", "corpus"))
    if unknown := grades.keys() - queries.keys():
        raise InputError(
            f"{judgements[0]} judges the query '{min(unknown)}', which queries.jsonl lacks"
        )
    if not any(name in documents for own in grades.values() for name in own):
        raise InputError(f"{judgements[0]} names no document of corpus.jsonl; check their ids")
    return Collection(
        {name: text for name, text in queries.items() if name in grades},
        dict(sorted(documents.items(), reverse=True)),
        grades,
    )


def _read_texts(file: Path) -> dict[str, str]:
    texts = {}
    for place, cells in json_records.read(file, Wanted((), ())).rows:
        if "_id" not in cells or not isinstance(cells.get("text"), str):
            raise InputError(f"{place} of {file} lacks its _id or its text; mend it")
        if str(cells["_id"]) in texts:
            raise InputError(f"{place} of {file} repeats the _id '{cells['_id']}'; keep one")
        texts[str(cells["_id"])] = f"{cells.get('title') or ''} {cells['text']}".strip()
    return texts


def _read_grades(file: Path) -> dict[str, dict[str, int]]:
    """Its header is optional, and so is TREC's second column."""
    grades: dict[str, dict[str, int]] = {}
    for place, line in filled_lines(file):
        cells = [
            cell.strip().strip('"') for cell in re.split("\t" if "\t" in line else r"[,;\s]", line)
        ]
        if len(cells) in (3, 4) and re.fullmatch(r"-?\d+(\.0*)?", cells[-1]):
            grades.setdefault(cells[0], {})[cells[-2]] = max(int(float(cells[-1])), 0)
        elif grades and any(cells):
            raise InputError(f"{place} of {file} is not a query's id, a document's id and a grade")
    return grades
