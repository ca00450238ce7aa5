"""A model with a fault that only its exported graph has. A test sets FAULT, LAYER and PLACE."""

import torch

LAYERS, WIDTH = 6, 192
FAULT, LAYER, PLACE = "", 0, "up"
IS_TRACEABLE = True


class Projection(torch.nn.Linear):
    fault = ""

    def forward(self, hidden):
        output = super().forward(hidden)
        if not torch.onnx.is_in_onnx_export():
            return output
        if self.fault == "constant":
            return output * 1.01
        for _ in range(6 if self.fault == "slowdown" else 0):
            output = output @ torch.eye(WIDTH).flip(0)  # Twice is no change.
        return output


class Block(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = torch.nn.LayerNorm(WIDTH)
        self.up = Projection(WIDTH, WIDTH)
        self.act = torch.nn.Tanh()
        self.down = Projection(WIDTH, WIDTH)

    def forward(self, hidden):
        assert IS_TRACEABLE or not torch.jit.is_tracing()
        return hidden + self.down(self.act(self.up(self.norm(hidden))))


def build():
    model = torch.nn.Sequential()
    model.add_module("blocks", torch.nn.Sequential(*(Block() for _ in range(LAYERS))))
    getattr(model.blocks[LAYER], PLACE).fault = FAULT
    return model


def inputs(batch, seq):
    return (torch.randn(batch, seq, WIDTH),)
