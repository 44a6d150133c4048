"""A judge and a way to reason, for questions and for tables."""

from collections.abc import Callable
from inspect import signature
from typing import Any, Concatenate, ParamSpec

from neithernor.api.questions import QuestionMethods
from neithernor.api.session import Session, Settings
from neithernor.api.tables import TableMethods
from neithernor.backends.base import Usage

P = ParamSpec("P")


def _with_keywords_of(
    settings: Callable[P, Settings],
) -> Callable[[Callable[["Reasoner", Settings], None]], Callable[Concatenate["Reasoner", P], None]]:
    def decorate(start: Callable[["Reasoner", Settings], None]) -> Any:
        def __init__(self: "Reasoner", *model: P.args, **keywords: P.kwargs) -> None:
            start(self, settings(*model, **keywords))

        __init__.__signature__ = signature(settings.__init__)  # type: ignore[attr-defined]
        return __init__

    return decorate


class Reasoner(QuestionMethods, TableMethods):
    """A judge and a way to reason. The keywords are the command line's flags.

    `model` is a name, or a transformers model beside its `tokenizer`. `judge` is a function from
    a list of `Claim` to their probabilities, or a list of functions and models. `cache` is a
    folder, True for the usual one, or False for none.
    """

    @_with_keywords_of(Settings)
    def __init__(self, settings: Settings) -> None:
        self._session = Session(settings)

    @property
    def usage(self) -> Usage:
        """The `calls`, `tokens` and `cache_hits` so far."""
        return self._session.resources.meter.usage
