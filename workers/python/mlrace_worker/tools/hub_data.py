"""Downloads one split of a data set on the Hub."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

import huggingface_hub as hub
from huggingface_hub import utils

from ..errors import InputError, summarize
from ..messages import Message, handles

_FORMATS = (".parquet", ".jsonl", ".csv", ".tsv", ".txt")
# A model has learnt from the last, and the labels of a test split are often withheld.
_SPLITS = ("validation|valid|val|dev", "test", "train|training")


@dataclass(frozen=True)
class DatasetRequest:
    """`part` is the start of the paths to take, such as a subset's folder."""

    repo: str
    part: str = ""
    revision: str = ""


@handles(DatasetRequest)
def hub_dataset(request: DatasetRequest) -> Message:
    repo = request.repo
    utils.disable_progress_bars()
    try:
        info = hub.dataset_info(repo, revision=request.revision or None, timeout=8)
        names = _choose(request, sorted(file.rfilename for file in info.siblings or ()))
        files = [
            hub.hf_hub_download(repo, name, repo_type="dataset", revision=info.sha)
            for name in names
        ]
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{repo} is no file or folder, nor a data set that can be fetched from the Hub "
            f"({summarize(error)[:200]}); check the path of --data"
        ) from error
    return {"commit": info.sha, "files": files}


def _choose(request: DatasetRequest, names: list[str]) -> list[str]:
    names = [name for name in names if name.startswith(request.part)]
    of_a_format = ([name for name in names if name.endswith(suffix)] for suffix in _FORMATS)
    names = next(filter(None, of_a_format), [])
    if not names:
        where = f" under {request.part}" if request.part else ""
        raise InputError(f"the data set {request.repo} has no {', '.join(_FORMATS)} file{where}")
    in_a_split = (
        [name for name in names if re.search(rf"(^|[/_.-])({split})[/_.-]", name.lower())]
        for split in _SPLITS
    )
    names = next(filter(None, in_a_split), names)
    subsets = sorted({str(PurePosixPath(name).parent) for name in names})
    if len(subsets) > 1:
        raise InputError(
            f"the data set {request.repo} has the parts {', '.join(subsets[:20])}; choose one, as "
            f"in --data {request.repo}:{subsets[0]}/"
        )
    return names
