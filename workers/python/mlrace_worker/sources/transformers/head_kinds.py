"""Tells from a checkpoint's files which head it has. It imports no framework."""

from __future__ import annotations

from typing import Any, Callable, Mapping, NamedTuple

from ...errors import UnsupportedError
from ...models.head import AnswerKind
from ..base import Source
from . import pooling

# `finish(outputs, inputs, xp)` makes one tensor of the model's outputs, in any framework.
Finish = Callable[[Any, Mapping[str, Any], Any], Any]


class HeadKind(NamedTuple):
    """In `name`, {} stands for what the model reads."""

    name: str
    answer: AnswerKind
    auto_class: str
    finish: Finish = lambda outputs, inputs, xp: outputs.logits


def _start_and_end(outputs: Any, _inputs: Any, xp: Any) -> Any:
    return xp.stack([outputs.start_logits, outputs.end_logits], -1)


def _logits_and_boxes(outputs: Any, _inputs: Any, xp: Any) -> Any:
    return xp.concatenate([outputs.logits, outputs.pred_boxes], -1)


def _image_logits(outputs: Any, _inputs: Any, _xp: Any) -> Any:
    return outputs.logits_per_image


ZERO_SHOT = HeadKind("zero-shot image classification", AnswerKind.CLASS, "AutoModel", _image_logits)

# By what follows "For" in the name of the checkpoint's architecture.
_HEADS = {
    "SequenceClassification": ("{} classification", AnswerKind.CLASS),
    "ImageClassification": ("image classification", AnswerKind.CLASS),
    "AudioClassification": ("audio classification", AnswerKind.CLASS),
    "TokenClassification": ("token classification", AnswerKind.ENTITIES),
    "QuestionAnswering": ("question answering", AnswerKind.SPAN),
    "ObjectDetection": ("object detection", AnswerKind.BOXES),
    "CTC": ("speech recognition", AnswerKind.CTC),
}
_FINISHES = {AnswerKind.SPAN: _start_and_end, AnswerKind.BOXES: _logits_and_boxes}
_ZERO_SHOT_TYPES = ("clip", "siglip", "chinese_clip", "altclip", "align", "metaclip_2")


def find(source: Source) -> HeadKind:
    config = source.config
    architecture = (config.get("architectures") or [""])[0]
    if "pretrained_cfg" in config and not architecture:  # As timm saves it.
        architecture = "TimmForImageClassification" if config.get("num_classes") else "TimmModel"
    if pool := pooling.of_sentence_transformer(source.path):
        is_encoder = architecture.endswith("EncoderModel")
        return _embedding(pool, "AutoModelForTextEncoding" if is_encoder else "AutoModel")
    if config.get("model_type") in _ZERO_SHOT_TYPES and "For" not in architecture:
        return ZERO_SHOT
    for task in _HEADS:
        if f"For{task}" in architecture:
            return _with_task_head(task, config)
    if config.get("is_encoder_decoder") and "ForCausalLM" not in architecture:
        return HeadKind("{} to text", AnswerKind.TEXT, _generator_class(config))
    if architecture.endswith("Model") and not architecture.endswith("LMHeadModel"):
        return _embedding(pooling.plain, "AutoModel")
    is_decoder = architecture.endswith(("CausalLM", "LMHeadModel"))
    advice = "use --task generate" if is_decoder else "use --task forward for its backbone"
    raise UnsupportedError(
        f"{architecture or 'its config'} has no head that answers a task; give a fine-tuned "
        f"checkpoint, or {advice}"
    )


def _with_task_head(task: str, config: Mapping[str, Any]) -> HeadKind:
    name, answer = _HEADS[task]
    if task == "SequenceClassification" and "conv_dim" in config:  # wav2vec2 and its kin.
        task = "AudioClassification"
    count = len(config.get("id2label") or ()) or config.get("num_labels")
    if answer is AnswerKind.CLASS and count == 1:
        name, answer = "{} scoring", AnswerKind.SCORE
    elif answer is AnswerKind.CLASS and config.get("problem_type") == "multi_label_classification":
        name, answer = f"multi-label {name}", AnswerKind.CLASSES
    kind = HeadKind(name, answer, f"AutoModelFor{task}")
    return kind._replace(finish=_FINISHES.get(answer, kind.finish))


def _embedding(pool: pooling.Pool, auto_class: str) -> HeadKind:
    def finish(outputs: Any, inputs: Mapping[str, Any], xp: Any) -> Any:
        return pool(outputs.last_hidden_state, inputs.get("attention_mask"), xp)

    return HeadKind("{} embedding", AnswerKind.EMBEDDING, auto_class, finish)


def _generator_class(config: Mapping[str, Any]) -> str:
    if "encoder" in config and "image_size" in config["encoder"]:
        return "AutoModelForImageTextToText"
    is_speech = "num_mel_bins" in config or "input_feat_per_channel" in config
    return "AutoModelForSpeechSeq2Seq" if is_speech else "AutoModelForSeq2SeqLM"
