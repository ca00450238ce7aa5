"""Which files of a data set on the Hub make up the split to judge by."""

from __future__ import annotations

import re
from pathlib import PurePosixPath
from typing import Any, Mapping, NamedTuple, Sequence

from ..errors import InputError

_FORMATS = (".parquet", ".jsonl", ".csv", ".tsv", ".json", ".txt")
_ABOUT_THE_DATA = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")
# The labels of a test split are often withheld.
_HELD_OUT = ("validation|valid|val|dev|eval", "test|testing")
_TRAINING = "train|training"
_SHARD = r"[-_.]?\d+(-of-\d+(-[0-9a-f]+)?)?$"
_MOST_LISTED = 20


class Split(NamedTuple):
    name: str  # Empty if the data set has none.
    files: list[str]


def choose(repo: str, part: str, names: list[str], configs: Sequence[Mapping[str, Any]]) -> Split:
    """`configs` are those of its README. `part` is SUBSET, SUBSET/SPLIT or the start of a path."""
    subsets = {str(config.get("config_name", "default")): config for config in configs}
    subset, _, split = part.partition("/")
    if subsets and not part:
        subset = _default_subset(repo, subsets)
    if subset in subsets:
        splits = _splits_of(subsets[subset], _data_files(names))
        if split in splits:
            return Split(split, _of_one_format(repo, splits[split], part))
        if not split:
            chosen = _held_out(repo, subset, splits)
            return Split(chosen, _of_one_format(repo, splits[chosen], part))
    return _by_names(repo, part, [name for name in _data_files(names) if name.startswith(part)])


def _data_files(names: list[str]) -> list[str]:
    paths = map(PurePosixPath, names)
    return [str(one) for one in paths if one.suffix in _FORMATS and one.name not in _ABOUT_THE_DATA]


def _default_subset(repo: str, subsets: Mapping[str, Mapping[str, Any]]) -> str:
    for name, config in subsets.items():
        if config.get("default") or name == "default" or len(subsets) == 1:
            return name
    raise _ask_to_choose(repo, "subsets", list(subsets))


def _splits_of(config: Mapping[str, Any], names: list[str]) -> dict[str, list[str]]:
    folder = f"{config['data_dir'].strip('/')}/" if config.get("data_dir") else ""
    given = config.get("data_files")
    if given is None:
        return _named_splits([name for name in names if name.startswith(folder)])
    splits: dict[str, list[str]] = {}
    for entry in given if isinstance(given, list) else [given]:
        name, paths = (entry["split"], entry["path"]) if isinstance(entry, dict) else ("", entry)
        patterns = [_glob(folder + one) for one in (paths if isinstance(paths, list) else [paths])]
        found = [file for file in names if any(pattern.fullmatch(file) for pattern in patterns)]
        splits.setdefault(str(name), []).extend(found)
    return splits


def _glob(pattern: str) -> re.Pattern[str]:
    """Unlike in fnmatch, one star stays within a folder."""
    meanings = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    pieces = re.findall(r"\*\*/?|\[[\w-]+\]|.", str(PurePosixPath(pattern)))
    is_class = re.compile(r"\[.+\]").fullmatch
    return re.compile(
        "".join(meanings.get(one, one if is_class(one) else re.escape(one)) for one in pieces)
    )


def _mentions(text: str, words: str) -> bool:
    return re.search(rf"(^|[/_. -])({words})([/_. \d-]|$)", text.lower()) is not None


def _named_splits(names: list[str]) -> dict[str, list[str]]:
    splits = {
        words.partition("|")[0]: [name for name in names if _mentions(name, words)]
        for words in (*_HELD_OUT, _TRAINING)
    }
    return {split: files for split, files in splits.items() if files} or {"": names}


def _held_out(repo: str, subset: str, splits: Mapping[str, list[str]]) -> str:
    for words in _HELD_OUT:
        if found := [name for name in splits if _mentions(name, words)]:
            break
    else:
        found = list(splits)
    if len(found) > 1:
        raise _ask_to_choose(repo, "splits", [f"{subset}/{name}" for name in found])
    return found[0]


def _by_names(repo: str, part: str, names: list[str]) -> Split:
    """Without a README to say so, only the shards of one name belong together."""
    split, files = next(iter(_named_splits(_of_one_format(repo, names, part)).items()))
    stems = sorted({re.sub(_SHARD, "", str(PurePosixPath(name).with_suffix(""))) for name in files})
    if len(stems) > 1 and part not in stems:
        folders = sorted({str(PurePosixPath(stem).parent) for stem in stems})
        raise _ask_to_choose(repo, "parts", folders if len(folders) > 1 else stems)
    if len(stems) > 1:
        files = [
            name for name in files if re.fullmatch(rf"({_SHARD[:-1]})?\.\w+", name[len(part) :])
        ]
    return Split(split, files)


def _of_one_format(repo: str, names: list[str], part: str) -> list[str]:
    for suffix in _FORMATS:
        if found := [name for name in names if name.endswith(suffix)]:
            return found
    where = f" under {part}" if part else ""
    raise InputError(f"the data set {repo} has no {', '.join(_FORMATS)} file{where}")


def _ask_to_choose(repo: str, kind: str, choices: Sequence[str]) -> InputError:
    return InputError(
        f"the data set {repo} has the {kind} {', '.join(choices[:_MOST_LISTED])}; choose one, as "
        f"in --data {repo}:{choices[0]}"
    )
