"""Saves graphs whose inputs or outputs are unlike those of a text encoder, with some examples."""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import safetensors.numpy

GRAPHS = {
    "recurrent": """(float[batch,16] x, float[2,batch,16] state) => (float[2,batch,16] y) {
        y = Add(x, state) }""",
    "settings": """(float[batch,seq,3] x, float[3] scales, float speed) => (float[batch,seq,3] y) {
        scaled = Mul(x, scales) y = Div(scaled, speed) }""",
    "dropout": """(float[batch,4] z, float[batch,4] x) => (float[batch,4] y) {
        a = Dropout(z) b = Dropout(x) y = Sub(a, b) }""",
    "colon": "(float[batch,4] x) => (float[batch,4] y) { y = Relu(x) }",
    "half": "(float16[batch,4] x) => (float[batch,4] y) { y = Cast<to=1>(x) }",
    "bytes": """(uint8[batch,4] x, bool[batch,4] on) => (uint8[batch,4] y) {
        y = Where(on, x, x) }""",
    "table": "(int32[batch,seq] ids) => (float[batch,seq,8] y) { y = Gather(table, ids) }",
    "root": "(float[batch,64] x) => (float[batch,64] y) { y = Sqrt(x) }",
    "fixed": "(float[3,4] x) => (float[3,4] y) { y = Tanh(x) }",
    "words": "(string[batch] x) => (string[batch] y) { y = Identity(x) }",
    "reshape": """(float[2,35] x, int64[2] shape) => (float[?,?] y) {
        y = Reshape<allowzero=1>(x, shape) }""",
    "total": "(float[batch,4] x) => (float y) { y = ReduceSum<keepdims=0>(x) }",
    "nan": """(float[batch,4] x) => (float[batch,4] y) {
        zero = Sub(x, x) y = Div(zero, zero) }""",
    # Each branch fails on the other's inputs: a prompt of 4 tokens, or 1 token and a cache.
    "merged": """(int64[batch,seq] input_ids, float[batch,1,past,1] cache, bool[1] use_cache_branch)
        => (float[batch,seq,8] logits, float[batch,1,total,1] present) {
        key = If(use_cache_branch) <
            then_branch = later () => (int64[batch,1,1,1] one) {
                short = Constant<value = int64[4] {0, 1, 1, 1}>() one = Reshape(input_ids, short) },
            else_branch = first () => (int64[batch,1,4,1] four) {
                long = Constant<value = int64[4] {0, 1, 4, 1}>() four = Reshape(input_ids, long) }>
        added = Cast<to=1>(key)
        present = Concat<axis=2>(cache, added)
        logits = Gather(table, input_ids) }""",
    # Only its second output is random.
    "noise": """(float[batch,4] x) => (float[batch,4] y, float[batch,4] z) {
        y = Relu(x) z = RandomNormalLike(x) }""",
}

folder = Path(sys.argv[1])
for name, text in GRAPHS.items():
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {name}_ {text}')
    if name == "colon":
        model.graph.input[0].name = model.graph.node[0].input[0] = "input_1:0"
    if name == "merged":
        model.graph.input[1].name = model.graph.node[2].input[0] = "past_key_values.0.key"
        model.graph.output[1].name = model.graph.node[2].output[0] = "present.0.key"
    if name in ("table", "merged"):
        table = np.arange(33 * 8, dtype="float32").reshape(33, 8)
        model.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    onnx.save(model, folder / f"{name}.onnx")
    if name == "table":
        apart = {"location": "external.onnx_data", "size_threshold": 0}
        onnx.save(model, folder / "external.onnx", save_as_external_data=True, **apart)

np.savez(folder / "shape.npz", shape=[7, 10])
np.savez_compressed(folder / "unnamed.npz", np.ones((5, 64)))
np.savez(folder / "words.npz", x=["a", "naïve"])
np.savez(folder / "objects.npz", x=np.array([{}], dtype=object))
safetensors.numpy.save_file({"shape": np.array([7, 10])}, folder / "shape.safetensors")
