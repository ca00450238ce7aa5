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
_IN_TENSORFLOW = """\
from safetensors.numpy import load_file
from transformers.modeling_tf_pytorch_utils import load_pytorch_state_dict_in_tf2_model

# from_pretrained crashes on PyTorch's safetensors in transformers 4.55 to 4.57.
tf_keras.mixed_precision.set_global_policy({policy!r})
{download}config = transformers.AutoConfig.from_pretrained(path)
model = transformers.{name}(config)
{pooler}model.build_in_name_scope()
weights = {{k: v for file in Path(path).glob("*.safetensors") for k, v in load_file(file).items()}}
load_pytorch_state_dict_in_tf2_model(model, weights, tf_inputs={{}}, allow_missing_keys=True)"""
_DOWNLOAD = """\
if revision:
    from huggingface_hub import snapshot_download

    path = snapshot_download(path, revision=revision, allow_patterns=["*.json", "*.safetensors"])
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
    load = _loading(source, framework, spec, model_class, pinned)
    return ModelCode(load, output, calls, list(inspect.signature(entry).parameters))


def _model_class(source: Source, framework: Framework, spec: ModelSpec) -> Any:
    config = source.transformers_config()
    if framework is not Framework.TORCH:
        return auto_classes.model_class(framework, spec, config)
    import torch

    from .torch_loader import from_config

    with torch.device("meta"):  # Only so does a model with its own code show its class.
        return type(from_config(config, source.trust_remote_code, spec))


def _loading(
    source: Source, framework: Framework, spec: ModelSpec, model_class: Any, pinned: bool
) -> str:
    arguments = ["path", *(["revision=revision"] if pinned else [])]
    if framework is Framework.TENSORFLOW:
        # A hidden state needs no pooler, but ConvNeXt's port calls its own all the same.
        is_bare = spec.auto_class in ("", "AutoModel") and source.config["model_type"] != "convnext"
        return _IN_TENSORFLOW.format(
            pooler="getattr(model, model.base_model_prefix, model).pooler = None\n" * is_bare,
            policy=spec.precision.keras_policy,
            download=_DOWNLOAD if pinned else "",
            name=model_class.__name__,
        )
    precision, after = spec.precision, ""
    if framework is Framework.TORCH:
        arguments.append(f"dtype=torch.{precision.weight_dtype}")
        arguments += [f"attn_implementation={spec.attention!r}"] if spec.attention else []
    else:
        arguments.append(f"dtype=jax.numpy.{precision.compute_dtype}")
        cast = f"jax.numpy.asarray(one, {precision.weight_dtype!r})"
        after = f"\nmodel.params = jax.tree.map(lambda one: {cast}, model.params)"
    if signatures.takes(getattr(model_class, "module_class", model_class), "add_pooling_layer"):
        arguments.append("add_pooling_layer=False")
    arguments += ["trust_remote_code=True"] if source.trust_remote_code else []
    name = auto_classes.auto_class(framework, spec).__name__
    return f"model = transformers.{name}.from_pretrained(\n    {', '.join(arguments)}\n){after}"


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
