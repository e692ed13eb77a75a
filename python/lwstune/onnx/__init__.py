"""`python -m lwstune.onnx MODEL.onnx` prints a suite of a model's data movement.

The modules of this package are not a public interface.
"""
