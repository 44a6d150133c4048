"""Baselines that put the whole compound question to the model."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from neithernor.backends.base import Prompt, Request
from neithernor.errors import RowError
from neithernor.judges.base import Scorer, in_groups
from neithernor.judges.cached_model import CachedModel
from neithernor.judges.replies import read_label
from neithernor.records.claim import Claim
from neithernor.records.question import Question, letter

Reply = tuple[int, ...] | RowError
LETTER_TOKENS = 16


@dataclass(frozen=True)
class Direct:
    model: CachedModel
    examples: Sequence[Question] = ()
    temperature: float = 0
    seed: int = 0

    def by_letter(self, questions: Sequence[Question]) -> list[Reply]:
        """The likeliest letter, or at a temperature one drawn by the letters' probabilities."""
        prompts = [self.prompt(question) for question in questions]
        return [
            judged if isinstance(judged, RowError) else (self._draw(judged.probabilities, prompt),)
            for prompt, judged in zip(prompts, self.model.score(prompts), strict=True)
        ]

    def by_option(self, questions: Sequence[Question]) -> list[Reply]:
        """Judges each option whole, for questions where several or none may be valid."""
        query = "A: {}\nIs this answer correct, yes or no?".format
        prompts = [
            [Prompt(_stem(question), query(option), ("yes", "no")) for option in question.choices]
            for question in questions
        ]
        return [
            own if isinstance(own, RowError) else _valid([one.probabilities[0] for one in own])
            for own in in_groups(prompts, self.model.score)
        ]

    def by_reply(self, questions: Sequence[Question]) -> list[Reply]:
        """Reads the letter from a written reply, for a server that gives no probabilities."""
        return self._letters(questions, [self.prompt(question).text for question in questions])

    def by_reasoning(
        self, instruction: str, max_tokens: int, questions: Sequence[Question]
    ) -> list[Reply]:
        """The model reasons first, and then reads its own reasoning to give a letter."""
        openings = [_listed(question) + instruction for question in questions]
        thoughts = self.model.generate([self._request(text, max_tokens) for text in openings])
        closings = [
            f"{_listed(question)}Reasoning: {thought}\n{self._letter_request}"
            for question, thought in zip(questions, thoughts, strict=True)
        ]
        return [
            thought if isinstance(thought, RowError) else reply
            for thought, reply in zip(thoughts, self._letters(questions, closings), strict=True)
        ]

    def prompt(self, question: Question) -> Prompt:
        shown = "".join(
            f"{_listed(example)}{self._letter_request} {_letters(example)[example.key[0]]}\n\n"
            for example in self.examples
            if example.key
        )
        return Prompt(shown, _listed(question) + self._letter_request, _letters(question))

    @property
    def _letter_request(self) -> str:
        if self.model.backend.chats:
            return "Reply with the letter of the correct option only. Answer:"
        return "Answer:"

    def _letters(self, questions: Sequence[Question], texts: Sequence[str]) -> list[Reply]:
        replies = self.model.generate([self._request(text, LETTER_TOKENS) for text in texts])
        return [self._read(*pair) for pair in zip(questions, replies, strict=True)]

    def _read(self, question: Question, reply: str | RowError) -> Reply:
        if isinstance(reply, RowError):
            return reply
        if (index := read_label(reply, _letters(question))) is not None:
            return (index,)
        self.model.meter.unreadable += 1
        return RowError(f"the model's reply {reply!r} names no option")

    def _request(self, text: str, max_tokens: int) -> Request:
        return Request(text, max_tokens, self.temperature, self.seed if self.temperature else 0)

    def _draw(self, probabilities: Sequence[float], prompt: Prompt) -> int:
        top = max(probabilities)
        if not self.temperature:
            return probabilities.index(top)
        weights = [math.pow(p / top, 1 / self.temperature) for p in probabilities]
        draw = random.Random(ascii((self.seed, prompt.text)))
        return draw.choices(range(len(weights)), weights)[0]


def by_judge(judge: Scorer, questions: Sequence[Question], *, single: bool) -> list[Reply]:
    """Judges each whole option as one claim, for a judge that cannot pick a letter."""
    claims = [
        [Claim(option, one.question, one.paragraph or "", kind="answer") for option in one.choices]
        for one in questions
    ]
    return [
        own if isinstance(own, RowError) else _valid([one.score for one in own], single=single)
        for own in in_groups(claims, judge)
    ]


def _valid(scores: list[float], *, single: bool = False) -> tuple[int, ...]:
    if single:
        return (scores.index(max(scores)),)
    return tuple(at for at, score in enumerate(scores) if score >= 0.5)


def _letters(question: Question) -> tuple[str, ...]:
    return tuple(map(letter, range(len(question.choices))))


def _stem(question: Question) -> str:
    passage = f"{question.paragraph}\n\n" if question.paragraph else ""
    return f"{passage}Q: {question.question}\n"


def _listed(question: Question) -> str:
    options = zip(_letters(question), question.choices, strict=True)
    return _stem(question) + "Options:\n" + "".join(f"{a}. {text}\n" for a, text in options)
