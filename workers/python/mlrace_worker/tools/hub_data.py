"""Downloads one split of a data set on the Hub."""

from __future__ import annotations

import fnmatch
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import constants, utils

from ..data import hub_layout
from ..errors import InputError
from ..messages import Message, handles
from .hub import ANSWER_TIMEOUT_SECONDS, explain, is_unreachable

_CARD = "README.md"
_LISTING = "mlrace-files.txt"  # Of a commit. The cache itself knows only what it has downloaded.


@dataclass(frozen=True)
class DatasetRequest:
    """`part` is the name of a subset, or the start of the paths to take."""

    repo: str
    part: str = ""
    revision: str = ""


@handles(DatasetRequest)
def hub_dataset(request: DatasetRequest) -> Message:
    repo, revision = request.repo, request.revision or "main"
    utils.disable_progress_bars()
    try:
        commit, names, is_offline = _listing(repo, revision)

        def download(name: str) -> str:
            return str(
                hub.hf_hub_download(
                    repo, name, repo_type="dataset", revision=commit, local_files_only=is_offline
                )
            )

        configs = _configs_in(download(_CARD)) if _CARD in names else []
        split = hub_layout.choose(repo, request.part, names, configs)
        files = [download(name) for name in split.files]
    except InputError:
        raise
    except Exception as error:
        cause = explain(error, repo, revision, "data set")
        raise InputError(f"{repo} is no file or folder, and {cause}") from error
    return {
        "commit": commit,
        "files": files,
        "split": split.name,
        "is_for_training": fnmatch.fnmatch(split.name, "train*"),
    }


def _listing(repo: str, revision: str) -> tuple[str, list[str], bool]:
    """The commit and its files, and whether they are remembered since the Hub is out of reach."""
    utils.validate_repo_id(repo)
    kept = Path(constants.HF_ASSETS_CACHE, "mlrace", repo.replace("/", "--"), revision, _LISTING)
    try:
        info = hub.dataset_info(repo, revision=revision, timeout=ANSWER_TIMEOUT_SECONDS)
    except Exception as error:
        if not (is_unreachable(error) and kept.exists()):
            raise
        commit, *names = kept.read_text().splitlines()
        return commit, names, True
    names = sorted(file.rfilename for file in info.siblings or ())
    for folder in (kept.parent, kept.parents[1] / Path(str(info.sha)).name):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _LISTING).write_text("\n".join([str(info.sha), *names]))
    return str(info.sha), names, False


def _configs_in(card: str) -> list[Any]:
    configs = (hub.metadata_load(card) or {}).get("configs") or []
    # Older cards list bare names, which say nothing of files.
    return [config for config in configs if isinstance(config, dict)]
