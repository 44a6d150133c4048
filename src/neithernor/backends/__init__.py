"""Models: prompts in, label probabilities out. One folder for each runtime, behind `table`."""

import os

# By default PyTorch's idle threads spin, and on a busy machine they take the cores from the thread
# that they wait for. OpenMP reads this once, when PyTorch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
