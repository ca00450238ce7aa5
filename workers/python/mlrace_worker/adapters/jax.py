"""JAX: the Flax model under jax.jit."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any

from .. import library
from ..checkpoint import Checkpoint
from ..errors import InputError
from . import Adapter, Case, Settings, Step, precision_of, shapes_of

_CACHE_HIT_EVENT = "/jax/compilation_cache/cache_hits"


class JaxAdapter(Adapter):
    packages = ("jax", "jaxlib", "flax", "transformers")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.require(mode=("jit",), task=("forward",), precision=("fp32",), device=("cpu",))
        os.environ["JAX_PLATFORMS"] = "cpu"
        # XLA sizes its thread pools by this, and ignores OMP_NUM_THREADS.
        os.environ["PJRT_NPROC"] = str(settings.threads)
        library.select_framework("jax", "flax")
        library.require_port(settings.model_dir, "Flax")
        import jax

        if settings.compile_cache:
            jax.config.update("jax_compilation_cache_dir", settings.compile_cache)
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        self._events: Counter[str] = Counter()
        jax.monitoring.register_event_listener(lambda event, **_: self._events.update([event]))
        self._model = _build_model(settings)
        self._params = _load_params(self._model, settings.model_dir)

    def prepare(self, case: Case) -> Step:
        import jax

        model, params = self._model, self._params
        names = library.accepted(model.__call__, case.inputs)
        inputs = {name: case.inputs[name].to_numpy().astype("int32") for name in names}
        inputs = jax.block_until_ready(jax.device_put(inputs))
        self._events.clear()

        def forward(params: Any, inputs: dict[str, Any]) -> Any:
            self._events["trace"] += 1
            return model(**inputs, params=params, train=False)[0]

        # The arguments never change, so the first call's compilation is the only one.
        jitted = jax.jit(forward)
        return Step(lambda: jitted(params, inputs).block_until_ready(), shapes_of(inputs))

    def seal(self, outputs: Any) -> dict[str, Any]:
        effective = {
            "precision": precision_of(outputs),
            "device": outputs.device.platform,
            "threads": int(os.environ["PJRT_NPROC"]),  # XLA has no call that reads it back.
            "compiled_graphs": self._events["trace"],
        }
        if self.settings.compile_cache:
            effective["compile_cache"] = "warm" if self._events[_CACHE_HIT_EVENT] else "cold"
        return effective

    def release(self) -> None:
        import jax

        jax.clear_caches()


def _build_model(settings: Settings) -> Any:
    from transformers import FLAX_MODEL_MAPPING

    config = library.load_config(settings.model_dir, settings.trust_remote_code)
    model_class = FLAX_MODEL_MAPPING[type(config)]
    has_pooler = library.takes(model_class.module_class, "add_pooling_layer")
    without_pooler = {"add_pooling_layer": False} if has_pooler else {}
    return model_class(config, _do_init=False, **without_pooler)


def _load_params(model: Any, model_dir: str) -> Any:
    """from_pretrained refuses sharded safetensors, and first makes a random copy of the model."""
    import jax
    from flax.traverse_util import flatten_dict, unflatten_dict
    from transformers.modeling_flax_pytorch_utils import rename_key_and_reshape_tensor

    wanted = flatten_dict(model.params_shape_tree)
    params = {}
    for name, stored in Checkpoint(model_dir, model.base_model_prefix).items():
        key, array = rename_key_and_reshape_tensor(
            tuple(name.split(".")), stored, wanted, model.base_model_prefix
        )
        if key not in wanted:
            continue
        if array.shape != wanted[key].shape:
            raise InputError(f"the shape of {name} in the checkpoint contradicts config.json")
        params[key] = jax.device_put(array).block_until_ready()
    library.require_weights(".".join(key) for key in wanted if key not in params)
    return unflatten_dict(params)


ADAPTER = JaxAdapter
