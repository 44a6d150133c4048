"""Code that the local runtimes share: tokenizing, batching, and reading scores."""
