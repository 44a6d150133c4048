"""The errors that users can act on. Each message names the cause and the remedy."""


class NeitherNorError(Exception):
    """Base of every error that this package raises on purpose."""


class RowError(NeitherNorError):
    """One question or table row cannot be answered; the others can."""


class RunError(NeitherNorError):
    """Nothing can be answered: a wrong call, an unreadable file, an unusable model."""


class TooLongError(RowError):
    """The text does not fit the model's window."""
