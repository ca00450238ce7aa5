"""A model in TensorFlow, as the adapter and the SavedModel export call it."""

from __future__ import annotations

from typing import Any, Mapping

import tensorflow as tf

from .. import signatures


class TensorFlowModel:
    """A tf-keras model that takes its inputs by name. `output` picks the step's one output."""

    def __init__(self, network: Any, output: int | str = 0) -> None:
        self.network = network
        self._output = output
        cache_switches = signatures.accepted(network.call, ("use_cache", "use_mems"))
        self._switches = dict.fromkeys([*cache_switches, "training"], False)

    def call(self, inputs: dict[str, Any]) -> Any:
        return self.all_outputs(inputs)[self._output]

    def all_outputs(self, inputs: dict[str, Any]) -> Any:
        return self.network(**inputs, **self._switches)

    def place_inputs(self, arrays: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `arrays` that the model takes, as tensors of the dtypes that it computes in."""
        placed = {}
        for name in signatures.accepted(self.network.call, arrays):
            is_float = arrays[name].dtype.kind == "f"
            placed[name] = tf.cast(
                arrays[name], self.network.compute_dtype if is_float else "int32"
            )
        return placed

    def signature_like(self, arrays: Mapping[str, Any]) -> dict[str, Any]:
        """The inputs' specs, with the batch and the lengths of tokens left free."""
        specs = {}
        for name, tensor in self.place_inputs(arrays).items():
            has_tokens = name.endswith(("_ids", "attention_mask"))
            extents = tensor.shape[1:].as_list()
            shape = [None, *(None if has_tokens else extent for extent in extents)]
            specs[name] = tf.TensorSpec(shape, tensor.dtype, name)
        return specs
