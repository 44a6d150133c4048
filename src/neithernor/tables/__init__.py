"""The rows of a table become cases, and decisions become columns."""
