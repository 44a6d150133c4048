"""Every prompt that asks about an atom: the default ones, and those that a user writes.

Whatever several atoms share comes first and the atom as late as it can, so that a token trie or a
server's prefix cache reads the shared part once.
"""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from string import Template

import yaml

from neithernor.errors import RunError, warn
from neithernor.records.claim import Claim
from neithernor.records.text import is_question

SHORT_TEXT = 600
"""In characters. A shorter text leaves much unsaid, and `fact.short` says so more readily."""
_CLAUSE = re.compile(r"(?i)(?:the|this|there|it|they|you|your|he|she|I|we) ")
"""`fact.short` is good English only around a clause, and not around "Female sex"."""
# The options that FLAN was taught for entailment.
_OPTIONS = "\nOPTIONS:\n- Yes\n- It's impossible to say\n- No"
_ONE_WORD = "Answer yes, no, or unknown if the text does not say. "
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
    "fact.statement": 'Based on the text above can we conclude that "$atom"?' + _OPTIONS,
    "fact.short": "Based on the text above, is it true that $atom?" + _OPTIONS,
    "fact.question": "Based on the text above, $atom" + _OPTIONS,
    "fact.true": "Yes",
    "fact.unstated": "It's impossible to say",
    "fact.false": "No",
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
    "fact.statement": _ONE_WORD + 'Going by the text, is this true: "$atom"?',
    "fact.short": _ONE_WORD + 'Going by the text, is this true: "$atom"?',
    "fact.question": _ONE_WORD + "Going by the text, $atom",
    "fact.true": "yes",
    "fact.unstated": "unknown",
    "fact.false": "no",
    "paired": "Which is true?\nA. $positive\nB. $negative\nReply with the letter A or B only.",
    "independent": "Reply with True or False only. Is this true or false: $hypothesis",
    "verbalized": (
        "Statement: $hypothesis\nHow confident are you that the statement is true? "
        "Reply with one number from 0 to 10 only."
    ),
}
ENTAILMENT = {
    "answer.passage": "$passage\n",
    "answer.question": "$question",
    "answer.hypothesis": "The answer is $atom.",
    "statement.passage": "$passage\n",
    "statement.question": "$question",
    "statement.hypothesis": "$atom",
    "text.passage": "$passage",
    "text.hypothesis": "$atom.",
}
_KINDS = ("answer", "statement", "text")
_PARTS = _INSTRUCTION_TUNED | ENTAILMENT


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

    @property
    def has_facts(self) -> bool:
        return "fact.statement" in self.templates

    def labels(self, claim: Claim) -> tuple[str, ...]:
        """The replies that mean true, not stated (for a fact) and false."""
        if claim.is_fact and self.has_facts:
            return tuple(self.fill(f"fact.{status}") for status in ("true", "unstated", "false"))
        return "yes", "no"

    def prompt(self, claim: Claim) -> tuple[str, str]:
        """The prompt for `labels`: the part that atoms share, and the rest."""
        if claim.is_fact and self.has_facts:
            if not is_question(atom := claim.atom):
                is_short = len(claim.passage) < SHORT_TEXT and _CLAUSE.match(atom)
                name = "fact.short" if is_short else "fact.statement"
                return self.context(claim), self.fill(name, atom=atom.removesuffix("."))
            in_sentence = atom[0].lower() + atom[1:] if atom[1:2].islower() else atom
            return self.context(claim), self.fill("fact.question", atom=in_sentence)
        whole = self.templates.get(claim.kind)
        if whole is None:
            return self.context(claim), self.about(claim, "yes-no")
        for part in ("question", "passage"):
            if getattr(claim, part) and part not in Template(whole).get_identifiers():
                warn(f"the wording for `{claim.kind}` has no ${part}, so the model never sees it")
        text, before = self.whole(claim), self.whole(replace(claim, atom="\0")).partition("\0")[0]
        shared = before.rfind("\n") + 1
        return text[:shared], text[shared:]

    def whole(self, claim: Claim) -> str:
        return self.fill(
            claim.kind, atom=claim.atom, question=claim.question, passage=claim.passage
        )


def own_wording(source: str | Path | Mapping[str, str] | None) -> dict[str, str]:
    """A whole prompt for a kind of claim, or a replacement for one of the default templates."""
    if source is None:
        return {}
    where = "the wording" if isinstance(source, Mapping) else str(source)
    given = source if isinstance(source, Mapping) else _load(Path(source))
    if not given or not isinstance(given, Mapping):
        raise RunError(f"{where}: give a prompt under `text`, `answer` or `statement`")
    for name, text in given.items():
        if fault := _fault(str(name).lower(), text):
            raise RunError(f"{where}: {fault}")
    return {
        str(name).lower(): text.rstrip("\n") if "." not in name else text
        for name, text in given.items()
    }


def _load(path: Path) -> object:
    try:
        text = path.read_text("utf-8-sig")
        return tomllib.loads(text) if path.suffix.lower() == ".toml" else yaml.safe_load(text)
    except OSError as error:
        raise RunError(f"cannot read the wording {path}: {error.strerror}") from None
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise RunError(f"{path}: {error}\nSave it as UTF-8, and quote each prompt") from None


def _fault(name: str, text: object) -> str | None:
    if name not in (*_KINDS, *_PARTS):
        return f"unknown key {name!r}. Use {', '.join(_KINDS)}, or one of {', '.join(_PARTS)}"
    if not isinstance(text, str) or not Template(text).is_valid():
        return f"`{name}` must be text, in which a dollar sign of its own is written $$"
    needed = {"atom"} if name in _KINDS else set(Template(_PARTS[name]).get_identifiers())
    allowed = {"atom", "question", "passage"} if name in _KINDS else needed
    used = set(Template(text).get_identifiers())
    if missing := needed - used:
        return f"`{name}` must hold ${min(missing)}"
    if unknown := used - allowed:
        return f"`{name}` cannot hold ${min(unknown)}. Use ${', $'.join(sorted(allowed))}"
    return None
