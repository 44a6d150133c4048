"""Runs answering and screening on a Ray cluster, with the same results as one process."""
