"""From settings and a profile to the model that gives evidence."""

from functools import cached_property

from neithernor.backends.base import Backend
from neithernor.backends.chat_server import ChatServer
from neithernor.backends.checkpoint import FOLDER_PIN
from neithernor.backends.local import LocalModel
from neithernor.backends.systemone import SystemOne
from neithernor.calibration.profile import Profile
from neithernor.errors import RunError
from neithernor.evidence.cache import Cache, default_folder
from neithernor.evidence.cached_model import CachedModel
from neithernor.evidence.elicit import GENERATIVE, Elicitor
from neithernor.evidence.excerpts import Excerpts
from neithernor.evidence.meter import Meter
from neithernor.evidence.wording import default_templates
from neithernor.reasoner.settings import DEFAULT_MODEL, ModelSettings
from neithernor.records.setup import Api, Elicit, Setup

SERVERS: dict[Api, type[ChatServer | SystemOne]] = {"openai": ChatServer, "systemone": SystemOne}
SAMPLING_TEMPERATURE = 0.7


class EvidenceSource:
    """Touches no model, cache or network until evidence is needed."""

    def __init__(
        self,
        settings: ModelSettings,
        profile: Profile | None = None,
        meter: Meter | None = None,
        backends: dict[object, Backend] | None = None,
    ) -> None:
        self.settings = settings
        self.meter = meter or Meter()
        self._fitted = profile.setup if profile else None
        self._backends = {} if backends is None else backends
        _check(settings)
        if self._fitted:
            _check_against(self._fitted, settings)

    @cached_property
    def elicit(self) -> Elicitor:
        count = self.setup.sentences
        excerpts = Excerpts(count, self._cache) if count else None
        return Elicitor(self.model, self.setup, self.settings.seed, excerpts)

    @cached_property
    def model(self) -> CachedModel:
        return CachedModel(self._backend, self._cache, self.meter)

    @cached_property
    def setup(self) -> Setup:
        if self._fitted:
            return self._fitted
        settings, backend = self.settings, self._backend
        hypotheses = settings.hypotheses or "template"
        elicit: Elicit = settings.elicit or ("yes-no" if hypotheses == "template" else "paired")
        temperature = settings.temperature
        if temperature is None or elicit not in GENERATIVE:
            temperature = SAMPLING_TEMPERATURE if elicit == "sampled" else 0
        if isinstance(backend, LocalModel):
            checkpoint = backend.checkpoint
            name = checkpoint.name if checkpoint.on_hub else str(checkpoint.folder.resolve())
            revision = checkpoint.pin
        else:
            name, revision = backend.identity[-1], None
        return Setup(
            model=name,
            revision=revision,
            api=self._api,
            elicit=elicit,
            hypotheses=hypotheses,
            sentences=settings.sentences,
            temperature=temperature,
            wording=default_templates(chats=backend.chats),
        )

    @property
    def name(self) -> str:
        """The model's name, as far as it is known without asking anyone."""
        default = self.settings.base_url and "the server's model"
        return self._name or default or DEFAULT_MODEL

    @property
    def is_default(self) -> bool:
        """The default model with its default prompt, and no profile."""
        settings = self.settings
        return (
            not (self._fitted or settings.base_url)
            and self.name == DEFAULT_MODEL
            and settings.elicit in (None, "yes-no")
            and settings.hypotheses in (None, "template")
        )

    @property
    def _name(self) -> str | None:
        return self.settings.model or (self._fitted.model if self._fitted else None)

    @property
    def _api(self) -> Api | None:
        if self._fitted:
            return self._fitted.api
        return (self.settings.api or "openai") if self.settings.base_url else None

    @cached_property
    def _cache(self) -> Cache:
        return Cache(None if self.settings.no_cache else self.settings.cache or default_folder())

    @cached_property
    def _backend(self) -> Backend:
        settings = self.settings
        if self._api and settings.base_url:
            server = SERVERS[self._api]
            return server(settings.base_url, self._name, settings.concurrency, settings.timeout)
        local = LocalModel(
            self.name,
            revision=self._fitted.revision if self._fitted else None,
            device=settings.device,
            precision=settings.precision,
        )
        # Methods that are compared in one run load their common model once.
        return self._backends.setdefault((local.identity, local.device), local)


def _check(settings: ModelSettings) -> None:
    if settings.api and not settings.base_url:
        raise RunError("--api says what a server speaks. Name the server with --base-url")
    if settings.elicit == "yes-no" and settings.hypotheses not in (None, "template"):
        raise RunError("--elicit yes-no uses no hypotheses. Leave it out, or choose paired")
    if settings.temperature is not None and not 0 <= settings.temperature <= 2:
        raise RunError(f"--temperature is from 0 to 2, not {settings.temperature:g}")
    if settings.sentences is not None and settings.sentences < 1:
        raise RunError(f"--sentences is 1 or more, not {settings.sentences}")
    if settings.seed < 0:
        raise RunError(f"--seed cannot be negative, as {settings.seed} is")


def _check_against(fitted: Setup, settings: ModelSettings) -> None:
    if fitted.api and not settings.base_url:
        raise RunError(
            f"the profile was fitted with {fitted.model} on a server. Name it with --base-url"
        )
    if settings.base_url and not fitted.api:
        raise RunError(
            f"the profile was fitted with the local model {fitted.model}, which contradicts "
            "--base-url. Leave that out, or fit a profile on the server"
        )
    asked: dict[str, object] = {
        "model": settings.model,
        "api": settings.api,
        "elicit": settings.elicit,
        "hypotheses": settings.hypotheses,
        "sentences": settings.sentences,
        "temperature": settings.temperature if fitted.elicit in GENERATIVE else None,
    }
    if (fitted.revision or "").startswith(FOLDER_PIN):
        del asked["model"]  # a folder may move, and is known by its weights
    for flag, value in asked.items():
        if value is not None and value != getattr(fitted, flag):
            had = getattr(fitted, flag)
            fitted_with = f"no --{flag}" if had is None else f"--{flag} {had}"
            raise RunError(
                f"the profile was fitted with {fitted_with}, which contradicts "
                f"--{flag} {value}. Leave the flag out, or fit a profile with it"
            )
