"""Ask a language model about single statements, and leave the logic to an exact solver."""
