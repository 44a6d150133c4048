"""Baselines, metrics, error attribution and the report."""
