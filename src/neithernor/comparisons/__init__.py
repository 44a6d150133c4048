"""Comparisons on columns and on values that were read from a text. They are exact."""
