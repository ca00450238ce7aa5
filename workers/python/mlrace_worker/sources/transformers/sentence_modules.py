"""The modules that follow the backbone of a sentence-transformers model, in any framework."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

from ... import tensors
from ...errors import UnsupportedError
from ...saved.settings import require_known, settings_in
from . import pooling

Embed = Callable[[Any, Mapping[str, Any], Any], Any]  # The model's outputs, its inputs, and `xp`.
PROMPT_MASK = "prompt_mask"  # An input that only the pooling reads: 1 for the tokens of a prompt.
_TINY = 1e-12
_WIDTHS = (
    *("embedding_dimension", "word_embedding_dimension", "dimension"),
    *("in_embedding_dimension", "in_word_embedding_dimension", "in_features", "out_features"),
)
_ACTIVATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "Identity": lambda values, xp: values,
    "Tanh": lambda values, xp: xp.tanh(values),
    "ReLU": lambda values, xp: xp.maximum(values, values * 0),
    "Sigmoid": lambda values, xp: (xp.tanh(values / 2) + 1) / 2,
    "SiLU": lambda values, xp: values * (xp.tanh(values / 2) + 1) / 2,
}


@dataclass
class Features:
    """What the modules hand on, under the library's names."""

    xp: Any
    outputs: Any
    inputs: Mapping[str, Any]
    weights: Any  # Of the tokens: 0 for padding.
    token_embeddings: Any
    sentence_embedding: Any = None
    token_weights_sum: Any = None

    def constant(self, array: Any) -> Any:
        like = self.token_embeddings
        place = {"device": like.device} if self.xp.__name__ == "torch" else {}
        return self.xp.asarray(array, dtype=like.dtype, **place)


Step = Callable[[Features], None]


@dataclass
class _Saved:
    file: str
    config: Mapping[str, Any]
    folder: Path

    def require_known(self, *keys: str, **plain: Any) -> None:
        require_known(self.file, self.config, (*_WIDTHS, *keys), plain)

    def weights(self) -> dict[str, Any]:
        file = self.folder / "model.safetensors"
        if not file.exists():
            raise UnsupportedError(f"{self.folder.name} has no {file.name}; save the model anew")
        stored = tensors.to_arrays(tensors.read(str(file)))
        return {name: array.astype("float32") for name, array in stored.items()}

    def on_embedding(self, change: Callable[[Any, Features], Any]) -> Step:
        """A step that changes the embedding of the sentence, or those of its tokens."""
        name = self.config.get("module_input_name", "sentence_embedding")
        written = self.config.get("module_output_name") or name
        if written != name or name not in ("sentence_embedding", "token_embeddings"):
            raise UnsupportedError(f"mlrace does not follow the module_output_name in {self.file}")
        return lambda now: setattr(now, name, change(getattr(now, name), now))


def _pooling(saved: _Saved) -> Step:
    saved.require_known("pooling_mode", "include_prompt", *pooling.OLDER_KEYS)
    modes = [pooling.MODES[mode] for mode in pooling.modes_in(saved.file, saved.config)]

    def pool(now: Features) -> None:
        places, kept = now.xp.cumsum(now.weights, 1), now.weights
        if not saved.config.get("include_prompt", True):
            kept = kept - pooling.weights_of(kept, now.inputs[PROMPT_MASK], now.xp)
        tokens = pooling.Tokens(now.xp, now.token_embeddings, kept, places, now.token_weights_sum)
        now.sentence_embedding = now.xp.concatenate([mode(tokens) for mode in modes], -1)

    return pool


def _normalize(saved: _Saved) -> Step:
    saved.require_known("module_input_name", "module_output_name")
    return saved.on_embedding(
        lambda values, now: values / (now.xp.sum(values * values, -1)[..., None] ** 0.5 + _TINY)
    )


def _dense(saved: _Saved) -> Step:
    saved.require_known(
        "bias", "activation_function", "use_residual", "module_input_name", "module_output_name"
    )
    named = saved.config.get("activation_function", "torch.nn.Tanh")
    activate = _ACTIVATIONS.get(named.rpartition(".")[2])
    if activate is None or not named.startswith("torch."):
        raise UnsupportedError(
            f"mlrace does not follow activation_function={named} in {saved.file}"
        )
    weights = {name: array.T.copy() for name, array in saved.weights().items()}

    def apply(values: Any, now: Features) -> Any:
        result = values @ now.constant(weights["linear.weight"])
        if "linear.bias" in weights:
            result = result + now.constant(weights["linear.bias"])
        result = activate(result, now.xp)
        if "residual.weight" in weights:
            return result + values @ now.constant(weights["residual.weight"])
        return result + values if saved.config.get("use_residual") else result

    return saved.on_embedding(apply)


