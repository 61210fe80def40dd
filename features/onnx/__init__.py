"""The text handling of `features` again, as standard ONNX operators."""
