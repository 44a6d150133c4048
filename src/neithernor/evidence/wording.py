"""Every prompt that asks about an atom.

Whatever several atoms share comes first and the atom as late as it can, so that a token trie or a
server's prefix cache reads the shared part once.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from string import Template
from typing import Literal

from neithernor.errors import RunError


@dataclass(frozen=True, slots=True)
class Claim:
    """An atom, with all that the model may know when it judges it."""

    atom: str
    kind: Literal["answer", "statement", "text"]
    """An answer to the question, a statement in its light, or a statement about the passage."""
    question: str = ""
    passage: str = ""


_INSTRUCTION_TUNED = {
    "answer.passage": "$passage\n\n",
    "answer.question": "Q: $question\n",
    "answer.yes-no": "A: $atom\nIs this answer correct?",
    "answer.positive": '"$atom" is a correct answer.',
    "answer.negative": '"$atom" is not a correct answer.',
    "statement.passage": "$passage\n\n",
    "statement.question": "$question\n",
    "statement.yes-no": "$atom\nIs this statement true, yes or no?",
    "statement.positive": 'The statement "$atom" is true.',
    "statement.negative": 'The statement "$atom" is false.',
    "text.passage": 'Text: "$passage"\n',
    "text.yes-no": "Does this text clearly show that $atom?",
    "text.positive": "It is true that $atom.",
    "text.negative": "It is not true that $atom.",
    "paired": "Which is true?\nA. $positive\nB. $negative\nAnswer:",
    "independent": "$hypothesis\nTrue or False?",
    "verbalized": "On a scale of 0 to 10, how confident are you of this? $hypothesis",
    "write.constraints": "List briefly the conditions that a right answer must meet.",
    "write.given": "A right answer must meet these conditions: $constraints\n",
    "write.positive": 'Write one short sentence which says that "$atom" is right here.',
    "write.negative": 'Write one short sentence which says that "$atom" is wrong here.',
}
_CHAT = _INSTRUCTION_TUNED | {
    "answer.question": "Question: $question\n",
    "answer.yes-no": 'Answer yes or no. Is this a correct answer to the question: "$atom"?',
    "statement.yes-no": 'Answer yes or no. Is this statement true: "$atom"?',
    "text.yes-no": "Answer yes or no. Does this text clearly show that $atom?",
    "paired": "Which is true?\nA. $positive\nB. $negative\nReply with the letter A or B only.",
    "independent": "Reply with True or False only. Is this true or false: $hypothesis",
    "verbalized": (
        "Statement: $hypothesis\nHow confident are you that the statement is true? "
        "Reply with one number from 0 to 10 only."
    ),
}


def default_templates(*, chats: bool) -> dict[str, str]:
    return dict(_CHAT if chats else _INSTRUCTION_TUNED)


@dataclass(frozen=True)
class Wording:
    templates: Mapping[str, str]

    def fill(self, name: str, **values: str) -> str:
        try:
            return Template(self.templates[name]).substitute(values)
        except (KeyError, ValueError):
            raise RunError(
                f"the profile's wording for {name!r} is missing or damaged. Fit the profile again"
            ) from None

    def context(self, claim: Claim) -> str:
        passage = claim.passage and self.fill(f"{claim.kind}.passage", passage=claim.passage)
        question = claim.question and self.fill(f"{claim.kind}.question", question=claim.question)
        return passage + question

    def about(self, claim: Claim, part: str) -> str:
        return self.fill(f"{claim.kind}.{part}", atom=claim.atom)
