"""Call the bundle of linear_relu.mlir from PyTorch.

heddle apply examples/linear_relu.mlir --schedule auto --target sm_80 --emit bundle -o linear
PYTHONPATH=python python examples/call_from_torch.py linear
"""

import sys

import heddle_runtime
import torch

linear_relu = heddle_runtime.Bundle(sys.argv[1])
weights = torch.randn(136, 328).half().cuda()
bias = torch.randn(136).cuda()
for rows in (1, 200):
    x = torch.randn(rows, 328).half().cuda()
    (y,) = linear_relu(x, weights, bias)
    expected = torch.relu(x.double() @ weights.double().T + bias)
    error = ((y - expected).norm() / expected.norm()).item()
    print(f"{rows} rows: relative error {error:.1e}")
