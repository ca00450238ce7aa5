"""Saves a live model as the files that the command line takes."""

from __future__ import annotations

import functools
import hashlib
import os
import shutil
import sys
import sysconfig
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator, Mapping

from . import _data, _program, _saved_object
from ._errors import InputError

_PYTHON = "{}.{}".format(*sys.version_info)


def call(
    command: str, model: Any, inputs: Any, processor: Any, flags: dict[str, Any], progress: bool
) -> Any:
    """Runs `run` or `tune` on an id, a path or an object, and returns its JSON."""
    with tempfile.TemporaryDirectory(prefix="mlrace-") as folder:  # The data must not outlast it.
        if flags.get("data") is not None and not _is_path(flags["data"]):
            flags["data"] = _data.save(flags["data"], Path(folder))
        if callable(flags.get("metric")):
            flags["metric"] = _save_metric(flags["metric"], Path(folder))
        return _call(command, model, inputs, processor, flags, progress)


def _call(
    command: str, model: Any, inputs: Any, processor: Any, flags: dict[str, Any], progress: bool
) -> Any:
    if _is_path(inputs):
        flags["inputs"], inputs = inputs, None
    if model is None or _is_path(model):
        if inputs is not None or processor is not None:
            raise InputError("tensors and a processor go with a live model, not with a name")
    else:
        if inputs is not None and not callable(inputs):
            inputs = _as_arrays(inputs)
            flags["batch"] = flags.get("batch") or _saved_object.rows_of(inputs)
        model = _save(model, inputs, processor)
    operands = [] if model is None else [model]
    ask = functools.partial(_program.json_of, command, *operands, flags=flags, progress=progress)
    try:
        return ask()
    except InputError as error:
        if _saved_object.OTHER_PYTHON not in str(error):
            raise
    return ask(variables={"UV_PYTHON": _PYTHON})  # Which installs the frameworks again.


def _is_path(value: Any) -> bool:
    return isinstance(value, (str, os.PathLike))


def _is_a(value: Any, package: str, name: str) -> bool:
    return package in sys.modules and isinstance(value, getattr(sys.modules[package], name))


def _as_arrays(inputs: Any) -> Any:
    import numpy as np

    def array(values: Any) -> Any:
        if _is_a(values, "torch", "Tensor"):
            values = (values.float() if values.is_floating_point() else values).detach().cpu()
        if np.ndim(values) == 0 or len(values) == 0 or np.asarray(values).dtype.kind not in "biuf":
            raise InputError(
                f"an input is a tensor with a row for each example, not {values!r:.60}"
            )
        return np.asarray(values)

    if isinstance(inputs, Mapping):
        return {name: array(values) for name, values in inputs.items()}
    return tuple(map(array, inputs if isinstance(inputs, (tuple, list)) else [inputs]))


@functools.lru_cache(maxsize=None)
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="mlrace-")


def _save(model: Any, inputs: Any, processor: Any) -> Path:
    """Its folder is named by its content, so that the exports of an unchanged model are reused."""
    model = getattr(model, "_orig_mod", model)  # Compiling is for the stacks to do.
    name = type(model).__name__
    with tempfile.TemporaryDirectory(dir=_scratch().name) as parent:
        draft = Path(parent, "draft")
        draft.mkdir()
        if inputs is None and hasattr(model, "save_pretrained"):
            for part in (model,) if processor is None else (model, processor):
                part.save_pretrained(str(draft / name))
        else:
            name += ".py"
            _save_own(model, inputs, draft / name)
        folder = Path(_scratch().name, _digest(draft))
        if not folder.exists():
            draft.rename(folder)
    return folder / name


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()[:12]


def _save_own(model: Any, inputs: Any, file: Path) -> None:
    import cloudpickle

    is_keras = _is_a(model, "keras", "Model")
    if not is_keras and not _is_a(model, "torch.nn", "Module"):
        raise InputError(
            f"a model is an id, a path, a torch.nn.Module or a keras.Model, not {model!r:.60}"
        )
    if inputs is None and not getattr(model, "inputs", None):
        raise InputError(f"{file.stem} does not know its input shapes; give inputs=(x,)")
    try:
        with _users_modules_by_value(cloudpickle):
            _saved_object.save(model, inputs, is_keras, file.parent)
    except OSError:
        raise
    except Exception as error:
        raise InputError(f"cannot save {file.stem} for the workers: {error}") from error
    _copy_package(cloudpickle, file.parent)
    shutil.copy(_saved_object.__file__, file.parent)
    names = "build" if inputs is None else "build, inputs"
    file.write_text("import keras\n" * is_keras + f"from _saved_object import {names}\n")


def _save_metric(metric: Any, folder: Path) -> Path:
    import cloudpickle

    try:
        with _users_modules_by_value(cloudpickle):
            pickled = cloudpickle.dumps(metric)
    except Exception as error:
        raise InputError(f"cannot save the metric for the workers: {error}") from error
    _copy_package(cloudpickle, folder)
    (folder / "metric.py").write_text(
        "import pickle, sys\n"
        f"if sys.version_info[:2] != {sys.version_info[:2]}:\n"
        f"    raise RuntimeError({_saved_object.OTHER_PYTHON!r})\n"
        f"metric = pickle.loads({pickled!r})\n"
    )
    return folder / "metric.py"


def _copy_package(cloudpickle: Any, folder: Path) -> None:
    """Only the release that has pickled a class can load it."""
    unwanted = shutil.ignore_patterns("__pycache__")
    shutil.copytree(cloudpickle.__path__[0], folder / "cloudpickle", ignore=unwanted)


@contextmanager
def _users_modules_by_value(cloudpickle: Any) -> Iterator[None]:
    """The workers can import installed packages, but not the files of the user's project."""
    standard = sysconfig.get_path("stdlib")
    known = cloudpickle.list_registry_pickle_by_value() | {"__main__"}
    own = []
    for name, module in sys.modules.copy().items():
        file = str(getattr(module, "__dict__", {}).get("__file__"))
        is_installed = file.startswith(standard) or "-packages/" in file
        if (
            os.path.isabs(file)
            and not is_installed
            and name not in known
            and module.__name__ == name
        ):
            own.append(module)
            cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
