"""`check-rule`: tests of a rule file, by its examples and by its logic alone."""
