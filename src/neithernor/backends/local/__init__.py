"""What the local runtimes share: prompts as tokens, and first tokens as scores."""
