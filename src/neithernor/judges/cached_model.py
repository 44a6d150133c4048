"""A back end behind the score cache: no prompt is asked twice."""

import json
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from neithernor.backends.base import Backend, Judgement, Prompt, Request
from neithernor.errors import NotAsked, RowError, TooLongError
from neithernor.judges.cache import Cache, Entry, key_of
from neithernor.judges.meter import Meter
from neithernor.judges.read_through import ReadThroughCache

T = TypeVar("T")
_ALWAYS_FITS = 1_000  # characters


class CachedModel:
    def __init__(self, backend: Backend, cache: Cache, meter: Meter) -> None:
        self.backend = backend
        self.meter = meter
        backend.usage = meter.usage
        self._read_through = ReadThroughCache(cache, meter, self._keys, self._count)

    def score(
        self, prompts: Sequence[Prompt], *, hidden: bool = False
    ) -> list[Judgement | RowError]:
        def read(prompt: Prompt, entry: Entry) -> Judgement | None:
            shares = tuple(json.loads(entry.output))
            sound = len(shares) == len(prompt.labels) and min(shares) >= 0
            if not (sound and math.isclose(sum(shares), 1, abs_tol=1e-3)):
                return None
            if not hidden:
                return Judgement(shares)
            return Judgement(shares, np.frombuffer(entry.hidden, "<f4")) if entry.hidden else None

        def write(judgement: Judgement) -> Entry:
            state = None if judgement.hidden is None else judgement.hidden.astype("<f4").tobytes()
            return Entry(json.dumps(judgement.probabilities, allow_nan=False), state)

        vars(self).pop("_identities", None)
        found = self._read_through(
            prompts, lambda new: self.backend.score(new, hidden=hidden), read, write
        )
        return self._with_refusals(prompts, found)

    def generate(self, requests: Sequence[Request]) -> list[str | RowError]:
        def read(_: Request, entry: Entry) -> str | None:
            return text if isinstance(text := json.loads(entry.output), str) else None

        vars(self).pop("_identities", None)
        found = self._read_through(
            requests, self.backend.generate, read, lambda text: Entry(json.dumps(text))
        )
        return self._with_refusals(requests, found)

    def _with_refusals(
        self, asks: Sequence[Prompt | Request], found: list[T | RowError]
    ) -> list[T | RowError]:
        """A dry run learns here which texts are too long, so that it counts their parts."""
        for at, ask in enumerate(asks):
            may_be_refused = isinstance(found[at], NotAsked) and len(ask.text) > _ALWAYS_FITS
            if may_be_refused and not self.backend.estimate([Prompt("", ask.text, ())]).calls:
                found[at] = TooLongError("the model would refuse this text")
        return found

    def _count(self, asks: Sequence[Prompt | Request]) -> None:
        prompts = [ask if isinstance(ask, Prompt) else Prompt("", ask.text, ()) for ask in asks]
        usage = self.backend.estimate(prompts)
        self.meter.usage.calls += usage.calls
        self.meter.usage.tokens += usage.tokens

    def _keys(self, ask: Prompt | Request) -> list[bytes]:
        """The keys to look under. Part of the cache's format: a change loses stored outputs."""
        read = getattr(self.backend, "as_read", str)
        if isinstance(ask, Prompt):
            content: list[Any] = ["score", read(ask.context), read(ask.query), ask.labels]
            if not ask.alone and self.backend.reads_together:
                content.append([read(query) for query in ask.beside])
        else:
            content = ["generate", read(ask.text), ask.max_tokens, float(ask.temperature), ask.seed]
            if ask.schema:
                content.append(ask.schema)
        return [key_of(identity, content) for identity in self._identities]

    @cached_property
    def _identities(self) -> tuple[tuple[str, ...], ...]:
        """Read once for each batch: a model in memory works its identity out from its weights."""
        return self.backend.identity, *getattr(self.backend, "former_identities", ())
