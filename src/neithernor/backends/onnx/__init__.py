"""Models converted to int8 and run by ONNX Runtime, with no need of PyTorch."""
