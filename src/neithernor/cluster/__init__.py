"""Answering and screening on a Ray cluster, with the results of a single process."""
