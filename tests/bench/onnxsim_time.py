"""Prints how long onnxsim takes to simplify a model, without its imports, loading or saving."""

import sys
import time

import onnx
import onnxsim

model = onnx.load(sys.argv[1])
start = time.perf_counter()
simple, _ = onnxsim.simplify(model)
seconds = time.perf_counter() - start
print(f"{seconds:.2f} s, {sum(node.op_type != 'Constant' for node in simple.graph.node):,} nodes")
