"""The page on which a person labels rows. The loop behind it is in `review`."""
