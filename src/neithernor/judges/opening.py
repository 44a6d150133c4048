"""Opens the judge that the settings name, or that a profile was fitted with."""

from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

from neithernor.backends.base import Backend, MemorySpec
from neithernor.backends.checkpoint import FOLDER_PIN
from neithernor.errors import RunError, warn
from neithernor.judges.base import Scorer
from neithernor.judges.cached_model import CachedModel
from neithernor.judges.entailment import Entailment
from neithernor.judges.function import Function
from neithernor.judges.legibility import Legible, unreadable_cause
from neithernor.judges.prompted import GENERATIVE, Prompted, prompted_setup
from neithernor.judges.resources import Resources
from neithernor.judges.settings import DEFAULT_MODEL, JudgeSettings
from neithernor.judges.sources import JudgeSource, Named, sources_of
from neithernor.judges.wording import ENTAILMENT, own_wording
from neithernor.judges.wrappers import Excerpted, averaged
from neithernor.records.setup import (
    AveragedSetup,
    EntailmentSetup,
    FunctionSetup,
    MemberSetup,
    ModelSetup,
    PromptedSetup,
    Prompting,
    Setup,
    members_of,
    same_judge,
)


class OtherJudge(RunError):
    def __init__(self, fitted: Setup, remedy: str = "Give it that judge") -> None:
        super().__init__(
            f"the profile was fitted with {fitted}, and its calibration holds for no other judge. "
            f"{remedy}, or fit a profile with yours"
        )


class Opener:
    """Opens a judge on first use. Settings that contradict the profile are refused at once."""

    def __init__(self, settings: JudgeSettings, fitted: Setup | None, resources: Resources) -> None:
        sources = sources_of(settings)
        pairs = _matched(sources, fitted) if fitted else [(one, None) for one in sources]
        self._settings = settings
        self._members = [
            _Member(source, setup, settings, resources)
            for source, setup in pairs or [(Named(DEFAULT_MODEL), None)]
        ]

    @property
    def name(self) -> str:
        """The judge's name, as far as it is known without loading a model or asking a server."""
        return " + ".join(member.name for member in self._members)

    @cached_property
    def setup(self) -> Setup:
        setups = tuple(member.unwrapped.setup for member in self._members)
        return setups[0] if len(setups) == 1 else AveragedSetup(members=setups)

    @cached_property
    def judge(self) -> Scorer:
        judges = [member.judge for member in self._members]
        kinds, settings = {setup.kind for setup in members_of(self.setup)}, self._settings
        if "prompted" not in kinds and (settings.elicit or settings.hypotheses):
            warn(f"--elicit and --hypotheses are for a prompted model, and not for {self.name}")
        if kinds == {"function"} and settings.wording:
            warn(f"--wording is for a model, and not for {self.name}")
        return judges[0] if len(judges) == 1 else partial(averaged, judges)

    @property
    def prompted(self) -> Prompted | None:
        """The judge as a prompted model, for a baseline. None unless it is one language model."""
        first, *others = (member.unwrapped for member in self._members)
        return first if isinstance(first, Prompted) and not others else None

    @property
    def value_reader(self) -> Scorer | None:
        """The first of the judges that can read values from a text."""
        for judge in (member.unwrapped for member in self._members):
            if not isinstance(judge, Entailment) and judge.reads_values:
                return self.legible(judge.read_values)
        return None

    def legible(self, judge: Scorer) -> Legible:
        """Wraps `judge` so that it gets no text that these models cannot read."""
        models = [one.unwrapped for one in self._members if not isinstance(one.unwrapped, Function)]

        def cause(text: str) -> str | None:
            causes = (unreadable_cause(m.model.backend, m.setup.model, text) for m in models)
            return next(filter(None, causes), None)

        return Legible(judge, self.setup, cause)


