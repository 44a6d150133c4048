"""The four steps joined, for tables: each atom is judged on each row, and a rule decides."""
