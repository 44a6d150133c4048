"""The Python API, which the commands and the pages call."""
