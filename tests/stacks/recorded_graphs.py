"""Stands in for CUDA graphs on the CPU.

As on a card, a capture records the operators and their tensors, changes nothing, and fails if the
host reads a value. A replay runs those operators on those tensors, and no Python of the model's.
"""

import contextlib
from unittest import mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

READ_BY_HOST = (torch.ops.aten._local_scalar_dense.default, torch.ops.aten.nonzero.default)


class Graph(TorchDispatchMode):
    replays = 0
    is_capturing = False

    def __init__(self):
        super().__init__()
        self.operators, self.before = [], []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        assert operator not in READ_BY_HOST, f"{operator} during a capture"
        kwargs = kwargs or {}
        for parameter, given in zip(operator._schema.arguments, args, strict=False):
            if parameter.alias_info and parameter.alias_info.is_write:
                self.before += [(one, one.clone()) for one in tree_leaves(given)]
        outputs = operator(*args, **kwargs)
        # Aliases, since autograd may later give a tensor other storage.
        kept = tree_map_only(torch.Tensor, torch.Tensor.detach, (args, kwargs, outputs))
        if not operator.is_view and operator.namespace == "aten":
            self.operators.append((operator, *kept))
        return outputs

    def replay(self):
        Graph.replays += 1
        with torch.no_grad():
            for operator, args, kwargs, outputs in self.operators:
                fresh = tree_leaves(operator(*args, **kwargs))
                for place, value in zip(tree_leaves(outputs), fresh, strict=True):
                    if torch.is_tensor(place) and place.data_ptr() != value.data_ptr():
                        place.copy_(value)


@contextlib.contextmanager
def capture(graph, **_settings):
    Graph.is_capturing = True
    try:
        with graph:
            yield
    finally:
        Graph.is_capturing = False
    for tensor, value in reversed(graph.before):
        tensor.data.copy_(value)


def in_place_of_cuda():
    return mock.patch.multiple(
        torch.cuda,
        CUDAGraph=Graph,
        graph=capture,
        is_current_stream_capturing=lambda: Graph.is_capturing,
        stream=lambda stream: contextlib.nullcontext(),
        **dict.fromkeys(["Stream", "current_stream", "graph_pool_handle"], mock.Mock()),
    )
