"""Has a chat model write the whole draft, and gives the checks that fail back for another try."""

import json
from collections.abc import Callable
from dataclasses import replace

from neithernor.backends.base import Request
from neithernor.drafting.passages import YES, Draft, negated
from neithernor.drafting.replies import read_reply
from neithernor.errors import RowError, warn
from neithernor.logic.formula import Not

Generate = Callable[[Request], str | RowError]
TRIES = 3

_INSTRUCTIONS = """\
Turn the policy into a rule that answers the question. A program's guess is given: keep what is \
right in it, and mend what is not. Reply with JSON only.
"facts": each condition that the policy sets, never its consequence. "quote" copies a few words \
from the policy. "fact" is one short, positive statement. Call "you" "the writer".
"if": the facts' letters, joined by AND, OR and NOT. Use every letter.
"then": the answer when that holds. "else": the answer otherwise.

Policy: You can join if you:
* are over 16
* don't own a car
Question: Can I join?
Guess: yes if the writer is over 16 AND NOT the writer owns a car
JSON: {"facts": [{"id": "a", "quote": "are over 16", "fact": "the writer is over 16"}, {"id": "b", \
"quote": "own a car", "fact": "the writer owns a car"}], "rules": [{"if": "a AND NOT b", "then": \
"yes"}], "else": "no"}

Policy: You don't pay the fee if you're:
* a student
* on sick leave
Question: Do I have to pay the fee?
Guess: no if the writer is a student OR the writer is on sick leave
JSON: {"facts": [{"id": "a", "quote": "a student", "fact": "the writer is a student"}, {"id": "b", \
"quote": "on sick leave", "fact": "the writer is on sick leave"}], "rules": [{"if": "a OR b", \
"then": "no"}], "else": "yes"}

Policy: The grant helps farmers whose land was flooded or burnt.
Question: Is the grant for me?
Guess: yes if the grant helps farmers whose land was flooded or burnt
JSON: {"facts": [{"id": "a", "quote": "farmers", "fact": "the writer is a farmer"}, {"id": "b", \
"quote": "land was flooded", "fact": "the writer's land was flooded"}, {"id": "c", "quote": \
"burnt", "fact": "the writer's land was burnt"}], "rules": [{"if": "a AND (b OR c)", "then": \
"yes"}], "else": "no"}
"""


def _object(**properties: object) -> dict[str, object]:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _schema(answers: list[str]) -> str:
    text, answer = {"type": "string"}, {"type": "string", "enum": answers}
    facts = {"type": "array", "items": _object(id=text, quote=text, fact=text)}
    rules = {"type": "array", "items": _object(**{"if": text, "then": answer})}
    return json.dumps(_object(facts=facts, rules=rules, **{"else": answer}))


def model_draft(policy: str, question: str, reading: Draft, generate: Generate) -> Draft:
    """The model's best draft, with its failed checks marked, or else `reading`, the structure's."""
    answers = [*reading.outcomes, reading.otherwise]
    asked = f'Does this apply: "{reading.meaning}"?' if reading.meaning else "What is to be done?"
    question = question or f"{asked} The answers are {', '.join(answers)}."
    guess = "; ".join(
        f"no if {negated(rule)}" if name == YES and isinstance(rule, Not) else f"{name} if {rule}"
        for name, rule in reading.outcomes.items()
    )
    prompt = f"{_INSTRUCTIONS}\nPolicy: {policy.strip()}\nQuestion: {question}\nGuess: {guess}\n"
    most_tokens = 150 + len(policy) // 2
    usable: list[tuple[Draft, list[str]]] = []
    feedback = ""
    for _ in range(TRIES):
        written = generate(
            Request(f"{prompt}{feedback}JSON:", most_tokens, schema=_schema(answers))
        )
        if isinstance(written, RowError):
            faults = [str(written)]
            break
        draft, faults = read_reply(written, policy, reading)
        if draft:
            usable.append((draft, faults))
        # A small model that is shown its reply writes it again.
        retry = f"Mistakes of the last try: {'; '.join(faults)}.\n"
        if not faults or retry == feedback:
            break
        feedback = retry

    if not usable:
        warn(failure := f"the model's draft was not used: {faults[0].rstrip('.')}")
        return replace(reading, doubts=[*reading.doubts, failure])
    draft, faults = min(usable, key=lambda tried: len(tried[1]))
    failed = [f"the model's draft fails a check: {fault}" for fault in faults]
    return replace(draft, doubts=[*failed, "a model wrote the logic. Check the cases below"])