@dataclass
class _Member:
    """One of the judges that are averaged, or the only one."""

    source: JudgeSource
    fitted: MemberSetup | None
    settings: JudgeSettings
    resources: Resources

    def __post_init__(self) -> None:
        self._wording = own_wording(self.settings.wording)
        if not self.fitted:
            return
        if not isinstance(self.source, Named | MemorySpec):
            if not same_judge(self.fitted, self.unwrapped.setup):
                raise OtherJudge(self.fitted)
        elif not isinstance(self.fitted, ModelSetup):
            raise OtherJudge(self.fitted)
        elif isinstance(self.source, Named):
            _check_model(self.source, self.fitted)
        _check_flags(self.settings, self._wording, self.fitted)

    @property
    def name(self) -> str:
        if isinstance(self.source, Named):
            return self.source.name or getattr(self.fitted, "model", "the server's model")
        setup = self.unwrapped.setup
        return setup.name if isinstance(setup, FunctionSetup) else setup.model

    @property
    def judge(self) -> Scorer:
        judge, resources = self.unwrapped, self.resources
        if not (count := judge.setup.sentences):
            return judge
        cache, embedder = resources.cache(self.settings), resources.embedder(self.settings)
        return Excerpted(judge, count, cache, embedder, resources.meter.dry)

    @cached_property
    def unwrapped(self) -> Prompted | Entailment | Function:
        settings, fitted, resources = self.settings, self.fitted, self.resources
        if not isinstance(self.source, Named | MemorySpec):
            sentences = (fitted or settings).sentences
            has_version = getattr(self.source, "version", None) is not None
            cache = resources.cache(settings) if has_version else resources.scratch(self.source)
            return Function(self.source, sentences, cache, resources.meter)
        with resources.meter.judging():
            backend, name, revision = self._backend(self.source)
        model = CachedModel(backend, resources.cache(settings), resources.meter)
        if backend.is_entailment:
            wording = ENTAILMENT | self._wording
            setup = fitted or EntailmentSetup(
                model=name, revision=revision, wording=wording, sentences=settings.sentences
            )
            if isinstance(setup, EntailmentSetup):
                return Entailment(model, setup)
        else:
            on_server = isinstance(self.source, Named) and self.source.on_server
            given = replace(settings, api=(settings.api or "openai") if on_server else None)
            setup = fitted or prompted_setup(given, name, revision, self._wording, backend)
            if isinstance(setup, PromptedSetup):
                return Prompted(model, setup, settings.seed)
        raise OtherJudge(setup)

    def _backend(self, source: Named | MemorySpec) -> tuple[Backend, str, str | None]:
        """The back end, with the name and the revision that a profile keeps."""
        fitted: Any = self.fitted
        if isinstance(source, MemorySpec):
            held = self.resources.held(source)
            pin = held.pin
            if fitted and fitted.revision != pin:
                raise OtherJudge(fitted, "These weights are others. Load those")
            return held, held.name, pin
        name = source.name or (fitted and fitted.model)
        if source.on_server:
            api = (fitted or self.settings).api or "openai"
            server = self.resources.server(api, name, self.settings)
            return server, server.identity[-1], None
        local = self.resources.local(name, fitted and fitted.revision, self.settings)
        checkpoint = local.checkpoint
        name = checkpoint.name if checkpoint.on_hub else str(checkpoint.folder.resolve())
        return local, name, fitted.revision if fitted else checkpoint.pin


def _matched(
    sources: list[JudgeSource], fitted: Setup
) -> list[tuple[JudgeSource, MemberSetup | None]]:
    """Pairs the named judges with a profile's, in order. Its local models may be left out."""
    members = members_of(fitted)
    if len(sources) != len(members):
        given = iter(sources)
        filled = [Named(None) if _is_local(one) else next(given, None) for one in members]
        for source, member in zip(filled, members, strict=True):
            if source is None and isinstance(member, FunctionSetup):
                raise OtherJudge(fitted, "A profile never imports code. Name it with --judge")
        if next(given, None):
            raise OtherJudge(fitted)
        sources = [source or Named(None) for source in filled]
    return list(zip(sources, members, strict=True))


def _is_local(setup: MemberSetup) -> bool:
    return isinstance(setup, ModelSetup) and not getattr(setup, "api", None)


def _check_model(source: Named, fitted: ModelSetup) -> None:
    if getattr(fitted, "api", None) and not source.on_server:
        raise RunError(
            f"the profile was fitted with {fitted.model} on a server. Name it with --base-url"
        )
    if source.on_server and not getattr(fitted, "api", None):
        raise RunError(
            f"the profile was fitted with the local model {fitted.model}, which contradicts "
            "--base-url. Leave that out, or fit a profile on the server"
        )
    # A folder may move, and is known by its weights.
    if not (fitted.revision or "").startswith(FOLDER_PIN):
        _check_flag("model", source.name, fitted.model)


def _check_flags(settings: JudgeSettings, wording: dict[str, str], fitted: MemberSetup) -> None:
    for name in (one.name for one in fields(Prompting) if hasattr(fitted, one.name)):
        unsampled = name == "temperature" and getattr(fitted, "elicit", None) not in GENERATIVE
        unserved = name == "api" and _is_local(fitted)
        if not (unsampled or unserved):
            _check_flag(name, getattr(settings, name), getattr(fitted, name))
    if isinstance(fitted, ModelSetup) and not wording.items() <= fitted.wording.items():
        raise RunError(
            "the profile was fitted with other prompts, which contradicts --wording. "
            "Leave the flag out, or fit a profile with it"
        )


def _check_flag(flag: str, value: object, had: object) -> None:
    if value is not None and value != had:
        fitted_with = f"no --{flag}" if had is None else f"--{flag} {had}"
        raise RunError(
            f"the profile was fitted with {fitted_with}, which contradicts "
            f"--{flag} {value}. Leave the flag out, or fit a profile with it"
        )
