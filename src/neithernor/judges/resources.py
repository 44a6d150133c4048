"""The models, servers and caches that all the judges and jobs of one reasoner share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from neithernor.backends.base import Backend
from neithernor.backends.onnx.embedder import Embedder
from neithernor.backends.spec import MemorySpec, SavedSpec, ServerSpec
from neithernor.backends.store import default_folder
from neithernor.backends.table import open_backend
from neithernor.judges.cache import Cache
from neithernor.judges.meter import Meter
from neithernor.judges.pooled import Pool
from neithernor.judges.settings import JudgeSettings
from neithernor.records.setup import Api

if TYPE_CHECKING:
    from neithernor.backends.local.saved import SavedLanguageModel
    from neithernor.backends.torch.classifier import Classifier
    from neithernor.backends.torch.in_memory import InMemoryClassifier, InMemoryLanguageModel

T = TypeVar("T")


@dataclass
class Resources:
    meter: Meter = field(default_factory=Meter)
    pool: Pool | None = None
    """Where several threads share the reasoner."""
    _kept: dict[Hashable, Any] = field(default_factory=dict)
    _scratch: dict[int, tuple[object, Cache]] = field(default_factory=dict)

    def for_new_job(self) -> Self:
        return replace(self, _scratch={})

    def scratch(self, function: object) -> Cache:
        """A function with no version may change at any time, so its scores last for one job."""
        return self._scratch.setdefault(id(function), (function, Cache(None)))[1]

    def cache(self, settings: JudgeSettings) -> Cache:
        folder = None
        if settings.cache and not settings.no_cache:
            folder = default_folder() if settings.cache is True else Path(settings.cache)
        return self._once(("cache", folder), lambda: Cache(folder))

    def embedder(self, settings: JudgeSettings | None = None) -> Embedder:
        return self._once("embedder", lambda: Embedder(_store(settings) if settings else None))

    def server(self, api: Api, name: str | None, settings: JudgeSettings) -> Backend:
        url = settings.base_url or ""
        spec = ServerSpec(
            api, url, name, settings.concurrency, settings.timeout, settings.api_key_env
        )
        return self._once(spec, lambda: open_backend(spec))

    def local(
        self, name: str, revision: str | None, settings: JudgeSettings
    ) -> "SavedLanguageModel | Classifier":
        spec = SavedSpec(name, revision, settings.device, settings.precision, _store(settings))

        def open_model() -> Backend:
            model = open_backend(spec)
            # One that a profile pins and one that none does may well be the same.
            return self._once((model.identity, spec.chosen_device), lambda: model)

        return cast("SavedLanguageModel | Classifier", self._once(spec, open_model))

    def held(self, spec: MemorySpec) -> "InMemoryLanguageModel | InMemoryClassifier":
        # The owner may yet change these.
        parts = ("chat_template", "added_tokens_encoder")
        state = repr([getattr(spec.tokenizer, part, None) for part in parts])
        backend = self._once((spec, state), lambda: open_backend(spec))
        return cast("InMemoryLanguageModel | InMemoryClassifier", backend)

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._kept:
            self._kept[key] = make()
        return cast(T, self._kept[key])


def _store(settings: JudgeSettings) -> Path | None:
    """A converted model holds nothing of the user's, so it is kept even where scores are not."""
    return Path(settings.cache) if isinstance(settings.cache, str | Path) else None
