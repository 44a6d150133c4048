"""Formulas, and exact inference over them. Import from the modules: some load NumPy."""
