"""The leanest loop for DistilBERT in each stack, as a yardstick for the overhead of mlrace.

    PYTHON bare_loops.py STACK MODEL_DIR BATCH SEQ THREADS [ONNX_FILE]

Prints `ready` after warming up. Then, for each integer N on standard input, makes N calls and
prints their wall times in nanoseconds on one line. It shares no code with the workers on purpose.
"""

from __future__ import annotations

import argparse
import gc
import os
import sys
import time
from collections.abc import Callable
from typing import Any

WARM_UP_CALLS = 5

Step = Callable[[], Any]


def make_inputs(args: argparse.Namespace, dtype: str) -> tuple[Any, Any]:
    import numpy as np

    ids = np.random.default_rng(0).integers(1000, 20000, (args.batch, args.seq)).astype(dtype)
    return ids, np.ones_like(ids)


def torch_step(args: argparse.Namespace) -> Step:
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


def tensorflow_step(args: argparse.Namespace) -> Step:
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


def jax_step(args: argparse.Namespace) -> Step:
    os.environ.update(JAX_PLATFORMS="cpu", PJRT_NPROC=str(args.threads))
    import jax
    from transformers import FlaxDistilBertModel

    model = FlaxDistilBertModel.from_pretrained(args.model_dir)
    params, ids, mask = jax.device_put((model.params, *make_inputs(args, "int32")))
    run = jax.jit(lambda params, ids, mask: model(ids, mask, params=params)[0])
    return lambda: run(params, ids, mask).block_until_ready()


def onnxruntime_step(args: argparse.Namespace) -> Step:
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


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Times DistilBERT in a bare loop.")
    parser.add_argument("stack", choices=STACKS)
    parser.add_argument("model_dir")
    for name in ("batch", "seq", "threads"):
        parser.add_argument(name, type=int)
    parser.add_argument("onnx_file", nargs="?")
    args = parser.parse_args()
    if args.stack == "onnxruntime" and args.onnx_file is None:
        parser.error("onnxruntime needs onnx_file")
    return args


def main() -> None:
    args = parse_arguments()
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[name] = str(args.threads)
    # Whatever a framework prints must not mix with the replies.
    with open(os.dup(sys.stdout.fileno()), "w") as replies:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        step = STACKS[args.stack](args)
        time_calls(step, WARM_UP_CALLS)
        gc.freeze()
        print("ready", file=replies, flush=True)
        for line in sys.stdin:
            print(*time_calls(step, int(line)), file=replies, flush=True)


if __name__ == "__main__":
    main()
