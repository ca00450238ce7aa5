"""Merges a PEFT adapter into its base model."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import safe_open

from ..errors import InputError, summarize
from ..frameworks import require_packages
from ..messages import Message, handles
from .requests import ModelRequest

# By the adapter's task_type.
_AUTO_CLASSES = {
    "CAUSAL_LM": "AutoModelForCausalLM",
    "SEQ_2_SEQ_LM": "AutoModelForSeq2SeqLM",
    "SEQ_CLS": "AutoModelForSequenceClassification",
    "TOKEN_CLS": "AutoModelForTokenClassification",
    "QUESTION_ANS": "AutoModelForQuestionAnswering",
    "FEATURE_EXTRACTION": "AutoModel",
}


@dataclass(frozen=True)
class MergeRequest(ModelRequest):
    """The base is in `model_dir`. `output` is the folder for the config and the weights."""

    adapter: str = ""
    output: str = ""


@handles(MergeRequest)
def merge_adapter(request: MergeRequest) -> Message:
    require_packages("peft")
    import peft

    adapter = peft.PeftConfig.from_pretrained(request.adapter)
    if adapter.is_prompt_learning:
        raise InputError("this adapter learns a prompt, which cannot be merged into the weights")
    config = request.source().transformers_config()
    if (classes := _count_classes(Path(request.adapter))) not in (None, config.num_labels):
        config.num_labels = classes
    base = _model_class(adapter, config).from_pretrained(
        request.model_dir,
        config=config,
        dtype=torch.float32,
        trust_remote_code=request.trust_remote_code,
        ignore_mismatched_sizes=True,  # A head of another size, which the adapter replaces.
    )
    try:
        merged = peft.PeftModel.from_pretrained(base, request.adapter).merge_and_unload()
    except (RuntimeError, ValueError) as error:
        raise InputError(f"the adapter does not fit its base model: {summarize(error)}") from error
    merged.save_pretrained(request.output)
    return {}


def _model_class(adapter: Any, config: Any) -> Any:
    """An adapter without a task_type names the class that it was trained on."""
    name = _AUTO_CLASSES.get(adapter.task_type) or (adapter.auto_mapping or {}).get(
        "base_model_class", (config.architectures or [""])[0]
    )
    return getattr(transformers, name, transformers.AutoModel)


def _count_classes(folder: Path) -> int | None:
    """Only the head that the adapter has saved tells how many there are."""
    ends = ("classifier.weight", "classifier.out_proj.weight", "score.weight")
    with safe_open(folder / "adapter_model.safetensors", "pt") as weights:
        names = [name for name in weights.keys() if name.endswith(ends)]  # noqa: SIM118
        heads = [name for name in names if not name.endswith("pre_classifier.weight")]
        return weights.get_slice(heads[0]).get_shape()[0] if heads else None
