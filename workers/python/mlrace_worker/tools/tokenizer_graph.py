"""Converts a tokenizer with openvino-tokenizers, and mends the steps that it only approximates."""

from __future__ import annotations

import base64
import itertools
import json
import tempfile
from dataclasses import dataclass
from typing import Any, Mapping, Sequence
from unittest import mock

import sentencepiece
import tokenizers
from openvino_tokenizers import convert_tokenizer, hf_parser
from openvino_tokenizers import tokenizer_pipeline as steps
from sentencepiece import sentencepiece_model_pb2

Step = Mapping[str, Any]  # As in tokenizer.json.

_SPACE = r"[\t-\r\x{85}\p{Z}]"
_PUNCTUATION = r"[!-/:-@\[-`{-~\p{P}]"
_CHARACTERS = (range(1, 0xD800), range(0xE000, 0x32400), range(0xE0000, 0xE01F0))
_BY_CHARACTER = ("BertNormalizer", "Lowercase", "StripAccents", "Nmt")


def convert(tokenizer: Any, **options: Any) -> Any:
    with mock.patch.object(hf_parser, "TransformersTokenizerPipelineParser", _Parser):
        return convert_tokenizer(tokenizer, **options)


@dataclass
class _Table(steps.NormalizationStep):  # type: ignore[misc]
    """The library would merge its own kind of step with others, and drop runs of spaces."""

    charsmap: bytes = b""

    def get_ov_subgraph(self, input_nodes: Any) -> Any:
        step = steps.CharsmapStep(self.charsmap, remove_extra_whitespaces=False)
        return step.get_ov_subgraph(input_nodes)


class _Parser(hf_parser.TransformersTokenizerPipelineParser):  # type: ignore[misc]
    def normalization(self) -> None:
        listed = _flat(self.tokenizer_json["normalizer"], "normalizers")
        # Marks that are dropped need not be put in order, so they can be split off one by one.
        drops_marks = any(step["type"] == "StripAccents" for step in listed)
        kinds = (*_BY_CHARACTER, *(("NFD", "NFKD") if drops_marks else ()))
        for is_tabled, run in itertools.groupby(listed, lambda step: step["type"] in kinds):
            if is_tabled:
                self._add_table(list(run))
                continue
            for step in run:
                self._add_normalizer(step)

    def pre_tokenization(self) -> None:
        listed = _flat(self.tokenizer_json["pre_tokenizer"], "pretokenizers")
        kinds = [step["type"] for step in listed]
        if kinds == ["WhitespaceSplit", "Metaspace"]:  # The library would skip the first.
            self._replace(f"{_SPACE}+$", "")
            self._replace(f"{_SPACE}+{listed[1]['replacement']}?", " ")
        if kinds == ["WhitespaceSplit"]:
            self.pipeline.add_steps(steps.RegexSplitStep(f"{_SPACE}+"))
        elif kinds == ["BertPreTokenizer"] and not self._isolates_chinese():
            self.pipeline.add_steps(steps.RegexSplitStep(f"{_SPACE}+"))
            self.pipeline.add_steps(steps.RegexSplitStep(_PUNCTUATION, behaviour="isolate"))
        else:
            super().pre_tokenization()
        if "Metaspace" in kinds:
            self._split_before_each(listed[kinds.index("Metaspace")]["replacement"])
        if self.tokenizer_json["model"]["type"] == "BPE" and "ByteLevel" not in kinds:
            self._mark_unknown(self.tokenizer_json["model"])

    def _split_before_each(self, mark: str) -> None:
        """The library's own step loses some of a run of marks."""
        self.pipeline.del_duplicated_split_steps()
        for step in self.pipeline.pre_tokenization_steps:
            if getattr(step, "split_pattern", None) == mark:
                step.split_pattern, step.behaviour = f"{mark}[^{mark}]*", "isolate"

    def _isolates_chinese(self) -> bool:
        listed = _flat(self.tokenizer_json["normalizer"], "normalizers")
        return any(step.get("handle_chinese_chars") for step in listed)

    def _add_normalizer(self, step: Step) -> None:
        if step["type"] == "Precompiled":
            self.pipeline.add_steps(_Table(base64.b64decode(step["precompiled_charsmap"])))
        elif step["type"] == "Replace" and "String" in step["pattern"]:
            self._replace("".join(map(_escaped, step["pattern"]["String"])), step["content"])
        else:
            self.parse_normalizer_step(step)

    def _add_table(self, run: Sequence[Step]) -> None:
        """Asks the tokenizer's own normalizer what it makes of each character."""
        is_bert = self.tokenizer_json["pre_tokenizer"] == {"type": "BertPreTokenizer"}
        if is_bert:  # The graph's splitter does that, and the table stays small.
            run = [{**step, "handle_chinese_chars": False} for step in run]
        normalizer = tokenizers.normalizers.Sequence([])
        normalizer.__setstate__(json.dumps({"type": "Sequence", "normalizers": run}).encode())
        if (null := normalizer.normalize_str("\0")) != "\0":  # A table cannot hold it.
            self._replace(_escaped("\0"), null)
        with tempfile.NamedTemporaryFile("w") as rules:
            for code in itertools.chain(*_CHARACTERS):
                if (made := normalizer.normalize_str(chr(code))) != chr(code):
                    rules.write(f"{code:X}\t{' '.join(f'{ord(one):X}' for one in made)}\n")
            rules.flush()
            sentencepiece.set_min_log_level(1)
            table = sentencepiece.SentencePieceNormalizer(rule_tsv=rules.name)
        model = sentencepiece_model_pb2.ModelProto.FromString(table.serialized_model_proto())
        self.pipeline.add_steps(_Table(model.normalizer_spec.precompiled_charsmap))

    def _mark_unknown(self, model: Step) -> None:
        """The graph takes each byte of an unknown character for one, so they become one byte."""
        vocabulary = model["vocab"]
        stranger = next((chr(code) for code in range(1, 0x80) if chr(code) not in vocabulary), "")
        has_bytes = model["byte_fallback"] and "<0xFF>" in vocabulary
        if has_bytes or not stranger or not model["unk_token"] or model["end_of_word_suffix"]:
            return
        known = "".join(_escaped(piece) for piece in vocabulary if len(piece) == 1)
        self._replace(f"[^{known} ]{'+' if model['fuse_unk'] else ''}", stranger)

    def _replace(self, pattern: str, text: str) -> None:
        self.pipeline.add_steps(steps.RegexNormalizationStep(pattern, text))


def _flat(step: Step | None, key: str) -> list[Step]:
    if step is None or key not in step:
        return [step] if step else []
    return [inner for one in step[key] for inner in _flat(one, key)]


def _escaped(character: str) -> str:
    return rf"\x{{{ord(character):X}}}"
