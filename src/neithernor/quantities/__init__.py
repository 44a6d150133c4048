"""Numbers, spans of time and dates: how people write them, and exact arithmetic on them."""
