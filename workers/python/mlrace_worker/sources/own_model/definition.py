"""What the user's file says: how to build the model, and how to make and pass its inputs."""

from __future__ import annotations

import functools
import os
import random
import sys
import traceback
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator, Mapping

import numpy as np

from ...arrays import to_tensor
from ...errors import ErrorKind, InputError, MissingPackageError, WorkerError, classify, summarize
from ...models.named_outputs import NamedOutput, by_name, has_rows
from ...user_file import run_file

# A batch and a sequence length, and two more that each differ from it in one of them.
EXAMPLE, _OTHER_BATCH, _OTHER_SEQ = (2, 16), (3, 16), (2, 32)


def is_keras(model: Any) -> bool:
    return "keras" in sys.modules and isinstance(model, sys.modules["keras"].Model)


class Definition:
    """Whatever goes wrong in the user's code is raised as an error that names its line."""

    def __init__(self, file: Path, uses_keras: bool, seed: int) -> None:
        self.file, self._seed = file, seed
        if uses_keras:  # Before the file can choose a backend of its own.
            os.environ.setdefault("KERAS_BACKEND", "torch")
            os.environ.setdefault("KERAS_TORCH_DEVICE", "cpu")
            import keras  # noqa: F401
        self.is_archive = file.suffix.lower() == ".keras"
        with self.users_code():
            self._names = {} if self.is_archive else vars(run_file(file, "mlrace_model"))
        if not self.is_archive and not callable(self._names.get("build")):
            raise InputError(
                f"{file} defines no build(); add one that returns the model, or race the file's "
                "own step with --stack"
            )

    def build(self) -> Any:
        """A new model that has run once, since some layers only then make their weights."""
        model = self._build_unrun()
        with self.users_code():
            if is_keras(model):
                model(self.as_keras_takes(self.arrays(*EXAMPLE)))
            elif any(type(one).__name__.startswith("Uninitialized") for one in model.parameters()):
                import torch

                given = {name: torch.tensor(one) for name, one in self.arrays(*EXAMPLE).items()}
                self.call(model.eval(), given)
        return model

    def arrays(self, batch: int, seq: int) -> dict[str, Any]:
        """By the names of a dict, or else as input_0, input_1 and so on."""
        made = self._make_inputs(batch, seq)
        if not isinstance(made, Mapping):
            items = made if isinstance(made, (tuple, list)) else [made]
            made = {f"input_{number}": item for number, item in enumerate(items)}
        arrays = {str(name): to_tensor(value).to_numpy() for name, value in made.items()}
        return {
            name: array.astype("float32") if array.dtype.kind == "f" else array
            for name, array in arrays.items()
        }

    def call(self, model: Any, inputs: Mapping[str, Any]) -> Any:
        """Passes PyTorch's tensors as `inputs()` gave them: by name, or in order."""
        if is_keras(model):
            return model(self.as_keras_takes(inputs), training=False)
        given = {
            name: tensor.bool() if name in self.flags else tensor for name, tensor in inputs.items()
        }
        return model(**given) if self.passes_names else model(*given.values())

    def as_keras_takes(self, inputs: Mapping[str, Any]) -> Any:
        if self.passes_names:
            return dict(inputs)
        return list(inputs.values()) if len(inputs) > 1 else next(iter(inputs.values()))

    def outputs(self, model: Any) -> list[NamedOutput]:
        """Empty if the model gives a bare tensor, or outputs that cannot be parted by rows."""
        usual = self._outputs_at(model, *EXAMPLE)
        if hasattr(usual, "shape"):
            return []
        named = by_name(usual)
        if not named:
            raise InputError(f"the model returns a {type(usual).__name__}; return tensors")
        longer = by_name(self._outputs_at(model, *_OTHER_SEQ))
        if not has_rows(named, EXAMPLE[0]) or not has_rows(
            by_name(self._outputs_at(model, *_OTHER_BATCH)), _OTHER_BATCH[0]
        ):
            return []
        found = []
        for name, one in named.items():
            extents = list(zip(one.shape[1:], longer[name].shape[1:]))
            if [pair for pair in extents if pair[0] != pair[1]] not in (
                [],
                [(EXAMPLE[1], _OTHER_SEQ[1])],
            ):
                return []
            found.append(NamedOutput(name, tuple(int(a) if a == b else -1 for a, b in extents)))
        return found

    def _outputs_at(self, model: Any, batch: int, seq: int) -> Any:
        arrays = self.arrays(batch, seq)
        with self.users_code():
            if is_keras(model):
                return model(self.as_keras_takes(arrays), training=False)
            import torch

            with torch.no_grad():
                return self.call(model, {name: torch.tensor(one) for name, one in arrays.items()})

    def free_axes(self) -> dict[str, dict[int, str]]:
        """Those of each input that follow the batch or the sequence length."""
        return self._free_axes

    @functools.cached_property
    def _free_axes(self) -> dict[str, dict[int, str]]:
        usual = self.arrays(*EXAMPLE)
        axes: dict[str, dict[int, str]] = {name: {} for name in usual}
        for word, sizes in (("seq", _OTHER_SEQ), ("batch", _OTHER_BATCH)):
            for name, other in self.arrays(*sizes).items():
                for axis, (one, two) in enumerate(zip(usual[name].shape, other.shape)):
                    is_plain = two in sizes  # An export takes axes of one name to be equal.
                    if one != two:
                        axes[name][axis] = word if is_plain else f"{word}_{name}_{axis}"
        if not any("batch" in word for named in axes.values() for word in named.values()):
            raise InputError(f"the inputs of {self.file} ignore the batch; size one of them by it")
        return axes

    @functools.cached_property
    def passes_names(self) -> bool:
        return isinstance(self._make_inputs(*EXAMPLE), Mapping)

    @functools.cached_property
    def flags(self) -> set[str]:
        """The inputs of booleans, which travel as integers."""
        made = self._make_inputs(*EXAMPLE)
        values = made.values() if isinstance(made, Mapping) else made
        values = [made] if hasattr(made, "dtype") else values
        names = self.arrays(*EXAMPLE)
        return {
            name for name, one in zip(names, values) if "bool" in str(getattr(one, "dtype", ""))
        }

    def settle(self) -> None:
        """Works out how inputs are passed, which must not happen within a trace."""
        self.passes_names, self.flags  # noqa: B018

    def _build_unrun(self) -> Any:
        self._reseed()
        with self.users_code():
            if self.is_archive:
                return sys.modules["keras"].saving.load_model(self.file, compile=False)
            model = self._names["build"]()
        if not is_keras(model) and not hasattr(model, "state_dict"):
            raise InputError(
                f"build() in {self.file} returns a {type(model).__name__}; return a "
                "torch.nn.Module or a keras.Model"
            )
        return getattr(model, "_orig_mod", model)  # Compiling is for the stacks to do.

    def _make_inputs(self, batch: int, seq: int) -> Any:
        if "inputs" not in self._names:
            return self._from_keras_shapes(batch, seq)
        self._reseed()
        with self.users_code():
            return self._names["inputs"](batch, seq)

    @functools.cached_property
    def _keras_inputs(self) -> tuple[Any, int]:
        """Its symbolic inputs, and the number of rows in its smallest table of embeddings."""
        model = self._build_unrun()
        if not is_keras(model) or not getattr(model, "inputs", None):
            raise InputError(f"the model in {self.file} does not know its shapes; define inputs()")
        tables = [getattr(layer, "input_dim", None) for layer in model._flatten_layers()]
        named = getattr(model, "_inputs_struct", None)
        ports = named if isinstance(named, Mapping) else model.inputs
        return ports, min(filter(None, tables), default=0)

    def _from_keras_shapes(self, batch: int, seq: int) -> Any:
        ports, rows = self._keras_inputs
        generator = np.random.default_rng(self._seed)

        def made(port: Any) -> Any:
            shape = (batch, *(extent or seq for extent in port.shape[1:]))
            if "float" in port.dtype and not (rows and len(shape) == 2):
                return generator.random(shape, "float32")
            values = generator.integers(1, max(rows, 2), shape)
            return values.astype("float32") if "float" in port.dtype else values

        if isinstance(ports, Mapping):
            return {name: made(port) for name, port in ports.items()}
        return [made(port) for port in ports]

    def _reseed(self) -> None:
        random.seed(self._seed)
        np.random.seed(self._seed)
        if "torch" in sys.modules:
            sys.modules["torch"].manual_seed(self._seed)
        if "keras" in sys.modules:
            sys.modules["keras"].utils.set_random_seed(self._seed)

    @contextmanager
    def users_code(self) -> Iterator[None]:
        try:
            yield
        except WorkerError:
            raise
        except ModuleNotFoundError as error:
            raise MissingPackageError(
                f"{self.file.name} imports {error.name}, which is not installed; add it with "
                "--pin torch:PACKAGE==VERSION, or give --python"
            ) from error
        except (Exception, SystemExit) as error:
            if classify(error) is ErrorKind.OUT_OF_MEMORY:
                raise
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(self.file)]
            place = f"{self.file}:{lines[-1]}" if lines else self.file
            raise InputError(f"{place}: {summarize(error)}") from error
