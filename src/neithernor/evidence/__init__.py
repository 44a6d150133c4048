"""Evidence for single atoms: the prompts, the ways to elicit, and the score cache."""
