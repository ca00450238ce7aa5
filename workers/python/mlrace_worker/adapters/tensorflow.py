"""TensorFlow: eager, as a tf.function graph, or compiled with XLA."""

from __future__ import annotations

import functools
import os
from typing import Any

from .. import library
from ..checkpoint import Checkpoint
from . import Adapter, Case, Settings, Step, precision_of, shapes_of


class TensorFlowAdapter(Adapter):
    packages = ("tensorflow", "tf_keras", "transformers")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.require(
            mode=("eager", "function", "xla"),
            task=("forward",),
            precision=("fp32",),
            device=("cpu",),
        )
        onednn = settings.options.get("onednn", "true") == "true"
        os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1" if onednn else "0"
        os.environ["TF_USE_LEGACY_KERAS"] = "1"
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
        library.select_framework("tensorflow", "tf_keras")
        library.require_port(settings.model_dir, "TF")
        import tensorflow as tf

        tf.config.threading.set_intra_op_parallelism_threads(settings.threads)
        # Each inter-op thread computes too, so more than one would exceed the thread limit.
        tf.config.threading.set_inter_op_parallelism_threads(1)
        self._model = _load_model(settings)
        self._function: Any = None

    def prepare(self, case: Case) -> Step:
        import tensorflow as tf

        model = self._model
        names = library.accepted(model.call, case.inputs)
        inputs = {name: tf.constant(case.inputs[name].to_numpy(), tf.int32) for name in names}
        switches = dict.fromkeys(library.accepted(model.call, ("use_cache", "use_mems")), False)

        def forward(*values: Any) -> Any:
            return model(**dict(zip(names, values)), **switches, training=False)[0]

        if self.settings.mode != "eager":
            forward = self._function = tf.function(
                forward,
                # A fixed signature makes another trace impossible.
                input_signature=[tf.TensorSpec.from_tensor(value) for value in inputs.values()],
                jit_compile=self.settings.mode == "xla",
            )
        # On the CPU, a call returns only when its outputs are ready.
        return Step(functools.partial(forward, *inputs.values()), shapes_of(inputs))

    def seal(self, outputs: Any) -> dict[str, Any]:
        import tensorflow as tf
        from tensorflow.python.util import _pywrap_util_port

        effective = {
            "precision": precision_of(outputs),
            "device": tf.DeviceSpec.from_string(outputs.device).device_type.lower(),
            "threads": tf.config.threading.get_intra_op_parallelism_threads(),
            "onednn": _pywrap_util_port.IsMklEnabled(),
        }
        if self._function is not None:
            effective["compiled_graphs"] = self._function.experimental_get_tracing_count()
            attributes = self._function.get_concrete_function().function_def.attr
            effective["xla"] = "_XlaMustCompile" in attributes and attributes["_XlaMustCompile"].b
        return effective

    def release(self) -> None:
        self._function = None


def _load_model(settings: Settings) -> Any:
    """from_pretrained crashes on PyTorch safetensors in transformers 4.55 to 4.57."""
    import tensorflow as tf
    from transformers import TFAutoModel
    from transformers.modeling_tf_pytorch_utils import load_pytorch_state_dict_in_tf2_model

    config = library.load_config(settings.model_dir, settings.trust_remote_code)
    config.output_attentions = config.output_hidden_states = False
    model = TFAutoModel.from_config(config, trust_remote_code=False)
    main_layer = getattr(model, model.base_model_prefix, model)
    if library.takes(type(main_layer).__init__, "add_pooling_layer"):
        main_layer.pooler = None
    with tf.variable_creator_scope(_zeroed_variable):
        model.build_in_name_scope()

    _, report = load_pytorch_state_dict_in_tf2_model(
        model,
        Checkpoint(settings.model_dir, model.base_model_prefix),
        tf_inputs={},  # The model is built; this spares a forward pass on dummy inputs.
        allow_missing_keys=True,
        output_loading_info=True,
        tf_to_pt_weight_rename=getattr(model, "tf_to_pt_weight_rename", None),
        skip_logger_warnings=True,
    )
    library.require_weights(report["missing_keys"])
    return model


def _zeroed_variable(create: Any, **arguments: Any) -> Any:
    """Drawing random weights that the checkpoint then replaces takes seconds."""
    import tensorflow as tf

    if arguments.get("shape") is not None:
        arguments["initial_value"] = tf.zeros(arguments["shape"], arguments["dtype"])
    return create(**arguments)


ADAPTER = TensorFlowAdapter
