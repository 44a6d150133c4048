"""A user's function as a judge: a list of claims in, and an answer for each out."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any, TypeVar

from neithernor.backends.base import Outcomes
from neithernor.errors import RowError, RunError
from neithernor.judges.base import Evidence, Findings, uncertain, warn_of_two_answers
from neithernor.judges.cache import Cache, key_of
from neithernor.judges.cached_model import ReadThroughCache
from neithernor.judges.function_identity import identify
from neithernor.judges.meter import Meter
from neithernor.judges.value_reading import find_in_text
from neithernor.records.claim import Claim

BATCH = 256
T = TypeVar("T")
Shares = float | list[float]
"""The probability of true, or those of true, false and not stated."""


class Function(ReadThroughCache):
    def __init__(
        self, function: Callable[..., Any], sentences: int | None, cache: Cache, meter: Meter
    ) -> None:
        super().__init__(cache, meter)
        self._function = function
        self.setup, self._identity = identify(function, sentences)
        self.reads_values = bool(getattr(function, "reads_values", False))

    def __call__(self, claims: Sequence[Claim]) -> Findings:
        if any(claim.needs_state for claim in claims):
            raise RunError("the probe needs a local model's hidden state. Use another --calibrator")
        found = self._cached(claims, _shares)
        if any(c.is_fact and isinstance(one, float) for c, one in zip(claims, found, strict=True)):
            warn_of_two_answers(f"the function {self.setup.name}, which returns one number,")
        return list(map(_evidence, claims, found))

    def read_values(self, claims: Sequence[Claim]) -> Findings:
        return list(map(_value_evidence, claims, self._cached(claims, _words)))

    def _cached(self, claims: Sequence[Claim], check: Callable[[Any], T]) -> list[T | RowError]:
        """Calls the function through the cache. `check` validates a reply, or raises ValueError."""

        def ask(new: list[Claim]) -> Outcomes[T]:
            for start in range(0, len(new), BATCH):
                self._count(batch := new[start : start + BATCH])
                for at, reply in enumerate(self._reply(batch), start):
                    try:
                        yield at, check(reply)
                    except ValueError as error:
                        name = self.setup.name
                        yield at, RowError(f"the judge {name} gave {reply!r:.60}, which is {error}")

        return self._read_through(
            claims, self._keys, ask, lambda _, entry: check(json.loads(entry.output))
        )

    def _reply(self, claims: list[Claim]) -> list[object]:
        name = f"the judge {self.setup.name}"
        try:
            with redirect_stdout(sys.stderr):  # results may be going to standard output
                reply = self._function(list(claims))
                listed = isinstance(reply, Iterable) and not isinstance(reply, str | Mapping)
                values = list(reply) if listed else None
        except (Exception, SystemExit) as error:
            raise RunError(f"{name} raised {type(error).__name__}: {error}") from error
        if values is None or len(values) != len(claims):
            got = f"a {type(reply).__name__}" if values is None else f"{len(values):,} values"
            raise RunError(
                f"{name} returned {got} for {len(claims):,} claims. "
                "It must return a list with one answer for each"
            )
        return values

    def _keys(self, claim: Claim) -> list[bytes]:
        """Part of the cache's format: stored outputs are found only while this stays as it is."""
        content: list[object] = [claim.kind, claim.atom, claim.question, claim.passage]
        if claim.is_fact:
            content.append("fact")
        if claim.value:
            content += [claim.value.type, claim.value.several]
        return [key_of(self._identity, content)]

    def _count(self, asks: list[Claim]) -> None:
        self.meter.usage.calls += len(asks)


def _shares(reply: Any) -> Shares:
    reply = reply.tolist() if hasattr(reply, "tolist") else reply
    is_three = isinstance(reply, list | tuple) and len(reply) == 3
    shares = list(map(_number, reply if is_three else [reply]))
    if not all(0 <= share <= 1 for share in shares):
        raise ValueError("no probability from 0 to 1")
    if is_three and not math.isclose(sum(shares), 1, abs_tol=0.02):
        raise ValueError("not three probabilities that sum to 1")
    return shares if is_three else shares[0]


def _number(value: Any) -> float:
    try:
        return math.nan if isinstance(value, str | bytes) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _words(reply: Any) -> list[str]:
    if reply is None:
        return []
    given = reply if isinstance(reply, list | tuple) else [reply]
    if any(isinstance(one, bool | Mapping | list) for one in given):
        raise ValueError("not the text's words for a value, a list of them, or None")
    return list(map(str, given))


def _evidence(claim: Claim, shares: Shares | RowError) -> Evidence | RowError:
    if isinstance(shares, list):
        return Evidence.of_fact(*shares) if claim.is_fact else Evidence(uncertain(shares[0]))
    return shares if isinstance(shares, RowError) else Evidence(uncertain(shares))


def _value_evidence(claim: Claim, replies: list[str] | RowError) -> Evidence | RowError:
    """Evidence from a function's value, which counts only if it stands in the text."""
    if isinstance(replies, RowError):
        return replies
    assert claim.value
    found = [find_in_text(reply, claim.passage, claim.value) for reply in replies]
    words = tuple(filter(None, found))
    is_sound = all(found) and (claim.value.several or len(set(words)) == 1)
    return Evidence.of_value((words if claim.value.several else words[:1]) if is_sound else ())
