"""A language model as a judge. Each way to elicit says what to ask, and how to read the reply."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from neithernor.backends.base import Backend, Judgement, Prompt, Request
from neithernor.errors import RowError, RunError
from neithernor.judges import hypotheses, value_reading
from neithernor.judges.base import (
    MARGIN,
    Evidence,
    Findings,
    from_judgement,
    in_groups,
    uncertain,
    warn_of_two_answers,
)
from neithernor.judges.cached_model import CachedModel
from neithernor.judges.hypotheses import Pair
from neithernor.judges.replies import (
    opens_with_confidence,
    opens_with_label,
    read_confidence,
    read_label,
)
from neithernor.judges.wording import SHORT_TEXT, Wording, default_templates
from neithernor.records.claim import Claim
from neithernor.records.setting import values_of
from neithernor.records.setup import Elicit, PromptedSetup, Prompting

SAMPLES = 5
REPLY_TOKENS = 16
SAMPLING_TEMPERATURE = 0.7
GENERATIVE: tuple[Elicit, ...] = ("sampled", "verbalized")


def prompted_setup(
    given: Prompting, model: str, revision: str | None, own: Mapping[str, str], backend: Backend
) -> PromptedSetup:
    """With the default for whatever is not given."""
    written = given.hypotheses or "template"
    elicit = given.elicit or ("yes-no" if written == "template" else "paired")
    temperature = given.temperature
    if temperature is None or elicit not in GENERATIVE:
        temperature = SAMPLING_TEMPERATURE if elicit == "sampled" else 0
    chosen: dict[str, Any] = {"elicit": elicit, "hypotheses": written, "temperature": temperature}
    can_be_joint = backend.reads_together and elicit == "yes-no"
    chosen["reading"] = (given.reading or "joint") if can_be_joint else "separate"
    wording = default_templates(chats=backend.chats) | dict(own)
    return PromptedSetup(
        model=model, revision=revision, wording=wording, **values_of(Prompting, given) | chosen
    )


@dataclass(frozen=True)
class Prompted:
    model: CachedModel
    setup: PromptedSetup
    seed: int = 0

    def __call__(self, claims: Sequence[Claim], *, hidden: bool = False) -> Findings:
        if not self.states_facts and any(claim.is_fact for claim in claims):
            warn_of_two_answers(f"{self.setup}, as it is prompted here,")
        if self.setup.elicit in (None, "yes-no"):
            return list(map(from_judgement, self.model.score(self._prompts(claims), hidden=hidden)))
        ask, read = self._ways[self.setup.elicit]
        pairs = self._pairs(claims)
        asks = [[] if isinstance(pair, RowError) else ask(pair) for pair in pairs]
        outputs = in_groups(asks, lambda some: self._outputs(some, hidden))
        return [
            pair if isinstance(pair, RowError) else _evidence(read, own, hidden)
            for pair, own in zip(pairs, outputs, strict=True)
        ]

    @property
    def states_facts(self) -> bool:
        """Whether it can say "not stated"."""
        return self.setup.elicit == "yes-no" and self._wording.has_facts

    @property
    def reads_values(self) -> bool:
        return self.setup.api != "systemone"  # which writes no text

    def read_values(self, claims: Sequence[Claim]) -> Findings:
        asked = [(claim.value, claim.passage) for claim in claims if claim.value]
        found = value_reading.read_values(self.model, asked)
        return [one if isinstance(one, RowError) else Evidence.of_value(one) for one in found]

    @cached_property
    def _ways(self) -> dict[Elicit, tuple[Callable[[Pair], list[Any]], Callable[[Any], float]]]:
        return {
            "paired": (self._paired, _first_label),
            "independent": (self._independent, _normalised),
            "sampled": (self._sampled, self._share_of_a),
            "verbalized": (self._verbalized, self._stated),
        }

    def _prompts(self, claims: Sequence[Claim]) -> list[Prompt]:
        wording, prompts = self._wording, []
        groups: dict[tuple[str, int], tuple[str, ...]] = {}
        for claim in claims:
            context, query = wording.prompt(claim)
            if (key := (context, id(claim.beside))) not in groups:
                groups[key] = self._queries_beside(claim, context)
            beside = groups[key] if query in groups[key] else ()
            prompts.append(Prompt(context, query, wording.labels(claim), beside))
        return prompts

    def _queries_beside(self, claim: Claim, context: str) -> tuple[str, ...]:
        """Sorted, so that the order of a rule's atoms changes no score."""
        if self.setup.reading != "joint":
            return ()
        others = (
            replace(one, question=claim.question, passage=claim.passage) for one in claim.beside
        )
        # Facts' prompts would outweigh a short text, so each is read alone.
        is_short = len(claim.passage) < SHORT_TEXT
        prompts = (self._wording.prompt(one) for one in others if not (is_short and one.is_fact))
        return tuple(sorted({query for shared, query in prompts if shared == context}))

    def _paired(self, pair: Pair) -> list[Prompt]:
        query = self._wording.fill("paired", positive=pair.positive, negative=pair.negative)
        return [Prompt(pair.context, query, ("A", "B"))]

    def _independent(self, pair: Pair) -> list[Prompt]:
        sides = pair.positive, pair.negative
        queries = (self._wording.fill("independent", hypothesis=side) for side in sides)
        return [Prompt(pair.context, query, ("True", "False")) for query in queries]

    def _sampled(self, pair: Pair) -> list[Request]:
        text = self._paired(pair)[0].text
        seeds = range(self.seed * SAMPLES, (self.seed + 1) * SAMPLES)
        temperature = self.setup.temperature or 0
        return [Request(text, REPLY_TOKENS, temperature, seed, opens_with_label) for seed in seeds]

    def _verbalized(self, pair: Pair) -> list[Request]:
        text = pair.context + self._wording.fill("verbalized", hypothesis=pair.positive)
        temperature = self.setup.temperature or 0
        return [Request(text, REPLY_TOKENS, temperature, self.seed, opens_with_confidence)]

    def _share_of_a(self, replies: list[str]) -> float:
        return 1 - self._mean([read_label(reply, ("A", "B")) for reply in replies], replies)

    def _stated(self, replies: list[str]) -> float:
        return self._mean([read_confidence(reply) for reply in replies], replies)

    def _mean(self, readings: Sequence[float | None], replies: list[str]) -> float:
        readable = [reading for reading in readings if reading is not None]
        self.model.meter.unreadable += len(readings) - len(readable)
        if not readable:
            raise RowError(
                f"the model's reply {replies[0]!r} holds no answer. "
                "Try another --elicit or a stronger --model"
            )
        return fmean(readable)

    def _pairs(self, claims: Sequence[Claim]) -> Sequence[Pair | RowError]:
        if self.setup.hypotheses == "template":
            return [hypotheses.from_templates(claim, self._wording) for claim in claims]
        split = self.setup.hypotheses == "constraints"
        return hypotheses.written_by(self.model, claims, self._wording, split_question=split)

    def _outputs(self, asks: list[Any], hidden: bool) -> Sequence[Any]:
        if self.setup.elicit not in GENERATIVE:
            return self.model.score(asks, hidden=hidden)
        if hidden:
            raise RunError("the probe needs --elicit yes-no, paired or independent")
        return self.model.generate(asks)

    @cached_property
    def _wording(self) -> Wording:
        return Wording(self.setup.wording)


def _first_label(judgements: list[Judgement]) -> float:
    return judgements[0].probabilities[0]


def _normalised(judgements: list[Judgement]) -> float:
    positive, negative = (max(judgement.probabilities[0], MARGIN) for judgement in judgements)
    return positive / (positive + negative)


def _evidence(
    read: Callable[[Any], float], outputs: list[Any] | RowError, hidden: bool
) -> Evidence | RowError:
    if isinstance(outputs, RowError):
        return outputs
    states: list[Any] = [output.hidden for output in outputs] if hidden else [None]
    state = states[0] if len(states) == 1 else np.concatenate(states)
    try:
        return Evidence(uncertain(read(outputs)), hidden=state)
    except RowError as error:
        return error
