"""A language model as a judge: what each way to elicit asks, and how it reads the reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from neithernor.backends.base import Backend, Judgement, Prompt, Request
from neithernor.errors import RowError, RunError
from neithernor.judges import value_reading
from neithernor.judges.base import (
    MARGIN,
    Evidence,
    Findings,
    attempt_each,
    from_judgement,
    in_groups,
    uncertain,
    warn_of_two_answers,
)
from neithernor.judges.cached_model import CachedModel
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
SENTENCE_TOKENS = 64
CONSTRAINT_TOKENS = 128
SAMPLING_TEMPERATURE = 0.7
GENERATIVE: tuple[Elicit, ...] = ("sampled", "verbalized")
_SIDES = ("positive", "negative")


class Pair(NamedTuple):
    """The two opposing hypotheses about a claim."""

    context: str
    positive: str
    negative: str


def prompted_setup(
    given: Prompting, model: str, revision: str | None, own: Mapping[str, str], backend: Backend
) -> PromptedSetup:
    """The setup of a prompted model, with the default for whatever is not given."""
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

    def __call__(self, claims: Sequence[Claim]) -> Findings:
        if not self.states_facts and any(claim.is_fact for claim in claims):
            warn_of_two_answers(f"{self.setup}, as it is prompted here,")
        hidden = any(claim.needs_state for claim in claims)
        score = partial(self.model.score, hidden=hidden)
        if self.setup.elicit in (None, "yes-no"):
            return attempt_each(from_judgement, score(self._yes_no_prompts(claims)))
        if self.setup.elicit not in GENERATIVE:
            prompts = attempt_each(self._pair_prompts, self._pairs(claims))
            return attempt_each(_from_judgements, in_groups(prompts, score))
        if hidden:
            raise RunError("the probe needs --elicit yes-no, paired or independent")
        requests = attempt_each(self._pair_requests, self._pairs(claims))
        return attempt_each(self._from_replies, in_groups(requests, self.model.generate))

    @property
    def states_facts(self) -> bool:
        """Whether it can say "not stated"."""
        return self.setup.elicit == "yes-no" and self._wording.has_facts

    @property
    def reads_values(self) -> bool:
        return self.setup.api != "systemone"  # which writes no text

    def read_values(self, claims: Sequence[Claim]) -> Findings:
        asked = [(claim.value, claim.passage) for claim in claims if claim.value]
        return attempt_each(Evidence.of_value, value_reading.read_values(self.model, asked))

    def _yes_no_prompts(self, claims: Sequence[Claim]) -> list[Prompt]:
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
        """The queries that share the claim's pass. Sorted, so that their order changes no score."""
        if self.setup.reading != "joint":
            return ()
        others = (
            replace(one, question=claim.question, passage=claim.passage) for one in claim.beside
        )
        # Facts' prompts would outweigh a short text, so each is read alone.
        is_short = len(claim.passage) < SHORT_TEXT
        prompts = (self._wording.prompt(one) for one in others if not (is_short and one.is_fact))
        return tuple(sorted({query for shared, query in prompts if shared == context}))

    def _pair_prompts(self, pair: Pair) -> list[Prompt]:
        fill = self._wording.fill
        if self.setup.elicit == "independent":
            sides = pair.positive, pair.negative
            queries = (fill("independent", hypothesis=side) for side in sides)
            return [Prompt(pair.context, query, ("True", "False")) for query in queries]
        query = fill("paired", positive=pair.positive, negative=pair.negative)
        return [Prompt(pair.context, query, ("A", "B"))]

    def _pair_requests(self, pair: Pair) -> list[Request]:
        temperature = self.setup.temperature or 0
        if self.setup.elicit == "verbalized":
            text = pair.context + self._wording.fill("verbalized", hypothesis=pair.positive)
            return [Request(text, REPLY_TOKENS, temperature, self.seed, opens_with_confidence)]
        text = self._pair_prompts(pair)[0].text
        seeds = range(self.seed * SAMPLES, (self.seed + 1) * SAMPLES)
        return [Request(text, REPLY_TOKENS, temperature, seed, opens_with_label) for seed in seeds]

    def _from_replies(self, replies: list[str]) -> Evidence:
        """The stated confidence, or the share of the samples that choose A."""
        if self.setup.elicit == "verbalized":
            return Evidence(uncertain(self._mean(list(map(read_confidence, replies)), replies)))
        share_of_b = self._mean([read_label(reply, ("A", "B")) for reply in replies], replies)
        return Evidence(uncertain(1 - share_of_b))

    def _mean(self, readings: Sequence[float | None], replies: list[str]) -> float:
        readable = [reading for reading in readings if reading is not None]
        self.model.meter.unreadable += len(readings) - len(readable)
        if not readable:
            raise RowError(
                f"the model's reply {replies[0]!r} holds no answer. "
                "Try another --elicit or a stronger --model"
            )
        return fmean(readable)

    def _pairs(self, claims: Sequence[Claim]) -> list[Pair | RowError]:
        contexts = list(map(self._wording.context, claims))
        if self.setup.hypotheses != "template":
            written = self._write_hypotheses(claims, contexts)
            # In a dry run the templates stand in, so that the scoring is counted too.
            if not self.model.meter.dry:
                return list(map(self._opposing, contexts, written))
        return [
            Pair(context, *(self._wording.about(claim, side) for side in _SIDES))
            for claim, context in zip(claims, contexts, strict=True)
        ]

    def _write_hypotheses(
        self, claims: Sequence[Claim], contexts: list[str]
    ) -> list[list[str] | RowError]:
        """Has the model write the hypotheses, after the question's constraints if asked for."""
        fill, generate = self._wording.fill, self.model.generate
        splits = self.setup.hypotheses == "constraints"
        lists: Sequence[str | RowError] = [""] * len(claims)
        if splits:
            ask = fill("write.constraints")
            lists = generate([Request(context + ask, CONSTRAINT_TOKENS) for context in contexts])
        requests: list[list[Request] | RowError] = []
        for claim, context, listed in zip(claims, contexts, lists, strict=True):
            if isinstance(listed, RowError) and not self.model.meter.dry:
                requests.append(listed)
                continue
            given = fill("write.given", constraints=str(listed).strip()) if splits else ""
            asks = (fill(f"write.{side}", atom=claim.atom) for side in _SIDES)
            requests.append([Request(context + given + ask, SENTENCE_TOKENS) for ask in asks])
        return in_groups(requests, generate)

    def _opposing(self, context: str, replies: list[str] | RowError) -> Pair | RowError:
        if isinstance(replies, RowError):
            return replies
        positive, negative = (" ".join(reply.split()) for reply in replies)
        if positive and negative and positive != negative:
            return Pair(context, positive, negative)
        self.model.meter.unreadable += 1
        return RowError(
            "the model did not write two opposing hypotheses. Use --hypotheses template"
        )

    @cached_property
    def _wording(self) -> Wording:
        return Wording(self.setup.wording)


def _from_judgements(judgements: list[Judgement]) -> Evidence:
    """Scores both hypotheses, in one prompt or in one each, and normalises the two."""
    if len(judgements) == 1:
        return from_judgement(judgements[0])
    positive, negative = (max(judgement.probabilities[0], MARGIN) for judgement in judgements)
    states = [one.hidden for one in judgements if one.hidden is not None]
    score = uncertain(positive / (positive + negative))
    return Evidence(score, hidden=np.concatenate(states) if states else None)
