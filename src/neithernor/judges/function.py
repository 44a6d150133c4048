"""A user's function as a judge: a list of claims in, a probability for each out."""

import hashlib
import inspect
import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, SupportsFloat

from neithernor.backends.base import Outcomes
from neithernor.errors import RowError, RunError
from neithernor.judges.base import Evidence, Findings, uncertain
from neithernor.judges.cache import Cache, Entry, key_of
from neithernor.judges.meter import Meter
from neithernor.judges.read_through import ReadThroughCache
from neithernor.records.claim import Claim
from neithernor.records.setup import FunctionSetup

BATCH = 256


class Function:
    def __init__(
        self, function: Callable[..., Any], sentences: int | None, cache: Cache, meter: Meter
    ) -> None:
        self._function, self._sentences, self._meter = function, sentences, meter
        self._version = getattr(function, "version", None)
        code = function.func if isinstance(function, partial) else function
        self._code: Any = code if hasattr(code, "__qualname__") else type(code)
        self._read_through = ReadThroughCache(cache, meter, self._keys, self._count)

    @cached_property
    def setup(self) -> FunctionSetup:
        revision = f"{self._origin.stem}, version {self._version}"
        if self._version is None:
            try:
                source = inspect.getsource(self._code)
            except (OSError, TypeError):
                source = self._origin.stem
            revision = f"source {hashlib.sha256(source.encode()).hexdigest()[:12]}"
        name = self._code.__qualname__
        return FunctionSetup(name=name, revision=revision, sentences=self._sentences)

    def __call__(self, claims: Sequence[Claim], *, hidden: bool = False) -> Findings:
        if hidden:
            raise RunError("the probe needs a local model's hidden state. Use another --calibrator")
        found = self._read_through(claims, self._ask, _read, lambda score: Entry(json.dumps(score)))
        return [one if isinstance(one, RowError) else Evidence(uncertain(one)) for one in found]

    def _ask(self, claims: list[Claim]) -> Outcomes[float]:
        for start in range(0, len(claims), BATCH):
            batch = claims[start : start + BATCH]
            self._count(batch)
            yield from enumerate(map(self._probability, self._reply(batch)), start)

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
                "It must return a list with one probability for each"
            )
        return values

    def _probability(self, value: Any) -> float | RowError:
        is_number = isinstance(value, SupportsFloat) and not isinstance(value, str)
        with suppress(TypeError, ValueError, OverflowError, RuntimeError):  # an array, say
            if is_number and 0 <= float(value) <= 1:
                return float(value)
        return RowError(
            f"the judge {self.setup.name} gave {value!r:.60}, which is no probability from 0 to 1"
        )

    @cached_property
    def _origin(self) -> Path:
        code = getattr(self._code, "__code__", None)
        module = sys.modules.get(self._code.__module__)
        file = getattr(module, "__file__", None) or getattr(code, "co_filename", "")
        # A notebook's cell has no lasting file.
        return Path(file).resolve() if Path(file).is_file() else Path(self._code.__module__ or "")

    def _keys(self, claim: Claim) -> list[bytes]:
        """Part of the cache's format: stored outputs are found only while this stays as it is."""
        identity = "function", str(self._origin), self.setup.name, str(self._version)
        return [key_of(identity, [claim.kind, claim.atom, claim.question, claim.passage])]

    def _count(self, claims: list[Claim]) -> None:
        self._meter.usage.calls += len(claims)


def _read(_: Claim, entry: Entry) -> float | None:
    score = float(json.loads(entry.output))
    return score if 0 <= score <= 1 else None
