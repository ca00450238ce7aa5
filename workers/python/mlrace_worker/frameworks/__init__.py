"""Starts each framework under a case's settings, and reads them back; for Keras's backends too."""

from __future__ import annotations

import importlib.util
import os
from enum import Enum

from ..errors import MissingPackageError, UnsupportedError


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


def select_for_transformers(framework: Framework, *other_packages: str) -> None:
    """Call before importing transformers, which otherwise imports every framework it finds."""
    require_packages(framework.value, *other_packages, "transformers")
    for candidate, switch in _TRANSFORMERS_SWITCHES.items():
        os.environ[switch] = "1" if candidate is framework else "0"
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    os.environ["TOKENIZERS_PARALLELISM"] = "false"


def require_gpu(framework_and_version: str, sees_gpu: bool) -> None:
    if not sees_gpu:
        raise UnsupportedError(
            f"{framework_and_version} sees no GPU; it needs a CUDA build that suits the driver"
        )
