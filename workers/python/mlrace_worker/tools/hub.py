"""Lists and downloads a model's files through the official Hub client and its cache."""

from __future__ import annotations

import errno
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import constants, utils

from ..errors import InputError, summarize
from ..messages import Message, handles

ANSWER_TIMEOUT_SECONDS = 8
_CONFIGS = ("model_index.json", "config.json", "adapter_config.json")
# The client has moved between HTTP libraries, so their exceptions are known by name.
_NETWORK_ERRORS = {"ConnectionError", "Timeout", "TransportError", "LocalEntryNotFoundError"}


@dataclass(frozen=True)
class FilesRequest:
    """A repository, at a branch, tag or commit; the main branch if that is empty."""

    repo: str
    revision: str = ""


@dataclass(frozen=True)
class DownloadRequest:
    """Some of the files that `hub_files` has listed for this commit."""

    repo: str
    commit: str
    files: list[str]


@handles(FilesRequest)
def hub_files(request: FilesRequest) -> Message:
    """Answers from the client's cache when the Hub is out of reach."""
    repo, revision = request.repo, request.revision or "main"
    utils.disable_progress_bars()
    try:
        return _list_on_hub(repo, revision)
    except Exception as error:
        snapshot = _cached_snapshot(repo, revision) if is_unreachable(error) else None
        if snapshot is None:
            raise InputError(explain(error, repo, revision)) from error
    paths = [path for path in snapshot.rglob("*") if path.is_file()]
    files = {path.relative_to(snapshot).as_posix(): path.stat().st_size for path in paths}
    return {"commit": snapshot.name, "files": files, "cached": list(files), "offline": True}


@handles(DownloadRequest)
def hub_download(request: DownloadRequest) -> Message:
    repo, commit, files = request.repo, request.commit, request.files
    utils.disable_progress_bars()
    try:
        if not all(_cached_file(repo, commit, name) for name in files):
            # Fails within seconds, where a download would retry for minutes.
            hub.model_info(repo, timeout=ANSWER_TIMEOUT_SECONDS)
        paths = [hub.hf_hub_download(repo, name, revision=commit) for name in files]
    except Exception as error:
        raise InputError(explain(error, repo, commit)) from error
    depth = files[0].count("/")  # Of the first file, below the snapshot's folder.
    return {"folder": str(Path(paths[0]).parents[depth])}


def _list_on_hub(repo: str, revision: str) -> Message:
    info = hub.model_info(
        repo, revision=revision, files_metadata=True, timeout=ANSWER_TIMEOUT_SECONDS
    )
    files = {file.rfilename: file.size for file in info.siblings or ()}
    if None in files.values():  # Some mirrors give sizes only in the tree.
        for entry in hub.list_repo_tree(repo, revision=revision, recursive=True):
            if entry.path in files:
                files[entry.path] = entry.size

    # Only a download by branch or tag makes the cache remember its commit for offline use. That
    # commit is the one to trust, since a mirror's listing may lag behind its files.
    commit, snapshot = str(info.sha), _cached_snapshot(repo, revision)
    config = next((name for name in _CONFIGS if name in files), None)
    if config and (snapshot is None or snapshot.name != commit):
        commit = Path(hub.hf_hub_download(repo, config, revision=revision)).parent.name
    cached = [name for name in files if _cached_file(repo, commit, name)]
    return {"commit": commit, "files": files, "cached": cached, "offline": False}


def _cached_file(repo: str, revision: str, name: str) -> Path | None:
    path = hub.try_to_load_from_cache(repo, name, revision=revision)
    return Path(path) if isinstance(path, str) else None


def _cached_snapshot(repo: str, revision: str) -> Path | None:
    configs = (_cached_file(repo, revision, name) for name in _CONFIGS)
    return next((config.parent for config in configs if config), None)


def _http_status(error: BaseException) -> int:
    return int(getattr(getattr(error, "response", None), "status_code", 0))


def is_unreachable(error: Exception) -> bool:
    status = _http_status(error)
    names = {base.__name__ for base in type(error).__mro__}
    return status == 429 or status >= 500 or not names.isdisjoint(_NETWORK_ERRORS)


def explain(error: Exception, repo: str, revision: str, kind: str = "model") -> str:
    """What went wrong, and what the user can do about it."""
    # A refused download comes wrapped in a "not in the cache" error.
    if error.__cause__ is not None and _http_status(error.__cause__) and not _http_status(error):
        error = error.__cause__  # type: ignore[assignment]
    status = _http_status(error)

    if isinstance(error, utils.HFValidationError):
        return f"{repo} is not a valid Hub id; write it as owner/name, or give a local folder"
    if isinstance(error, utils.GatedRepoError):
        return f"{repo} is gated; accept its terms on its Hub page, then set HF_TOKEN"
    if isinstance(error, utils.RevisionNotFoundError):
        return f"{repo} has no revision {revision}; name a branch, tag or commit that it has"
    if is_unreachable(error):
        if constants.HF_HUB_OFFLINE:
            return f"{repo} is not in the Hub cache, and HF_HUB_OFFLINE is set; unset it"
        return (
            f"cannot reach {constants.ENDPOINT}, and {repo} is not in the Hub cache; "
            "check the network, or give a local folder"
        )
    is_repo_missing = isinstance(error, utils.RepositoryNotFoundError)
    if status == 404 and revision != "main" and not is_repo_missing:
        return f"the Hub has no {repo} at revision {revision}; check both spellings"
    if status in (401, 403, 404):
        return (
            f"the Hub has no {kind} {repo} that you may read (HTTP {status}); "
            "check the spelling, or set HF_TOKEN if it is private"
        )
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"no space for {repo} in {constants.HF_HUB_CACHE}; free some, or move HF_HOME"
    if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EROFS, errno.ENOTDIR):
        return f"cannot write to {constants.HF_HUB_CACHE}; set HF_HOME to a writable folder"
    return f"cannot fetch {repo} ({summarize(error)}); try again, or give a local folder"
