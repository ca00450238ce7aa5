"""The values of --precision, and the frameworks' number types that they stand for."""

from __future__ import annotations

from enum import Enum
from typing import Any, Callable

_DTYPES = {"fp64": "float64", "fp32": "float32", "bf16": "bfloat16", "fp16": "float16"}
_WORDS = {dtype: word for word, dtype in _DTYPES.items()}
_MIXED = "mixed-"


class Precision(Enum):
    """Its dtypes are names that PyTorch, TensorFlow, JAX and Keras all know."""

    FP32 = "fp32"
    TF32 = "tf32"
    DEFAULT = "default"  # fp32 weights, with TF32 left as the framework has it.
    BF16 = "bf16"
    FP16 = "fp16"
    MIXED_BF16 = "mixed-bf16"
    MIXED_FP16 = "mixed-fp16"
    INT8 = "int8"
    INT4 = "int4"
    FP8 = "fp8"

    @classmethod
    def _missing_(cls, value: object) -> Precision:
        """A graph file has the precision that it is stored in, such as q3_k_m.

        A user's stack may race beside that file, and is told that word.
        """
        other = object.__new__(cls)
        other._name_, other._value_ = str(value).upper(), str(value)
        return other

    @property
    def is_mixed(self) -> bool:
        return self in (Precision.MIXED_BF16, Precision.MIXED_FP16)

    @property
    def is_quantized(self) -> bool:
        return self in (Precision.INT8, Precision.INT4, Precision.FP8)

    @property
    def weight_dtype(self) -> str:
        """Mixed precision keeps fp32 weights, and a quantizer starts from them."""
        return _DTYPES.get(self.value, "float32")

    @property
    def compute_dtype(self) -> str:
        return _DTYPES.get(self.value.replace(_MIXED, ""), "float32")

    @property
    def keras_policy(self) -> str:
        return f"mixed_{self.compute_dtype}" if self.is_mixed else self.compute_dtype


def read_back(weight_dtype: Any, compute_dtype: Any) -> str:
    """The word of --precision for a model with these two dtypes, of any framework."""
    stored, computed = _word_for(weight_dtype), _word_for(compute_dtype)
    return computed if stored == computed else _MIXED + computed


def probe_tf32(multiply: Callable[[Any, Any], Any]) -> bool:
    """Whether a product of fp32 arrays loses a bit that fp32 has, and TF32 lacks."""
    import numpy as np

    size = 512  # Large enough for the matrix units.
    values = np.full((size, size), 1 + 2**-13, "float32")
    return not np.array_equal(multiply(values, np.eye(size, dtype="float32")), values)


def apply_tf32_probe(effective: dict[str, Any]) -> dict[str, Any]:
    """Reports fp32 weights as tf32 if `probe_tf32` found that they are multiplied so."""
    is_tf32 = effective.get("precision") == Precision.FP32.value and effective.get("tf32_probe")
    return {**effective, "precision": Precision.TF32.value} if is_tf32 else effective


def _word_for(dtype: Any) -> str:
    # PyTorch's dtypes have no name, and print as torch.float32.
    name = getattr(dtype, "name", None) or str(dtype).rpartition(".")[2]
    return _WORDS.get(name, name)
