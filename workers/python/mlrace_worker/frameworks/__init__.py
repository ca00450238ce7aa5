"""Starts each framework under a case's settings, and reads them back; for Keras's backends too."""

from __future__ import annotations

import importlib.util
import os
from enum import Enum

from ..errors import MissingPackageError, UnsupportedError
from ..imports import Layer


class Framework(Enum):
    """A framework that transformers and Keras can run on, by the name of its package."""

    TORCH = "torch"
    TENSORFLOW = "tensorflow"
    JAX = "jax"


_TRANSFORMERS_SWITCHES = {
    Framework.TORCH: "USE_TORCH",
    Framework.TENSORFLOW: "USE_TF",
    Framework.JAX: "USE_FLAX",
}


def require_packages(*packages: str) -> None:
    for package in packages:
        if importlib.util.find_spec(package) is None:
            raise MissingPackageError(f"{package} is not installed")


def locate_package(name: str) -> str | None:
    """The folder of a package or the file of a module, without the cost of importing it."""
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    folders = list(spec.submodule_search_locations or ())
    # A package that is already imported may have put Path objects in its spec.
    return str(folders[0] if folders else spec.origin)


def transformers_variables(framework: Framework) -> dict[str, str]:
    """Without them, transformers imports every framework that it finds."""
    return {
        **{name: str(int(one is framework)) for one, name in _TRANSFORMERS_SWITCHES.items()},
        "TRANSFORMERS_VERBOSITY": os.environ.get("TRANSFORMERS_VERBOSITY", "error"),
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        "TOKENIZERS_PARALLELISM": "false",
    }


def keras_library(*packages: str) -> list[Layer]:
    """The first of these packages that is installed, if any is."""
    return [Layer([name]) for name in packages if locate_package(name)][:1]


def require_gpu(framework_and_version: str, sees_gpu: bool) -> None:
    if not sees_gpu:
        raise UnsupportedError(
            f"{framework_and_version} sees no GPU; it needs a CUDA build that suits the driver"
        )
