import json
import struct

import pytest

from mlrace_worker import checkpoint, tensors
from mlrace_worker.arrays import to_tensor
from mlrace_worker.errors import InputError, WorkerError
from mlrace_worker.tensors import Tensor


def test_the_file_follows_the_safetensors_layout(tmp_path):
    path = tmp_path / "t.safetensors"
    tensors.write(str(path), {"a": to_tensor([[1, 2]]), "b": to_tensor(0.5)})
    content = path.read_bytes()
    (length,) = struct.unpack_from("<Q", content)
    assert length % 8 == 0
    assert json.loads(content[8 : 8 + length]) == {
        "a": {"dtype": "I64", "shape": [1, 2], "data_offsets": [0, 16]},
        "b": {"dtype": "F64", "shape": [], "data_offsets": [16, 24]},
    }
    assert content[8 + length :] == struct.pack("<qqd", 1, 2, 0.5)


def test_tensors_survive_a_round_trip(tmp_path):
    path = str(tmp_path / "t.safetensors")
    written = {"half": Tensor("BF16", (1,), b"\x80\x3f"), "empty": Tensor("F32", (0, 3), b"")}
    tensors.write(path, written)
    assert tensors.read(path) == written


@pytest.mark.parametrize("kept", [0, 4, 20, -1])
def test_a_truncated_file_is_named(tmp_path, kept):
    path = tmp_path / "t.safetensors"
    tensors.write(str(path), {"a": to_tensor([1, 2])})
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"t\.safetensors is truncated"):
        tensors.read(str(path))


@pytest.mark.parametrize(
    ("value", "dtype", "shape"),
    [
        (3, "I64", ()),
        (2.0**70, "F64", ()),
        (2**70, "F64", ()),
        ([[[1], [2]], [[3], [4]]], "I64", (2, 2, 1)),
        ([[1, 2], [3, 4.5]], "F64", (2, 2)),
    ],
)
def test_python_numbers_become_tensors(value, dtype, shape):
    tensor = to_tensor(value)
    assert (tensor.dtype, tensor.shape, tensor.to_lists()) == (dtype, shape, value)


@pytest.mark.parametrize(
    ("value", "message"), [("text", "returned a str"), ([[1], [2, 3]], "unequal shapes")]
)
def test_other_values_are_refused(value, message):
    with pytest.raises(WorkerError, match=message):
        to_tensor(value)


def test_a_sharded_checkpoint_is_seen_by_the_names_of_the_backbone(tmp_path):
    shards = {"bert.norm.gamma": "1.safetensors", "bert.norm.beta": "2.safetensors"}
    for name, shard in shards.items():
        tensors.write(str(tmp_path / shard), {name: to_tensor([1.0])})
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    assert list(checkpoint.Checkpoint(str(tmp_path), "bert")) == ["norm.weight", "norm.bias"]

    (tmp_path / "2.safetensors").unlink()
    with pytest.raises(InputError, match=r"2\.safetensors is missing"):
        checkpoint.index(str(tmp_path))
