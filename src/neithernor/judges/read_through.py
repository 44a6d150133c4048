"""Outputs from the cache where it has them, and computed and stored where it has not."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from neithernor.backends.base import Outcomes
from neithernor.errors import NotAsked, OutageError, RowError
from neithernor.judges.cache import Cache, Entry
from neithernor.judges.meter import Meter

Ask = TypeVar("Ask", bound=Hashable)
Output = TypeVar("Output")


@dataclass(frozen=True)
class ReadThroughCache:
    cache: Cache
    meter: Meter
    keys: Callable[[Any], Sequence[bytes]]
    """Where an output may be stored. New ones go under the first."""
    count: Callable[[list[Any]], None]
    """Adds the estimated cost of a dry run's uncached requests to the meter."""
    counted: Cache = field(default_factory=lambda: Cache(None))
    """The requests that a dry run has counted; on disk, so that memory stays flat."""

    def __call__(
        self,
        asks: Sequence[Ask],
        compute: Callable[[list[Ask]], Outcomes[Output]],
        read: Callable[[Ask, Entry], Output | None],
        write: Callable[[Output], Entry],
    ) -> list[Output | RowError]:
        keys = {ask: self.keys(ask) for ask in dict.fromkeys(asks)}
        found: dict[Ask, Output | RowError] = {}
        for ask, own in keys.items():
            for entry in filter(None, map(self.cache.get, own)):
                with suppress(ValueError, TypeError):  # a damaged entry is computed afresh
                    if (output := read(ask, entry)) is not None:
                        found[ask] = output
                        break
        self.meter.usage.cache_hits += len(found)
        new = [ask for ask in keys if ask not in found]
        if self.meter.dry:
            if uncounted := [ask for ask in new if not self.counted.get(keys[ask][0])]:
                self.count(uncounted)
            for ask in uncounted:
                self.counted.put(keys[ask][0], Entry(""))
            found |= dict.fromkeys(new, NotAsked())
        elif new:
            with self.meter.judging():
                for done, (at, outcome) in enumerate(compute(new), 1):
                    if self.meter.is_shared and isinstance(outcome, OutageError):
                        raise outcome
                    found[new[at]] = outcome
                    if not isinstance(outcome, RowError):
                        self.cache.put(keys[new[at]][0], write(outcome))
                    self.meter.on_progress(done, len(new))
        return [found[ask] for ask in asks]
