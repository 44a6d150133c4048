"""A model behind the System One API, which takes a context once with many questions about it."""

import math
from collections.abc import Sequence
from threading import Event

from neithernor.backends.base import Judgement, Outcomes, Prompt, Request, Usage
from neithernor.backends.labels import label_of
from neithernor.backends.server.base import TRIAL, Server, by_context, likely_tokens
from neithernor.backends.server.endpoint import Json
from neithernor.errors import RowError, RunError

MAX_QUESTIONS = 64

_YES_FIRST = {("yes", "no"), ("true", "false")}
_TEMPLATE_TOKENS = 30

Answers = list[Judgement | RowError]


class SystemOne(Server):
    api = "systemone"
    route = "/systemone"
    path_ending = "/v1"  # This API's own clients take the URL without its version.
    chats = False  # The server tells the model the form of its reply.

    def generate(self, requests: Sequence[Request]) -> Outcomes[str]:
        raise RunError(
            "a System One server gives probabilities and writes no text. "
            "Use --elicit yes-no, paired or independent, or --api openai"
        )

    def estimate(self, prompts: Sequence[Prompt]) -> Usage:
        # An upper figure: some servers read the context once, and others once for each question.
        tokens = sum(likely_tokens(prompt.text) + _TEMPLATE_TOKENS for prompt in prompts)
        return Usage(calls=len(_batches(prompts)), tokens=tokens)

    def _try_scoring(self) -> None:
        outcome = _judgement(self._trial(self._body([TRIAL])), 0, TRIAL.labels)
        if isinstance(outcome, RowError):
            raise outcome

    def _score(self, prompts: Sequence[Prompt]) -> Outcomes[Judgement]:
        def judge(batch: list[int], stop: Event) -> Answers:
            return self._judge([prompts[index] for index in batch], stop)

        for batch, outcome in self._run(([batch] for batch in _batches(prompts)), judge):
            outcomes = [outcome] * len(batch) if isinstance(outcome, RowError) else outcome
            yield from zip(batch, outcomes, strict=True)

    def _judge(self, prompts: Sequence[Prompt], stop: Event) -> Answers:
        try:
            return self._answers(prompts, stop, retry=True)
        except RowError:
            if len(prompts) == 1 or stop.is_set():
                raise
        # The questions may come from several rows. Unless the context or the server is at fault,
        # which a harmless question shows, only those that cause the fault should fail.
        self._answers([Prompt(prompts[0].context, TRIAL.query, TRIAL.labels)], stop, retry=False)
        return self._in_halves(prompts, stop)

    def _in_halves(self, prompts: Sequence[Prompt], stop: Event) -> Answers:
        outcomes: Answers = []
        for half in (prompts[: len(prompts) // 2], prompts[len(prompts) // 2 :]):
            if stop.is_set():
                break
            try:
                outcomes += self._answers(half, stop, retry=len(half) == 1)
            except RowError as error:
                outcomes += [error] if len(half) == 1 else self._in_halves(half, stop)
        return outcomes

    def _answers(self, prompts: Sequence[Prompt], stop: Event, *, retry: bool) -> Answers:
        longest = max(prompts, key=lambda prompt: len(prompt.query))
        reply = self._ask(self._body(prompts), longest.text, stop, retry=retry)
        return [_judgement(reply, number, prompt.labels) for number, prompt in enumerate(prompts)]

    def _body(self, prompts: Sequence[Prompt]) -> Json:
        questions = {f"q{number}": _question(prompt) for number, prompt in enumerate(prompts)}
        return {"model": self.model, "state": prompts[0].context, "questions": questions}

    def _smallest_body(self, text: str) -> Json:
        return self._body([Prompt(text, TRIAL.query, TRIAL.labels)])


def _batches(prompts: Sequence[Prompt]) -> list[list[int]]:
    return [
        group[start : start + MAX_QUESTIONS]
        for group in by_context(prompts).values()
        for start in range(0, len(group), MAX_QUESTIONS)
    ]


def _is_yes_no(labels: Sequence[str]) -> bool:
    return tuple(map(label_of, labels)) in _YES_FIRST


def _question(prompt: Prompt) -> Json:
    if _is_yes_no(prompt.labels):
        return {"type": "noul", "instructions": prompt.query}
    criteria = dict.fromkeys(prompt.labels)
    return {"type": "choice", "instructions": prompt.query, "criteria": criteria}


def _judgement(reply: Json, number: int, labels: Sequence[str]) -> Judgement | RowError:
    try:
        answer = reply["answers"][f"q{number}"]
        if _is_yes_no(labels):
            masses = [answer["noul"], 1 - answer["noul"]]
        else:
            # A label may be left out only if the others hold all of the probability.
            masses = [answer["probabilities"].get(label, 0) for label in labels]
        # Hosted servers round their probabilities. NaN fails both comparisons.
        if all(0 <= mass <= 1 for mass in masses) and math.isclose(sum(masses), 1, abs_tol=0.1):
            return Judgement(tuple(mass / sum(masses) for mass in masses))
    except (LookupError, TypeError, AttributeError):
        pass
    return RowError(
        "the server's reply has no probability between 0 and 1 for this question. "
        "Check --api, --model and the server's log"
    )
