"""The errors that users can act on. Each message names the cause and the remedy."""


class NeitherNorError(Exception):
    """Base of every error that this package raises on purpose."""


class RowError(NeitherNorError):
    """One question or table row cannot be answered; the others can."""


class RunError(NeitherNorError):
    """Nothing can be answered: a wrong call, an unreadable file, an unusable model."""


class TooLongError(RowError):
    """The text does not fit the model's window."""


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
