"""From raw scores to probabilities, and from probabilities to knowing when not to answer."""
