"""Calibrators, which map raw scores to probabilities, their fitting, and profiles."""
