"""The user's own file, which defines `prepare(case)` and returns a step from it."""

from __future__ import annotations

import functools
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Mapping

from .. import cuda, signatures
from ..errors import ErrorKind, WorkerError
from ..models import ModelPart
from ..passes import Predictor, in_turn, step_over
from ..precision import Precision
from ..settings import Device, Settings
from ..step import Case, Step, shapes_of
from ..tensors import Tensor
from ..user_file import run_file
from .base import Adapter

# By the dtype of an output. A wider one proves nothing: a step may compute in bf16 and return fp32.
_REDUCED_PRECISIONS = {"F16": Precision.FP16, "BF16": Precision.BF16}


class ScriptAdapter(Adapter):
    """The user's step does the whole of its task, so this adapter offers no primitives."""

    packages = ("numpy", "torch", "tensorflow", "jax", "keras", "onnxruntime", "transformers")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._module = run_file(Path(settings.artifact).absolute(), "mlrace_script")
        if not callable(getattr(self._module, "prepare", None)):
            raise WorkerError(f"{settings.artifact} must define a function prepare(case)")

    def prepare(self, case: Case) -> Step:
        call = self._module.prepare(_users_case(case, self.settings))
        if not callable(call):
            raise WorkerError(f"prepare(case) must return a function, not {type(call).__name__}")
        own_place = getattr(call, "place", lambda arrays: arrays)

        def place(batch: Mapping[str, Tensor]) -> Any:
            return own_place(_to_arrays(batch))

        if self.settings.task.part is ModelPart.WHOLE:
            return step_over(Predictor(place, call), case, self.settings.on_gpu)
        if case.batches:
            calls = [functools.partial(call, place(batch)) for batch in case.batches]
            return Step(in_turn(calls), shapes_of(case.inputs))
        score = getattr(call, "score", None)
        first_token = None
        if case.new_tokens and _takes_new_tokens(call):
            if case.new_tokens > 1:
                first_token = functools.partial(call, new_tokens=1)
            call = functools.partial(call, new_tokens=case.new_tokens)
        return Step(call, shapes_of(case.inputs), first_token, score=score)

    def seal(self, outputs: Any) -> dict[str, Any]:
        effective = {}
        if self.settings.on_gpu:
            effective["device"] = (Device.CUDA if cuda.is_in_use() else Device.CPU).value
        for tensor in self.name_outputs(outputs).values():
            if tensor.dtype in _REDUCED_PRECISIONS:
                return {**effective, "precision": _REDUCED_PRECISIONS[tensor.dtype].value}
        return effective

    @staticmethod
    def classify_error(error: BaseException) -> ErrorKind:
        """Goes by classes and not by words, since the user's own messages may say anything."""
        # PyTorch, CuPy and TensorFlow have classes of their own; XLA has only a code.
        is_out_of_memory = (
            isinstance(error, MemoryError)
            or type(error).__name__ in ("OutOfMemoryError", "ResourceExhaustedError")
            or str(error).startswith("RESOURCE_EXHAUSTED")
        )
        return ErrorKind.OUT_OF_MEMORY if is_out_of_memory else ErrorKind.ERROR


def _users_case(case: Case, settings: Settings) -> SimpleNamespace:
    """A released interface: plain strings and numbers, to which attributes may only be added."""
    return SimpleNamespace(
        batch=case.batch,
        seq=case.seq,
        inputs=_to_arrays(case.inputs),
        task=settings.task.name,
        api=settings.api.value,
        rank=settings.rank,
        new_tokens=case.new_tokens,
        precision=settings.precision.value,
        device=settings.device.value,
        threads=settings.threads,
        replicas=settings.replicas,
        seed=settings.seed,
        model_dir=settings.model_dir or None,
        options=dict(settings.options),
    )


def _takes_new_tokens(call: Any) -> bool:
    try:
        return signatures.takes(call, "new_tokens")
    except ValueError:  # A built-in function may have no signature.
        return False


def _to_arrays(tensors: Mapping[str, Tensor]) -> dict[str, Any]:
    return {name: _to_array(tensor) for name, tensor in tensors.items()}


def _to_array(tensor: Tensor) -> Any:
    """A NumPy array that the user may write to, or nested lists where there is no NumPy."""
    try:
        return tensor.to_numpy().copy()
    except ImportError:
        return tensor.to_lists()


ADAPTER = ScriptAdapter
