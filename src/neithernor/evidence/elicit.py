"""The ways to elicit a score. Each says what to ask about a claim, and how to read the outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neithernor.backends.base import Judgement, Prompt, Request
from neithernor.errors import RowError, RunError
from neithernor.evidence import hypotheses
from neithernor.evidence.cached_model import CachedModel
from neithernor.evidence.excerpts import Excerpts
from neithernor.evidence.hypotheses import Pair
from neithernor.evidence.replies import read_confidence, read_label
from neithernor.evidence.wording import Claim, Wording
from neithernor.records.setup import Elicit, Setup

SAMPLES = 5
REPLY_TOKENS = 16
# No model is certain. A score of exactly 0 or 1 could make a whole question impossible.
MARGIN = 1e-6
GENERATIVE: tuple[Elicit, ...] = ("sampled", "verbalized")


class Evidence(NamedTuple):
    score: float
    hidden: NDArray[np.float32] | None = None


@dataclass(frozen=True)
class Elicitor:
    model: CachedModel
    setup: Setup
    seed: int = 0
    excerpts: Excerpts | None = None

    def __call__(
        self, claims: Sequence[Claim], *, hidden: bool = False
    ) -> list[Evidence | RowError]:
        ask, read = self._ways[self.setup.elicit]
        pairs = self._pairs(self.excerpts(claims) if self.excerpts else claims)
        asks = [[] if isinstance(pair, RowError) else ask(pair) for pair in pairs]
        outputs = iter(self._outputs([one for some in asks for one in some], hidden))
        evidence: list[Evidence | RowError] = []
        for pair, asked in zip(pairs, asks, strict=True):
            own = [next(outputs) for _ in asked]
            faults = [fault for fault in (pair, *own) if isinstance(fault, RowError)]
            try:
                evidence.append(faults[0] if faults else _evidence(read(own), own, hidden))
            except RowError as error:
                evidence.append(error)
        return evidence

    @cached_property
    def _ways(self) -> dict[Elicit, tuple[Callable[[Pair], list[Any]], Callable[[Any], float]]]:
        return {
            "yes-no": (self._yes_no, _first_label),
            "paired": (self._paired, _first_label),
            "independent": (self._independent, _normalised),
            "sampled": (self._sampled, self._share_of_a),
            "verbalized": (self._verbalized, self._stated),
        }

    def _yes_no(self, pair: Pair) -> list[Prompt]:
        return [Prompt(pair.context, self._wording.about(pair.claim, "yes-no"), ("yes", "no"))]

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
        return [Request(text, REPLY_TOKENS, self.setup.temperature, seed) for seed in seeds]

    def _verbalized(self, pair: Pair) -> list[Request]:
        text = pair.context + self._wording.fill("verbalized", hypothesis=pair.positive)
        return [Request(text, REPLY_TOKENS, self.setup.temperature, self.seed)]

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


def _evidence(score: float, outputs: list[Any], hidden: bool) -> Evidence:
    states: list[Any] = [output.hidden for output in outputs] if hidden else [None]
    state = states[0] if len(states) == 1 else np.concatenate(states)
    return Evidence(min(max(score, MARGIN), 1 - MARGIN), state)
