"""Limits on input, set well above real use. docs/files.md lists them for users."""

MAX_ROW_CHARACTERS = 1_000_000
MAX_OPTIONS = 200
MAX_ATOMS = 2_000
MAX_DEPTH = 100
