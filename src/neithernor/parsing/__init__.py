"""Parses options, exam forms and rules into formulas, with no model."""
