"""The leanest loop for DistilBERT in each stack, as a yardstick for the overhead of mlrace.

    PYTHON bare_worker.py STACK ONNX_FILE

It speaks just enough of the worker protocol to take turns with the real stack, and shares no code
with the workers on purpose. The times it reports are its own, from the middle of a hot loop.
"""

from __future__ import annotations

import gc
import json
import os
import socket
import sys
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

LEAD_IN_SECONDS = 0.04

Step = Callable[[], Any]


def make_inputs(args: SimpleNamespace, dtype: str) -> tuple[Any, Any]:
    import numpy as np

    ids = np.random.default_rng(0).integers(1000, 20000, (args.batch, args.seq)).astype(dtype)
    return ids, np.ones_like(ids)


def torch_step(args: SimpleNamespace) -> Step:
    import torch
    from torch.jit._freeze import freeze
    from torch.jit._trace import trace
    from transformers import DistilBertModel

    torch.set_num_threads(args.threads)
    torch.set_grad_enabled(False)
    model = DistilBertModel.from_pretrained(args.model_dir).eval().requires_grad_(False)
    for weight in model.parameters():  # Out of the mapped file, into aligned memory.
        weight.data = weight.data.clone()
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
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
    import tensorflow as tf
    from safetensors.numpy import load_file
    from transformers import DistilBertConfig, TFDistilBertModel
    from transformers.modeling_tf_pytorch_utils import load_pytorch_state_dict_in_tf2_model

    tf.config.threading.set_intra_op_parallelism_threads(args.threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    model = TFDistilBertModel(DistilBertConfig.from_pretrained(args.model_dir))
    model.build_in_name_scope()
    load_pytorch_state_dict_in_tf2_model(model, load_file(f"{args.model_dir}/model.safetensors"))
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


def time_calls(step: Step, calls: int) -> list[int]:
    times = []
    for _ in range(calls):
        start = time.perf_counter_ns()
        outputs = step()
        times.append(time.perf_counter_ns() - start)
        del outputs
    return times


def time_hot_calls(step: Step, calls: int) -> list[int]:
    """Leads in with untimed calls, so that no reported one shows the cost of having been paused."""
    start = time.perf_counter()
    while time.perf_counter() - start < LEAD_IN_SECONDS:
        step()
    return time_calls(step, calls)


def main() -> None:
    args = SimpleNamespace(stack=sys.argv[1], onnx_file=sys.argv[2])
    with socket.socket(fileno=int(os.environ["MLRACE_FD"])) as connection:
        connection.sendall(b'{"hello": "mlrace-worker", "protocol": 1}\n')
        for line in connection.makefile():
            request = json.loads(line)
            vars(args).update(request)
            reply: dict[str, Any] = {"ok": True, "versions": {}, "written": False, "effective": {}}
            if args.op == "probe":
                reply["modules"] = dict.fromkeys(args.modules)
            elif args.op == "prepare":
                step = STACKS[args.stack](args)
                reply["shapes"] = {"input_ids": [args.batch, args.seq]}
            elif args.op == "step":
                reply["wall_ns"] = time_hot_calls(step, args.calls)
                reply["cpu_ns"] = [0] * args.calls
            elif args.op == "seal":
                gc.freeze()
            connection.sendall(json.dumps(reply).encode() + b"\n")


if __name__ == "__main__":
    main()
