"""Models and functions behind the score cache, so that nothing is asked twice."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np

from neithernor.backends.base import Backend, Judgement, Outcomes, Prompt, Request
from neithernor.errors import NotAsked, OutageError, RowError, TooLongError
from neithernor.judges.cache import Cache, Entry, key_of
from neithernor.judges.meter import Meter

Ask = TypeVar("Ask", bound=Hashable)
Output = TypeVar("Output")
ModelAsk = TypeVar("ModelAsk", Prompt, Request)
_ALWAYS_FITS = 1_000  # characters


class ReadThroughCache(ABC):
    """Gives outputs from the cache where it has them, and computes and stores the rest."""

    def __init__(self, cache: Cache, meter: Meter) -> None:
        self._cache, self.meter = cache, meter
        # The requests that a dry run has counted; on disk, so that memory stays flat.
        self._counted = Cache(None)

    def _read_through(
        self,
        asks: Sequence[Ask],
        keys_of: Callable[[Ask], list[bytes]],
        compute: Callable[[list[Ask]], Outcomes[Output]],
        read: Callable[[Ask, Entry], Output | None],
    ) -> list[Output | RowError]:
        """Looks each output up under all its keys, and stores a new one under the first."""
        keys = {ask: keys_of(ask) for ask in dict.fromkeys(asks)}
        found: dict[Ask, Output | RowError] = {}
        for ask, own in keys.items():
            for entry in filter(None, map(self._cache.get, own)):
                with suppress(ValueError, TypeError):  # a damaged entry is computed afresh
                    if (output := read(ask, entry)) is not None:
                        found[ask] = output
                        break
        self.meter.usage.cache_hits += len(found)
        new = [ask for ask in keys if ask not in found]
        if self.meter.dry:
            if uncounted := [ask for ask in new if not self._counted.get(keys[ask][0])]:
                self._count(uncounted)
            for ask in uncounted:
                self._counted.put(keys[ask][0], Entry(""))
            found |= dict.fromkeys(new, NotAsked())
        elif new:
            with self.meter.judging():
                for done, (at, outcome) in enumerate(compute(new), 1):
                    if self.meter.is_shared and isinstance(outcome, OutageError):
                        raise outcome
                    found[new[at]] = outcome
                    if not isinstance(outcome, RowError):
                        self._cache.put(keys[new[at]][0], _entry(outcome))
                    self.meter.on_progress(done, len(new))
        return [found[ask] for ask in asks]

    @abstractmethod
    def _count(self, asks: list[Any]) -> None:
        """Adds what these would cost to the meter."""


def _entry(output: object) -> Entry:
    if not isinstance(output, Judgement):
        return Entry(json.dumps(output))
    state = None if output.hidden is None else output.hidden.astype("<f4").tobytes()
    return Entry(json.dumps(output.probabilities, allow_nan=False), state)


class CachedModel(ReadThroughCache):
    def __init__(self, backend: Backend, cache: Cache, meter: Meter) -> None:
        super().__init__(cache, meter)
        self.backend = backend
        backend.usage = meter.usage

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

        return self._cached(prompts, lambda new: self.backend.score(new, hidden=hidden), read)

    def generate(self, requests: Sequence[Request]) -> list[str | RowError]:
        def read(_: Request, entry: Entry) -> str | None:
            return text if isinstance(text := json.loads(entry.output), str) else None

        return self._cached(requests, self.backend.generate, read)

    def _cached(
        self,
        asks: Sequence[ModelAsk],
        compute: Callable[[list[ModelAsk]], Outcomes[Output]],
        read: Callable[[ModelAsk, Entry], Output | None],
    ) -> list[Output | RowError]:
        # Read once for each batch: a model in memory works its identity out from its weights.
        identities = self.backend.identity, *getattr(self.backend, "former_identities", ())
        found = self._read_through(asks, partial(self._keys, identities), compute, read)
        # A dry run learns here which texts are too long, so that it counts their parts.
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

    def _keys(self, identities: Sequence[object], ask: Prompt | Request) -> list[bytes]:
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
        return [key_of(identity, content) for identity in identities]
