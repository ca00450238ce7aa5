"""Between the words of --precision and the frameworks' names for number types."""

from __future__ import annotations

from typing import Any, Callable

_TYPES = {"fp64": "float64", "fp32": "float32", "bf16": "bfloat16", "fp16": "float16"}
_WORDS = {name: word for word, name in _TYPES.items()}


def weight_type(precision: str) -> str:
    """Mixed precision keeps fp32 weights, and int8 starts from them."""
    return _TYPES.get(precision, "float32")


def compute_type(precision: str) -> str:
    return weight_type(precision.replace("mixed-", ""))


def keras_policy(precision: str) -> str:
    return ("mixed_" if precision.startswith("mixed-") else "") + compute_type(precision)


def read_back(weights: Any, compute: Any) -> str:
    """The word for a model with these two types, as any framework gives them."""
    stored, computed = _word(weights), _word(compute)
    return computed if stored == computed else f"mixed-{computed}"


def probe_tf32(multiply: Callable[[Any, Any], Any]) -> bool:
    """Whether a product of fp32 arrays loses a bit that fp32 has, and TF32 lacks."""
    import numpy as np

    size = 512  # Large enough for the matrix units.
    values = np.full((size, size), 1 + 2**-13, "float32")
    return not np.array_equal(multiply(values, np.eye(size, dtype="float32")), values)


def with_tf32(effective: dict[str, Any]) -> dict[str, Any]:
    """The probe has the last word on whether fp32 weights are multiplied as fp32."""
    is_tf32 = effective.get("precision") == "fp32" and effective.get("tf32_probe")
    return {**effective, "precision": "tf32"} if is_tf32 else effective


def _word(dtype: Any) -> str:
    name = getattr(dtype, "name", None) or str(dtype).rpartition(".")[2]
    return _WORDS.get(name, name)
