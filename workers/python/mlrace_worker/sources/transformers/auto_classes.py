"""Finds a model's config and classes in transformers, whichever framework is under it."""

from __future__ import annotations

import importlib
import importlib.util
from typing import Any

from ...config_names import with_older_names
from ...errors import InputError, MissingPackageError, UnsupportedError, summarize
from ...frameworks import Framework
from ...models import Family, ModelSpec
from ..base import Source

_CLASS_PREFIXES = {Framework.TORCH: "", Framework.TENSORFLOW: "TF", Framework.JAX: "Flax"}
_AUTO_CLASSES = {
    Family.OTHER: "AutoModel",
    Family.DECODER: "AutoModelForCausalLM",
    Family.SEQ2SEQ: "AutoModelForSeq2SeqLM",
    Family.SPEECH: "AutoModelForSpeechSeq2Seq",
}


def load_config(source: Source) -> Any:
    """The PretrainedConfig. The model's own code runs only if the user trusts it."""
    import transformers

    model_type = source.config.get("model_type")
    if model_type not in transformers.CONFIG_MAPPING:
        if "auto_map" not in source.config:
            raise InputError(
                f"transformers {transformers.__version__} does not know the model_type "
                f"{model_type!r}; check config.json, or pin a newer transformers"
            )
        if not source.trust_remote_code:
            raise InputError(
                f"the model_type {model_type!r} needs the model's own code; "
                "read that code, then pass --trust-remote-code"
            )
    try:
        # An explicit False keeps transformers from prompting.
        config = transformers.AutoConfig.from_pretrained(
            str(source.path), trust_remote_code=source.trust_remote_code
        )
        older = with_older_names(source.config)
        if int(transformers.__version__.partition(".")[0]) < 5 and older != source.config:
            config = type(config).from_dict(older)
    except ImportError:
        raise
    except Exception as error:
        raise InputError(f"config.json is not valid: {summarize(error)}") from error
    if model_type == "timm_wrapper" and config.model_args:
        config.model_args.pop("num_classes", None)  # The wrapper passes that itself.
    # Gemma's config says "gelu", but it was trained with the tanh one. Only some releases know.
    if model_type == "gemma" and config.hidden_act == "gelu":
        config.hidden_act = "gelu_pytorch_tanh"
    return config


def require_port(framework: Framework, model_type: str | None) -> None:
    """Checks that transformers has ported a model to TensorFlow or JAX, and imports neither."""
    if framework is Framework.TORCH:
        return
    import transformers

    prefix = _CLASS_PREFIXES[framework]
    registry = f"transformers.models.auto.modeling_{prefix.lower()}_auto"
    if importlib.util.find_spec(registry) is None:
        raise MissingPackageError(
            f"transformers {transformers.__version__} has no {prefix} models; install version 4.57"
        )
    ported = getattr(importlib.import_module(registry), f"{prefix.upper()}_MODEL_MAPPING_NAMES")
    if model_type not in ported:
        raise UnsupportedError(f"transformers has no {prefix} model for {model_type}")


def auto_class(framework: Framework, spec: ModelSpec) -> Any:
    """AutoModel, TFAutoModelForCausalLM or the like."""
    import transformers

    name = _CLASS_PREFIXES[framework] + (spec.auto_class or _AUTO_CLASSES[spec.language_head])
    if not hasattr(transformers, name):
        raise UnsupportedError(f"transformers has no {name}")
    return getattr(transformers, name)


def with_language_head(family: Family) -> ModelSpec:
    return ModelSpec(auto_class=_AUTO_CLASSES[family])


def model_class(framework: Framework, spec: ModelSpec, config: Any) -> Any:
    """The class that `auto_class` would choose, for a loader that builds the model itself."""
    found = auto_class(framework, spec)._model_mapping.get(type(config), None)
    if found is None:
        prefix = _CLASS_PREFIXES[framework]
        what = spec.auto_class or " language model"
        raise UnsupportedError(f"transformers has no {prefix}{what} for {config.model_type}")
    return found[0] if isinstance(found, tuple) else found
