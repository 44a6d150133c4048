"""Models: prompts in, label probabilities out. One file per kind."""
