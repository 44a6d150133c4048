"""The errors and warnings that users can act on. Each message names the cause and the remedy."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)
_listeners: ContextVar[tuple[list[str], ...]] = ContextVar("listeners", default=())


class NeitherNorError(Exception):
    """Base of every error that this package raises on purpose."""


class RowError(NeitherNorError):
    """One question or table row cannot be answered; the others can."""


class RunError(NeitherNorError):
    """Nothing can be answered: a wrong call, an unreadable file, an unusable model."""


class JudgeError(RunError):
    """A judge that several callers share has failed, through no fault in the call."""


class OutageError(RowError):
    """The server that judges is down, so every row fails until it is back."""


class TooLongError(RowError):
    """The text does not fit the model's window."""


class NotAsked(RowError):
    """What a judge gives in a dry run, in place of an answer that is not in the cache."""


class NeitherNorWarning(UserWarning):
    """The run goes on, but its user should know. A command prints each of these once."""


def warn(message: str) -> None:
    for heard in _listeners.get():
        heard.append(message)
    if (collected := _collected.get()) is None:
        warnings.warn(message, NeitherNorWarning, stacklevel=2)
    elif message not in collected:
        collected.append(message)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Keeps this thread's warnings for a user who is elsewhere."""
    collected: list[str] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


@contextmanager
def hearing() -> Iterator[list[str]]:
    """The warnings given meanwhile, to be saved with the results. They are still shown."""
    heard: list[str] = []
    token = _listeners.set((*_listeners.get(), heard))
    try:
        yield heard
    finally:
        _listeners.reset(token)


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def counted(count: int, noun: str) -> str:
    """For a message: `1 row`, `1,200 rows`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
