"""Models run by PyTorch and transformers, which come with the extra `torch`."""
