"""The calls that a model's own users make. A bundle is judged by them.

They share no code with how mlrace reads a model, or a setting that it misreads would be wrong on
both sides.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .base import CallSettings, LibraryCall

_SENTENCE_ENVIRONMENT = "sentence-transformers"


def _saved(folder: Path, name: str) -> Any:
    return json.loads((folder / name).read_bytes()) if (folder / name).exists() else {}


def _sentence_class(folder: Path) -> str | None:
    if len(_saved(folder, "modules.json")) > 1:
        return "SentenceTransformer"
    config = _saved(folder, "config.json")
    is_marked = config.keys() & {"sentence_transformers", "sbert_ce_default_activation_function"}
    is_saved = (
        _saved(folder, "config_sentence_transformers.json").get("model_type") == "CrossEncoder"
    )
    has_one_score = len(config.get("id2label") or ()) == 1
    return "CrossEncoder" if (is_marked or is_saved) and has_one_score else None


def environment_for(folder: Path) -> str:
    """Empty if the reference's own will do."""
    return _SENTENCE_ENVIRONMENT if _sentence_class(folder) else ""


def for_checkpoint(folder: Path, trust_remote_code: bool, settings: CallSettings) -> LibraryCall:
    if kind := _sentence_class(folder):
        from .sentences import Embedder, Reranker

        return (Reranker if kind == "CrossEncoder" else Embedder)(
            folder, trust_remote_code, settings
        )
    if "pretrained_cfg" in _saved(folder, "config.json") and settings.answer == "class":
        from .timm_model import TimmModel

        return TimmModel(folder)
    from . import pipelines

    return pipelines.find(folder, trust_remote_code, settings)
