"""The models, servers and caches that all the judges and jobs of one reasoner share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from neithernor.backends.base import Backend, MemorySpec
from neithernor.backends.local.saved import SavedModel, SavedSpec
from neithernor.backends.onnx.embedder import Embedder
from neithernor.backends.store import default_folder
from neithernor.backends.table import SERVERS, open_backend
from neithernor.extras import require_extra
from neithernor.judges.cache import Cache
from neithernor.judges.meter import Meter
from neithernor.judges.pooled import Pool
from neithernor.judges.settings import JudgeSettings
from neithernor.records.setup import Api

if TYPE_CHECKING:
    from neithernor.backends.torch.in_memory import InMemoryModel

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
        """A cache that lasts for one job, for a function with no version, which may change."""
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
        arguments = url, name, settings.concurrency, settings.timeout, settings.api_key_env
        return self._once((api, arguments), lambda: SERVERS[api](*arguments))

    def local(self, name: str, revision: str | None, settings: JudgeSettings) -> SavedModel:
        spec = SavedSpec(name, revision, settings.device, settings.precision, _store(settings))

        def open_model() -> SavedModel:
            model = open_backend(spec)
            # One that a profile pins and one that none does may well be the same.
            return self._once((model.identity, spec.chosen_device), lambda: model)

        return self._once(spec, open_model)

    def held(self, spec: MemorySpec) -> "InMemoryModel":
        require_extra("torch", "a model in memory")
        from neithernor.backends.torch.in_memory import in_memory

        # The owner may yet change these.
        parts = ("chat_template", "added_tokens_encoder")
        state = repr([getattr(spec.tokenizer, part, None) for part in parts])
        return self._once((spec, state), lambda: in_memory(spec.model, spec.tokenizer))

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._kept:
            self._kept[key] = make()
        return cast(T, self._kept[key])


def _store(settings: JudgeSettings) -> Path | None:
    """The folder for converted models. They hold no user data, so `--no-cache` keeps them."""
    return Path(settings.cache) if isinstance(settings.cache, str | Path) else None
