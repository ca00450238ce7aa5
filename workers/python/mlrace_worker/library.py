"""What every user of the transformers library needs, whichever framework is under it."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import json
import os
from pathlib import Path
from typing import Any, Callable, Iterable

from .errors import InputError, MissingPackageError, UnsupportedError, summarize

_AUTO_CLASSES = {
    None: "AutoModel",
    "decoder": "AutoModelForCausalLM",
    "seq2seq": "AutoModelForSeq2SeqLM",
    "speech": "AutoModelForSpeechSeq2Seq",
}


def require_packages(*packages: str) -> None:
    for package in packages:
        if importlib.util.find_spec(package) is None:
            raise MissingPackageError(f"{package} is not installed")


def select_framework(framework: str, *other_packages: str) -> None:
    """Call before importing transformers, which otherwise imports every framework it finds."""
    require_packages(framework, *other_packages, "transformers")
    for name, switch in (("torch", "USE_TORCH"), ("tensorflow", "USE_TF"), ("jax", "USE_FLAX")):
        os.environ[switch] = "1" if name == framework else "0"
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    os.environ["TOKENIZERS_PARALLELISM"] = "false"


def load_config(model_dir: str, trust_remote_code: bool) -> Any:
    import transformers

    raw = read_config(model_dir)
    model_type = raw.get("model_type")
    if model_type not in transformers.CONFIG_MAPPING:
        if "auto_map" not in raw:
            raise InputError(
                f"transformers {transformers.__version__} does not know the model_type "
                f"{model_type!r}; check config.json, or pin a newer transformers"
            )
        if not trust_remote_code:
            raise InputError(
                f"the model_type {model_type!r} needs the model's own code; "
                "read that code, then pass --trust-remote-code"
            )
    try:
        # An explicit False keeps transformers from prompting.
        config = transformers.AutoConfig.from_pretrained(
            model_dir, trust_remote_code=trust_remote_code
        )
    except ImportError:
        raise
    except Exception as error:
        raise InputError(f"config.json is not valid: {summarize(error)}") from error
    # Gemma was trained with the tanh GELU, which only some releases read its "gelu" as.
    if model_type == "gemma" and config.hidden_act == "gelu":
        config.hidden_act = "gelu_pytorch_tanh"
    return config


def require_port(model_dir: str, port: str) -> None:
    """Checks that transformers has this model for `port`, TF or Flax, without importing either."""
    import transformers

    registry = f"transformers.models.auto.modeling_{port.lower()}_auto"
    if importlib.util.find_spec(registry) is None:
        raise MissingPackageError(
            f"transformers {transformers.__version__} has no {port} models; install version 4.57"
        )
    ported = getattr(importlib.import_module(registry), f"{port.upper()}_MODEL_MAPPING_NAMES")
    model_type = read_config(model_dir).get("model_type")
    if model_type not in ported:
        raise UnsupportedError(f"transformers has no {port} model for {model_type}")


def auto_class(port: str, language_head: str | None) -> Any:
    """`port` is TF, Flax, or empty for PyTorch."""
    import transformers

    return getattr(transformers, port + _AUTO_CLASSES[language_head])


def ported_class(port: str, config: Any, language_head: str | None) -> Any:
    found = auto_class(port, language_head)._model_mapping.get(type(config), None)
    if found is None:
        raise UnsupportedError(f"transformers has no {port} language model for {config.model_type}")
    return found[0] if isinstance(found, tuple) else found


def takes(function: Callable[..., Any], parameter: str) -> bool:
    return parameter in inspect.signature(function).parameters


def accepted(function: Callable[..., Any], names: Iterable[str]) -> list[str]:
    return [name for name in names if takes(function, name)]


def require_weights(missing: Iterable[str]) -> None:
    """transformers fills a missing weight with random numbers, and only warns."""
    names = sorted(missing)
    if names:
        raise InputError(
            f"the checkpoint lacks {len(names)} of the model's weights, such as {names[0]}; "
            "check that it belongs to config.json, or pass --weights random"
        )


def is_pipeline(model_dir: str) -> bool:
    return read_config(model_dir).get("model_type") == "diffusion"


def read_config(model_dir: str) -> dict[str, Any]:
    path = Path(model_dir, "config.json")
    try:
        raw = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
    if not isinstance(raw, dict):
        raise InputError(f"{path} must hold a JSON object")
    return raw
