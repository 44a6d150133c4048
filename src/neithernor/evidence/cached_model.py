"""A back end behind the score cache: nothing is asked twice."""

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from neithernor.backends.base import Backend, Judgement, Outcomes, Prompt, Request
from neithernor.errors import RowError
from neithernor.evidence.cache import Cache, key_of
from neithernor.evidence.meter import Meter

Ask = TypeVar("Ask", Prompt, Request)
Output = TypeVar("Output")


class CachedModel:
    def __init__(self, backend: Backend, cache: Cache, meter: Meter) -> None:
        self.backend = backend
        self.meter = meter
        backend.usage = meter.usage
        self._cache = cache
        self._counted = Cache(None)  # what a dry run has met; on disk, so that memory stays flat

    def score(
        self, prompts: Sequence[Prompt], *, hidden: bool = False
    ) -> list[Judgement | RowError]:
        def read(output: Any, state: bytes | None) -> Judgement | None:
            if not hidden:
                return Judgement(tuple(output))
            return Judgement(tuple(output), np.frombuffer(state, "<f4")) if state else None

        def write(judgement: Judgement) -> tuple[Any, bytes | None]:
            state = judgement.hidden
            return judgement.probabilities, None if state is None else state.astype("<f4").tobytes()

        return self._through_cache(
            prompts, lambda new: self.backend.score(new, hidden=hidden), read, write
        )

    def generate(self, requests: Sequence[Request]) -> list[str | RowError]:
        return self._through_cache(
            requests, self.backend.generate, lambda text, _: str(text), lambda text: (text, None)
        )

    def _through_cache(
        self,
        asks: Sequence[Ask],
        compute: Callable[[list[Ask]], Outcomes[Output]],
        read: Callable[[Any, bytes | None], Output | None],
        write: Callable[[Output], tuple[Any, bytes | None]],
    ) -> list[Output | RowError]:
        keys = {ask: self._key(ask) for ask in dict.fromkeys(asks)}
        found: dict[Ask, Output | RowError] = {}
        for ask, key in keys.items():
            entry = self._cache.get(key)
            if entry and (output := read(json.loads(entry[0]), entry[1])) is not None:
                found[ask] = output
        self.meter.usage.cache_hits += len(found)
        new = [ask for ask in keys if ask not in found]
        if self.meter.dry:
            unmet = [ask for ask in new if not self._counted.get(keys[ask])]
            self._count_only(unmet)
            for ask in unmet:
                self._counted.put(keys[ask], "", None)
            found |= dict.fromkeys(new, RowError(Meter.NOT_ASKED))
        elif new:
            for done, (at, outcome) in enumerate(compute(new), 1):
                found[new[at]] = outcome
                if not isinstance(outcome, RowError):
                    stored, state = write(outcome)
                    self._cache.put(keys[new[at]], json.dumps(stored, allow_nan=False), state)
                self.meter.on_progress(done, len(new))
        return [found[ask] for ask in asks]

    def _count_only(self, asks: Sequence[Prompt | Request]) -> None:
        if asks:
            usage = self.backend.estimate([_as_prompt(ask) for ask in asks])
            self.meter.usage.calls += usage.calls
            self.meter.usage.tokens += usage.tokens

    def _key(self, ask: Prompt | Request) -> bytes:
        """Part of the cache's format: stored outputs are found only while this stays as it is."""
        if isinstance(ask, Prompt):
            content: list[Any] = ["score", ask.context, ask.query, ask.labels]
        else:
            content = ["generate", ask.text, ask.max_tokens, float(ask.temperature), ask.seed]
        return key_of(self.backend.identity, content)


def _as_prompt(ask: Prompt | Request) -> Prompt:
    return ask if isinstance(ask, Prompt) else Prompt("", ask.text, ())