def _layer_norm(saved: _Saved) -> Step:
    saved.require_known()
    weights = saved.weights()

    def apply(values: Any, now: Features) -> Any:
        centred = values - now.xp.mean(values, -1)[:, None]
        scaled = centred / (now.xp.mean(centred * centred, -1)[:, None] + 1e-5) ** 0.5
        return scaled * now.constant(weights["norm.weight"]) + now.constant(weights["norm.bias"])

    return saved.on_embedding(apply)


def _dropout(saved: _Saved) -> Step:
    saved.require_known("dropout")
    return lambda now: None


def _cnn(saved: _Saved) -> Step:
    sizes = saved.config["kernel_sizes"]
    saved.require_known("out_channels", "kernel_sizes", stride_sizes=[1] * len(sizes))
    if any(size % 2 == 0 for size in sizes):
        raise UnsupportedError(f"mlrace does not follow even kernel_sizes in {saved.file}")
    weights = saved.weights()

    def convolve(now: Features) -> None:
        tokens = now.token_embeddings * now.weights
        parts = []
        for index, size in enumerate(sizes):
            margin = [tokens[:, :1] * 0] * (size // 2)
            padded = now.xp.concatenate([*margin, tokens, *margin], 1)
            total = now.constant(weights[f"convs.{index}.bias"])
            for tap in range(size):
                kernel = now.constant(weights[f"convs.{index}.weight"][:, :, tap].T.copy())
                total = total + padded[:, tap : tap + 1 - size or None] @ kernel
            parts.append(total)
        now.token_embeddings = now.xp.concatenate(parts, -1)

    return convolve


def _weighted_layers(saved: _Saved) -> Step:
    saved.require_known("layer_start", "num_hidden_layers")
    shares = saved.weights()["layer_weights"].tolist()

    def mix(now: Features) -> None:
        layers = (now.outputs.hidden_states or ())[saved.config.get("layer_start", 4) :]
        if layers:  # The library skips this module unless the model's config asks for them.
            mixed = sum(share * layer for share, layer in zip(shares, layers))
            now.token_embeddings = mixed / sum(shares)

    return mix


def _word_weights(saved: _Saved) -> Step:
    saved.require_known("vocab", "word_weights", "unknown_word_weight")
    known, usual = saved.config["word_weights"], saved.config.get("unknown_word_weight", 1)
    table = [known.get(word, known.get(word.lower(), usual)) for word in saved.config["vocab"]]

    def weigh(now: Features) -> None:
        own = now.xp.take(now.constant(table), now.inputs["input_ids"])[:, :, None] * now.weights
        now.token_embeddings = now.token_embeddings * own
        now.token_weights_sum = now.xp.sum(own, 1)

    return weigh


KINDS: dict[str, Callable[[_Saved], Step]] = {
    "Pooling": _pooling,
    "Normalize": _normalize,
    "Dense": _dense,
    "LayerNorm": _layer_norm,
    "Dropout": _dropout,
    "CNN": _cnn,
    "WeightedLayerPooling": _weighted_layers,
    "WordWeights": _word_weights,
}


def load(kind: str, folder: Path, path: str) -> Step:
    file = f"{path}/{'cnn_config' if kind == 'CNN' else 'config'}.json"
    if Path(path).is_absolute() or ".." in Path(path).parts:
        raise UnsupportedError(f"its module {path} lies outside the model's folder")
    return KINDS[kind](_Saved(file, settings_in(folder, file), folder / path))


def run(
    steps: Sequence[Step], width: int | None, outputs: Any, inputs: Mapping[str, Any], xp: Any
) -> Any:
    """The library cuts an embedding to `width` last, and does not normalise it again."""
    hidden = outputs.last_hidden_state
    weights = pooling.weights_of(hidden, inputs["attention_mask"], xp)
    now = Features(xp, outputs, inputs, weights, hidden)
    for step in steps:
        step(now)
    return now.sentence_embedding[:, :width] if width else now.sentence_embedding
