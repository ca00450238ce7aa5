"""The leanest forward pass of DistilBERT in each stack."""

from __future__ import annotations

import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

Step = Callable[[], Any]


def make_inputs(args: SimpleNamespace, dtype: str) -> tuple[Any, Any]:
    import numpy as np

    ids = np.random.default_rng(0).integers(1000, 20000, (args.batch, args.seq)).astype(dtype)
    return ids, np.ones_like(ids)


def load_torch(name: str, args: SimpleNamespace) -> Any:
    import torch
    import transformers

    torch.set_num_threads(args.threads)
    model = getattr(transformers, name).from_pretrained(args.model_dir).eval()
    for weight in model.parameters():  # Out of the mapped file, into aligned memory.
        weight.data = weight.data.clone()
    return model


def load_tensorflow(name: str, args: SimpleNamespace) -> Any:
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
    import tensorflow as tf
    import transformers
    from safetensors.numpy import load_file
    from transformers.modeling_tf_pytorch_utils import load_pytorch_state_dict_in_tf2_model

    tf.config.threading.set_intra_op_parallelism_threads(args.threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    model = getattr(transformers, name)(transformers.AutoConfig.from_pretrained(args.model_dir))
    model.build_in_name_scope()
    load_pytorch_state_dict_in_tf2_model(model, load_file(f"{args.model_dir}/model.safetensors"))
    return model


def torch_step(args: SimpleNamespace) -> Step:
    import torch
    from torch.jit._freeze import freeze
    from torch.jit._trace import trace

    torch.set_grad_enabled(False)
    model = load_torch("DistilBertModel", args).requires_grad_(False)
    ids, mask = map(torch.from_numpy, make_inputs(args, "int64"))

    def forward(ids: Any, mask: Any) -> Any:
        return model(input_ids=ids, attention_mask=mask)[0]

    if args.stack == "torch-script":
        methods = {"forward": staticmethod(forward)}
        module = type("Traceable", (torch.nn.Module,), methods)()
        module.model = model
        run = freeze(trace(module.eval(), (ids, mask), check_trace=False))
    elif args.stack == "torch-compile":
        run = torch.compile(forward, dynamic=False)
    else:
        run = torch.inference_mode()(forward)
    return lambda: run(ids, mask)


def tensorflow_step(args: SimpleNamespace) -> Step:
    model = load_tensorflow("TFDistilBertModel", args)
    import tensorflow as tf

    ids, mask = map(tf.constant, make_inputs(args, "int32"))

    def forward(ids: Any, mask: Any) -> Any:
        return model(input_ids=ids, attention_mask=mask, training=False)[0]

    if args.stack == "tf-eager":
        return lambda: forward(ids, mask)
    graph = tf.function(forward, jit_compile=args.stack == "tf-xla")
    run = graph.get_concrete_function(ids, mask)
    return lambda: run(ids, mask)


def jax_step(args: SimpleNamespace) -> Step:
    os.environ.update(JAX_PLATFORMS="cpu", PJRT_NPROC=str(args.threads))
    import jax
    from transformers import FlaxDistilBertModel

    model = FlaxDistilBertModel.from_pretrained(args.model_dir)
    params, ids, mask = jax.device_put((model.params, *make_inputs(args, "int32")))
    run = jax.jit(lambda params, ids, mask: model(ids, mask, params=params)[0])
    return lambda: run(params, ids, mask).block_until_ready()


def onnxruntime_step(args: SimpleNamespace) -> Step:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = args.threads
    session = onnxruntime.InferenceSession(args.onnx_file, options, ["CPUExecutionProvider"])
    inputs = dict(zip(("input_ids", "attention_mask"), make_inputs(args, "int64"), strict=True))
    return lambda: session.run(None, inputs)


STACKS = {
    "torch": torch_step,
    "torch-script": torch_step,
    "torch-compile": torch_step,
    "tf-eager": tensorflow_step,
    "tf": tensorflow_step,
    "tf-xla": tensorflow_step,
    "jax": jax_step,
    "onnxruntime": onnxruntime_step,
}
