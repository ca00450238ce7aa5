"""What sentence-transformers has saved with a model: its modules, prompts and activation."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any, Mapping

from ...errors import InputError, UnsupportedError
from ...saved.settings import require_known, settings_in
from . import pooling, sentence_modules

_MODEL_FILE, _BACKBONE_FILE = "config_sentence_transformers.json", "sentence_bert_config.json"
_MODEL_KEYS = (
    *("prompts", "default_prompt_name", "truncate_dim", "activation_fn", "similarity_fn_name"),
    *("model_type", "keep_in_fp32_modules"),
)
_BACKBONE_KEYS = ("max_seq_length", "do_lower_case", "unpad_inputs")
_ACTIVATIONS = {"Identity": "none", "Sigmoid": "sigmoid", "Tanh": "tanh"}


class SentenceModel:
    """A model without those files has the library's defaults."""

    def __init__(self, folder: Path, config: Mapping[str, Any]) -> None:
        self._folder, self._config = folder, config
        listed = settings_in(folder, "modules.json") or []
        self._modules = [(one["type"], one["path"]) for one in listed]
        self._saved = settings_in(folder, _MODEL_FILE)
        self._backbone = settings_in(folder, _BACKBONE_FILE)

    @property
    def is_embedder(self) -> bool:
        is_saved_so = self._saved.get("model_type") == "SentenceTransformer"
        return len(self._modules) > 1 or (is_saved_so and bool(self._modules))

    @property
    def is_cross_encoder(self) -> bool:
        return bool(self._saved.get("model_type") == "CrossEncoder" or self._named_activation())

    @property
    def max_tokens(self) -> int | None:
        return self._backbone.get("max_seq_length") or None

    @property
    def lowers_case(self) -> bool:
        return bool(self._backbone.get("do_lower_case"))

    @property
    def similarity(self) -> str:
        return str(self._saved.get("similarity_fn_name") or "cosine")

    @property
    def prompts(self) -> dict[str, str]:
        return {name: text or "" for name, text in self._saved.get("prompts", {}).items()}

    @property
    def pools_without_prompt(self) -> bool:
        return any(
            not settings_in(self._folder, f"{path}/config.json").get("include_prompt", True)
            for kind, path in self._modules
            if kind.endswith(".Pooling")
        )

    @property
    def reads_all_layers(self) -> bool:
        is_mixed = any(kind.endswith(".WeightedLayerPooling") for kind, _ in self._modules)
        return is_mixed and bool(self._config.get("output_hidden_states"))

    def prompt(self, name: str) -> str:
        """The text of that prompt. Without a name, it is the default one."""
        if name and name not in self.prompts:
            known = ", ".join(self.prompts) or "none"
            raise InputError(f"the model has no prompt '{name}'; it has {known}")
        return self.prompts.get(name or self._saved.get("default_prompt_name"), "")

    def activation(self) -> str | None:
        """What a cross-encoder applies to its logits, if it says."""
        self._require_known(output="logits")
        if not (named := self._named_activation()):
            return None
        if not named.startswith("torch.") or named.rpartition(".")[2] not in _ACTIVATIONS:
            raise UnsupportedError(f"mlrace does not follow activation_fn={named}")
        return _ACTIVATIONS[named.rpartition(".")[2]]

    def embed(self) -> sentence_modules.Embed:
        """What the modules do after the backbone."""
        kinds = [kind.rpartition(".")[2] for kind, _ in self._modules]
        for kind, (path, _) in zip(kinds, self._modules):
            is_standard = path.startswith("sentence_transformers.")
            if not is_standard or kind not in ("Transformer", *sentence_modules.KINDS):
                raise UnsupportedError(f"mlrace cannot run the model's module {path}")
        if kinds.count("Pooling") != 1:
            raise UnsupportedError(
                "its modules.json has no Pooling, and mlrace cannot give a vector for each token"
            )
        self._require_known(output="last_hidden_state")
        steps = [
            sentence_modules.load(kind, self._folder, path)
            for kind, (_, path) in zip(kinds[1:], self._modules[1:])
        ]
        return functools.partial(sentence_modules.run, steps, self._saved.get("truncate_dim"))

    def usual_pooling(self) -> tuple[str, bool] | None:
        """Its one mode of pooling and whether it then normalises, unless it does anything else."""
        kinds = [kind.rpartition(".")[2] for kind, _ in self._modules[1:]]
        is_plain = not (self._saved.get("truncate_dim") or self.pools_without_prompt)
        if not is_plain or kinds not in (["Pooling"], ["Pooling", "Normalize"]):
            return None
        file = f"{self._modules[1][1]}/config.json"
        mode, *others = pooling.modes_in(file, settings_in(self._folder, file))
        return None if others else (mode, "Normalize" in kinds)

    def _named_activation(self) -> str | None:
        older = (self._config.get("sentence_transformers") or {}).get("activation_fn")
        oldest = self._config.get("sbert_ce_default_activation_function")
        return self._saved.get("activation_fn") or older or oldest or None

    def _require_known(self, output: str) -> None:
        require_known(_MODEL_FILE, self._saved, _MODEL_KEYS)
        is_embedder = output == "last_hidden_state"
        plain = {
            "transformer_task": "feature-extraction" if is_embedder else "sequence-classification",
            "module_output_name": "token_embeddings" if is_embedder else "scores",
            "modality_config": {"text": {"method": "forward", "method_output_name": output}},
        }
        require_known(_BACKBONE_FILE, self._backbone, _BACKBONE_KEYS, plain)
