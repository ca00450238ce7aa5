"""Saves an OpenVINO model that adds each input to its state, and returns the sum."""

import sys
from pathlib import Path

import numpy as np
import openvino
from openvino import opset13 as op

x = op.parameter([1, 4], np.float32, name="x")
earlier = op.read_value(op.constant(np.zeros((1, 4), "float32")), "sum", np.float32, [1, 4])
total = op.add(earlier, x)
model = openvino.Model([op.result(total)], [op.assign(total, "sum")], [x])
openvino.save_model(model, Path(sys.argv[1], "sum.xml"), compress_to_fp16=False)
