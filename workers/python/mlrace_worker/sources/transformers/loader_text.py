"""How a recipe loads a transformers checkpoint, with the library alone."""

from __future__ import annotations

import inspect
from typing import Any

from ... import signatures
from ...errors import UnsupportedError
from ...frameworks import Framework
from ...models import ModelPart, ModelSpec
from ...models.head import AnswerKind
from ...models.model_code import ModelCode
from ..base import Source
from . import auto_classes, head_kinds
from .pooling import pooled
from .sentence_model import SentenceModel

_ARRAY_FUNCTIONS = {
    Framework.TORCH: "torch",
    Framework.JAX: "jax.numpy",
    Framework.TENSORFLOW: "tf.experimental.numpy",
}
_WEIGHTS = """\
from safetensors.numpy import load_file

# from_pretrained cannot read all of PyTorch's safetensors into this framework.
files = (load_file(file) for file in Path(path).glob("model*.safetensors"))
weights = {name: one.astype("float32") for file in files for name, one in file.items()}
"""
_DOWNLOAD = """\
if revision:
    from huggingface_hub import snapshot_download

    path = snapshot_download(
        path, revision=revision, allow_patterns=["config.json", "model*.safetensors"]
    )
"""


def write(source: Source, framework: Framework | None, spec: ModelSpec, pinned: bool) -> ModelCode:
    if framework is None:
        from .keras_loader import write_loader

        return write_loader(source.path, spec)
    kind = head_kinds.find(source) if spec.part is ModelPart.WHOLE else None
    if kind is not None:
        spec = spec._replace(auto_class=kind.auto_class)
    model_class = _model_class(source, framework, spec)
    method = {Framework.TORCH: "forward", Framework.TENSORFLOW: "call"}
    entry = getattr(model_class, method.get(framework, "__call__"))
    switches = "".join(
        f", {name}=False" for name in signatures.accepted(entry, ("use_cache", "use_mems"))
    )
    outputs = f"model(**inputs{switches})"
    output = f"return {outputs}[0]"
    calls: list[Any] = []
    if kind is not None:
        output, calls = _finished(source, kind, outputs, _ARRAY_FUNCTIONS[framework])
    if framework is Framework.TORCH:
        load = _in_torch(source, spec, model_class, pinned)
    else:
        load, loaders = _in_port(source, framework, spec, model_class, pinned)
        calls += loaders
    return ModelCode(load, output, calls, list(inspect.signature(entry).parameters))


def _model_class(source: Source, framework: Framework, spec: ModelSpec) -> Any:
    config = source.transformers_config()
    if framework is not Framework.TORCH:
        return auto_classes.model_class(framework, spec, config)
    import torch

    from .torch_loader import from_config

    with torch.device("meta"):  # Only so does a model with its own code show its class.
        return type(from_config(config, source.trust_remote_code, spec))


def _in_torch(source: Source, spec: ModelSpec, model_class: Any, pinned: bool) -> str:
    located = ["path", *["revision=revision"] * pinned]
    located += ["trust_remote_code=True"] * source.trust_remote_code
    changes = _config_changes(source)
    arguments = [*located, *["config=config"] * bool(changes)]
    arguments.append(f"dtype=torch.{spec.precision.weight_dtype}")
    arguments += [f"attn_implementation={spec.attention!r}"] if spec.attention else []
    arguments += ["add_pooling_layer=False"] * signatures.takes(model_class, "add_pooling_layer")
    name = auto_classes.auto_class(Framework.TORCH, spec).__name__
    loading = f"model = transformers.{name}.from_pretrained(\n    {', '.join(arguments)}\n)"
    return _config_text(located, changes) + loading if changes else loading


def _in_port(
    source: Source, framework: Framework, spec: ModelSpec, model_class: Any, pinned: bool
) -> tuple[str, list[Any]]:
    if framework is Framework.JAX:
        from .flax_loader import written
    else:
        from .tf_loader import written

    loading, calls = written(model_class, source.transformers_config(), spec)
    config = _config_text(["path"], _config_changes(source))
    return f"{_DOWNLOAD * pinned}{_WEIGHTS}{config}{loading}", calls


def _config_changes(source: Source) -> dict[str, Any]:
    """What this release of transformers would misread in config.json, such as a newer name."""
    import transformers

    plain = transformers.AutoConfig.from_pretrained(
        str(source.path), trust_remote_code=source.trust_remote_code
    ).to_dict()
    meant = source.transformers_config().to_dict()
    return {key: one for key, one in meant.items() if key[0] != "_" and one != plain.get(key)}


def _config_text(located: list[str], changes: dict[str, Any]) -> str:
    text = f"config = transformers.AutoConfig.from_pretrained({', '.join(located)})\n"
    if changes:
        text += f"config = type(config).from_dict({{**config.to_dict(), **{changes!r}}})\n"
    return text


def _finished(
    source: Source, kind: head_kinds.HeadKind, outputs: str, xp: str
) -> tuple[str, list[Any]]:
    if kind.answer is AnswerKind.TEXT or kind.is_zero_shot:
        raise UnsupportedError(f"mlrace writes no recipe for {kind.name.format('input')}")
    sentences = SentenceModel(source.path, source.config)
    if not sentences.is_embedder:
        return f"return {kind.finish.__name__}({outputs}, inputs, {xp})", [kind.finish]
    mode, normalises = sentences.usual_pooling() or ("", False)
    if mode not in ("mean", "cls"):
        raise UnsupportedError("a recipe pools only by the mean or the first token")
    mask = 'inputs["attention_mask"]' if mode == "mean" else None
    length = f" / {xp}.sum(vectors * vectors, -1)[:, None] ** 0.5" if normalises else ""
    return f"vectors = pooled({outputs}[0], {mask}, {xp})\nreturn vectors{length}", [pooled]
