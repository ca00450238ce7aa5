"""How a recipe builds the user's own model, and gives it the weights that were raced."""

from __future__ import annotations

from ...models import ModelSpec
from ...models.model_code import ModelCode
from .definition import Definition

_BUILD = """\
import sys

sys.path.insert(0, {folder!r})
model = runpy.run_path({file!r})["build"]()
"""


def in_torch(definition: Definition, spec: ModelSpec, by_rows: bool) -> ModelCode:
    from .torch_loader import as_one

    loading = _built(definition) + (
        'model.load_state_dict(load_file(Path(path, "model.safetensors")), strict=False)\n'
        "model.eval()"
    )
    flags = "".join(
        f"inputs = {{**inputs, {one!r}: inputs[{one!r}].bool()}}\n" for one in definition.flags
    )
    arguments = "**inputs" if definition.passes_names else "*inputs.values()"
    return ModelCode(
        f"from safetensors.torch import load_file\n{loading}",
        f"{flags}return as_one(model({arguments}), by_rows={by_rows})",
        [as_one],
    )


def in_keras(definition: Definition, spec: ModelSpec, by_rows: bool) -> ModelCode:
    from ...models.keras_model import use_policy
    from .keras_loader import as_one

    if definition.is_archive:
        loading = f"model = keras.saving.load_model({str(definition.file)!r}, compile=False)"
    else:
        loading = (
            "from safetensors.numpy import load_file\n"
            + _built(definition)
            + (
                'weights = load_file(Path(path, "model.safetensors"))\n'
                "model.set_weights([weights[str(number)] for number in range(len(weights))])"
            )
        )
    if spec.precision.is_mixed:
        loading += f"\nuse_policy(model, {spec.precision.keras_policy!r})"
    example = definition.as_keras_takes(dict.fromkeys(definition.arrays(1, 16)))
    arranged: dict[type, str] = {dict: "arrays", list: "list(arrays.values())"}
    return ModelCode(
        loading,
        f"return as_one(model(inputs, training=False), by_rows={by_rows})",
        [as_one, use_policy],
        arranged=arranged.get(type(example), "next(iter(arrays.values()))"),
    )


def _built(definition: Definition) -> str:
    return _BUILD.format(folder=str(definition.file.parent), file=str(definition.file))
