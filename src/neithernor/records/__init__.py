"""Questions and results, as plain validated data."""
