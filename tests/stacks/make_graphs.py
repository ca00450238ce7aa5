"""Saves one small network in the graph formats that PyTorch writes, as its users would."""

import sys
from pathlib import Path

import torch
from torch.jit._trace import trace


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.layer = torch.nn.Embedding(64, 8), torch.nn.Linear(8, 4)

    def forward(self, ids, features):
        return self.layer(self.table(ids) + features).tanh()


folder = Path(sys.argv[1])
torch.manual_seed(0)
net = Net().eval()
example = (torch.ones(2, 5, dtype=torch.long), torch.ones(2, 5, 8))
names = ["ids", "features"]
axes = {name: {0: "batch", 1: "seq"} for name in names}

torch.onnx.export(
    net, example, folder / "my net.onnx", dynamo=False, input_names=names, dynamic_axes=axes
)
narrow = (example[0].int(), example[1])
torch.onnx.export(net, narrow, folder / "fixed.onnx", dynamo=False, input_names=names)
trace(net, example).save(folder / "net.pt")
torch.save(net.state_dict(), folder / "weights.pt")
torch.export.save(torch.export.export(net, example), folder / "net.pt2")
