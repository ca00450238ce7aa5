"""The user's own file, which defines `prepare(case)` and returns a step from it."""

from __future__ import annotations

import functools
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from .. import cuda, library
from ..errors import WorkerError
from ..tensors import Tensor
from . import Adapter, Case, Settings, Step, shapes_of

# Wider outputs prove nothing: a step may well compute in bf16 and return fp32.
_REDUCED_PRECISIONS = {"F16": "fp16", "BF16": "bf16"}


class ScriptAdapter(Adapter):
    packages = ("numpy", "torch", "tensorflow", "jax", "keras", "onnxruntime", "transformers")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._module = _run_file(Path(settings.artifact).absolute())
        if not callable(getattr(self._module, "prepare", None)):
            raise WorkerError(f"{settings.artifact} must define a function prepare(case)")

    def prepare(self, case: Case) -> Step:
        settings = self.settings
        step = self._module.prepare(
            SimpleNamespace(
                batch=case.batch,
                seq=case.seq,
                inputs={name: _to_array(tensor) for name, tensor in case.inputs.items()},
                task=settings.task,
                api=settings.api,
                rank=settings.rank,
                new_tokens=case.new_tokens,
                precision=settings.precision,
                device=settings.device,
                threads=settings.threads,
                replicas=settings.replicas,
                seed=settings.seed,
                model_dir=settings.model_dir or None,
                options=dict(settings.options),
            )
        )
        if not callable(step):
            raise WorkerError(f"prepare(case) must return a function, not {type(step).__name__}")
        first_token = None
        with suppress(ValueError):  # A built-in function may have no signature.
            if case.new_tokens and library.takes(step, "new_tokens"):
                if case.new_tokens > 1:
                    first_token = functools.partial(step, new_tokens=1)
                step = functools.partial(step, new_tokens=case.new_tokens)
        return Step(step, shapes_of(case.inputs), first_token)

    def seal(self, outputs: Any) -> dict[str, Any]:
        effective = {}
        if self.settings.on_gpu:
            effective["device"] = "cuda" if cuda.is_in_use() else "cpu"
        for tensor in self.name_outputs(outputs).values():
            if tensor.dtype in _REDUCED_PRECISIONS:
                return {**effective, "precision": _REDUCED_PRECISIONS[tensor.dtype]}
        return effective

    @staticmethod
    def classify(error: BaseException) -> str:
        # PyTorch's, CuPy's and TensorFlow's own classes; XLA has only a code.
        is_full = type(error).__name__ in ("OutOfMemoryError", "ResourceExhaustedError")
        is_full = is_full or str(error).startswith("RESOURCE_EXHAUSTED")
        return "out_of_memory" if is_full or isinstance(error, MemoryError) else "error"


def _run_file(path: Path) -> ModuleType:
    """Runs the file much as `python FILE` would, but not as __main__."""
    module = ModuleType("mlrace_script")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses and pickle look classes up here.
    sys.path.insert(0, str(path.parent))
    sys.argv = [str(path)]
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    return module


def _to_array(tensor: Tensor) -> Any:
    try:
        return tensor.to_numpy().copy()
    except ImportError:
        return tensor.to_lists()


ADAPTER = ScriptAdapter
