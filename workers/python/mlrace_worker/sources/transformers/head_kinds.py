"""Tells from a checkpoint's files which head it has. It imports no framework."""

from __future__ import annotations

from typing import Any, Callable, Mapping, NamedTuple

from ...errors import UnsupportedError
from ...models.head import AnswerKind
from ..base import Source
from .pooling import pooled
from .sentence_model import SentenceModel
from .sentence_modules import PROMPT_MASK

# `finish(outputs, inputs, xp)` makes one tensor of the model's outputs, in any framework.
Finish = Callable[[Any, Mapping[str, Any], Any], Any]


def _logits(outputs: Any, _inputs: Any, _xp: Any) -> Any:
    return outputs.logits


class HeadKind(NamedTuple):
    """In `name`, {} stands for what the model reads."""

    name: str
    answer: AnswerKind
    auto_class: str
    finish: Finish = _logits
    activation: str = "none"  # From a logit to a score, where that is no softmax.
    reads_all_layers: bool = False
    own_inputs: tuple[str, ...] = ()  # Those that only `finish` reads.

    @property
    def is_zero_shot(self) -> bool:
        return self.finish is _image_logits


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
    sentences = SentenceModel(source.path, config)
    if sentences.is_embedder:
        is_encoder = architecture.endswith("EncoderModel")
        auto_class = "AutoModelForTextEncoding" if is_encoder else "AutoModel"
        return _embedding(sentences.embed(), auto_class)._replace(
            reads_all_layers=sentences.reads_all_layers,
            own_inputs=(PROMPT_MASK,) if sentences.pools_without_prompt else (),
        )
    if config.get("model_type") in _ZERO_SHOT_TYPES and "For" not in architecture:
        return ZERO_SHOT._replace(
            activation="sigmoid" if "siglip" in config["model_type"] else "none"
        )
    for task in _HEADS:
        if f"For{task}" in architecture:
            return _with_task_head(task, config, sentences.activation())
    if config.get("is_encoder_decoder") and "ForCausalLM" not in architecture:
        return HeadKind("{} to text", AnswerKind.TEXT, _generator_class(config))
    if architecture.endswith("Model") and not architecture.endswith("LMHeadModel"):
        return _embedding(_plainly_pooled, "AutoModel")
    is_decoder = architecture.endswith(("CausalLM", "LMHeadModel"))
    advice = "use --task generate" if is_decoder else "use --task forward for its backbone"
    raise UnsupportedError(
        f"{architecture or 'its config'} has no head that answers a task; give a fine-tuned "
        f"checkpoint, or {advice}"
    )


def _with_task_head(task: str, config: Mapping[str, Any], activation: str | None) -> HeadKind:
    name, answer = _HEADS[task]
    if task == "SequenceClassification" and "conv_dim" in config:  # wav2vec2 and its kin.
        task = "AudioClassification"
    count = len(config.get("id2label") or ()) or config.get("num_labels")
    is_regression = config.get("problem_type") == "regression"
    if answer is AnswerKind.CLASS and count == 1:
        name, answer = "{} scoring", AnswerKind.SCORE
        activation = activation or ("none" if is_regression else "sigmoid")
    elif answer is AnswerKind.CLASS and is_regression:
        name, answer = "{} regression", AnswerKind.SCORES
    elif answer is AnswerKind.CLASS and config.get("problem_type") == "multi_label_classification":
        name, answer = f"multi-label {name}", AnswerKind.CLASSES
    kind = HeadKind(name, answer, f"AutoModelFor{task}")
    if answer is AnswerKind.SCORE:
        return kind._replace(activation=activation or "none")
    return kind._replace(finish=_FINISHES.get(answer, kind.finish))


def _plainly_pooled(outputs: Any, inputs: Mapping[str, Any], xp: Any) -> Any:
    return pooled(outputs.last_hidden_state, inputs.get("attention_mask"), xp)


def _embedding(finish: Finish, auto_class: str) -> HeadKind:
    return HeadKind("{} embedding", AnswerKind.EMBEDDING, auto_class, finish)


def _generator_class(config: Mapping[str, Any]) -> str:
    if "encoder" in config and "image_size" in config["encoder"]:
        return "AutoModelForImageTextToText"
    is_speech = "num_mel_bins" in config or "input_feat_per_channel" in config
    return "AutoModelForSpeechSeq2Seq" if is_speech else "AutoModelForSeq2SeqLM"
