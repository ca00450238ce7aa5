"""Joins a checkpoint's head to its own pre- and post-processing."""

from __future__ import annotations

from typing import Any, Sequence

import transformers

from ... import library_calls, signatures
from ...data.preprocessor import Preprocessor
from ...errors import UnsupportedError
from ...frameworks import Framework
from ...models import ModelSpec
from ...models.head import AnswerKind, Head
from ..base import Source
from . import auto_classes, head_kinds, text_recipe
from .media_preprocessors import Audio, Images, ImagesAndPrompts
from .text_preprocessors import Questions, Texts, Tokenizer, Words

_OF_WHOLE_TEXT = (AnswerKind.CLASS, AnswerKind.CLASSES, AnswerKind.SCORE, AnswerKind.SCORES)
_TEXT_READERS = {AnswerKind.ENTITIES: Words, AnswerKind.SPAN: Questions}


def describe(source: Source) -> Head:
    kind = head_kinds.find(source)
    config = source.transformers_config()
    tokenizer = Tokenizer(source)
    if kind.is_zero_shot:
        prompts = ImagesAndPrompts(source, tokenizer)
        return Head(
            kind.name,
            kind.answer,
            prompts,
            take_labels=prompts.take_labels,
            activation=kind.activation,
        )

    medium, preprocessor = _preprocessor(source, kind, config, tokenizer)
    # A decoder finds the last token of a text by the padding that follows it.
    can_pad = kind.answer not in _OF_WHOLE_TEXT or any(
        getattr(config, key, None) is not None for key in ("pad_token_id", "pad_index")
    )
    head = Head(
        kind.name.format(medium),
        kind.answer,
        preprocessor,
        labels=[str(config.id2label[number]) for number in sorted(config.id2label or ())],
        pads_exactly=can_pad and medium == "text" and "attention_mask" in preprocessor.inputs(),
        activation=kind.activation,
        judged_in=library_calls.environment_for(source.path),
    )
    if kind.answer not in (AnswerKind.CTC, AnswerKind.TEXT):
        return head

    def decode(tokens: Sequence[int]) -> str:
        # CTC's blank is a special token, and must part equal letters before it is dropped.
        skips = kind.answer is AnswerKind.TEXT
        return str(tokenizer.loaded.decode(tokens, skip_special_tokens=skips)).strip()

    if kind.answer is AnswerKind.CTC:
        head = head._replace(token_texts=lambda: text_recipe.ctc_vocabulary(tokenizer.loaded))
    return head._replace(decode=decode, special_tokens=lambda: tokenizer.loaded.all_special_ids)


def for_training(source: Source) -> Head:
    kind = head_kinds.HeadKind("training", AnswerKind.CLASS, "AutoModel")
    medium, preprocessor = _preprocessor(
        source, kind, source.transformers_config(), Tokenizer(source)
    )
    if medium == "audio":
        raise UnsupportedError("mlrace trains on texts and images, not on sounds")
    return Head(kind.name, kind.answer, preprocessor)


def _preprocessor(
    source: Source, kind: head_kinds.HeadKind, config: Any, tokenizer: Tokenizer
) -> tuple[str, Preprocessor]:
    """The word for what the model reads, and what prepares that."""
    if type(config) in transformers.MODEL_MAPPING or config.is_encoder_decoder:
        spec = ModelSpec(auto_class=kind.auto_class)
        model_class = auto_classes.model_class(Framework.TORCH, spec, config)
        main_input = model_class.main_input_name
        takes = signatures.accepted(model_class.forward, _SIDE_INPUTS)
    else:  # Its own code, which must not run for a description.
        main_input, takes = "input_ids", ["attention_mask"]
    if main_input == "pixel_values":
        return "image", Images(source, takes)
    if main_input in ("input_values", "input_features"):
        return "audio", Audio(source, takes, kind.answer in (AnswerKind.CTC, AnswerKind.TEXT))
    if main_input != "input_ids":
        raise UnsupportedError(f"mlrace cannot make the model's {main_input} from data")
    if not getattr(config, "type_vocab_size", 0) and config.model_type != "xlnet":
        takes = [name for name in takes if name != "token_type_ids"]
    names = [name for name in takes if name != "pixel_mask"] + [*kind.own_inputs]
    return "text", _TEXT_READERS.get(kind.answer, Texts)(source, tokenizer, kind.answer, names)


_SIDE_INPUTS = ("attention_mask", "token_type_ids", "pixel_mask")
