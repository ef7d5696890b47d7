"""Watches the ONNX Runtime sessions of the user's program."""
