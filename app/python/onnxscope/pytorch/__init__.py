"""Runs the PyTorch module that a model was exported from, to give the program its values."""
