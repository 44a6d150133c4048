"""Has a chat model write the draft, checks it against the policy, and retries with the faults."""

import json
import re
from collections.abc import Callable
from dataclasses import replace

from neithernor.backends.base import Request
from neithernor.drafting import phrases
from neithernor.drafting.conditions import statement
from neithernor.drafting.passages import YES, Draft, Passage, joined, negated
from neithernor.errors import RowError, warn
from neithernor.logic.formula import Formula, Not, atoms_of
from neithernor.parsing.rules import formula_of

Generate = Callable[[Request], str | RowError]
_Branches = list[tuple[Formula, str]]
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
    """The model's best draft, with its failed checks marked. Falls back on `reading`."""
    answers = [*reading.outcomes, reading.otherwise]
    asked = f'Does this apply: "{reading.meaning}"?' if reading.meaning else "What is to be done?"
    question = question or f"{asked} The answers are {', '.join(answers)}."
    guess = "; ".join(
        f"no if {negated(rule)}" if name == YES and isinstance(rule, Not) else f"{name} if {rule}"
        for name, rule in reading.outcomes.items()
    )
    prompt = f"{_INSTRUCTIONS}\nPolicy: {policy.strip()}\nQuestion: {question}\nGuess: {guess}\n"
    most_tokens, schema = 150 + len(policy) // 2, _schema(answers)
    usable: list[tuple[Draft, list[str]]] = []
    feedback = ""
    for _ in range(TRIES):
        written = generate(Request(f"{prompt}{feedback}JSON:", most_tokens, schema=schema))
        if isinstance(written, RowError):
            faults = [str(written)]
            break
        draft, faults = _read_reply(written, policy, reading)
        if draft:
            usable.append((draft, faults))
        # A small model that is shown its reply writes it again.
        retry = f"Mistakes of the last try: {'; '.join(faults)}.\n"
        if not faults or retry == feedback:
            break
        feedback = retry

    if not usable:
        failure = f"the model's draft was not used: {faults[0].rstrip('.')}"
        warn(failure)
        return replace(reading, doubts=[*reading.doubts, failure])
    draft, faults = min(usable, key=lambda tried: len(tried[1]))
    failed = [f"the model's draft fails a check: {fault}" for fault in faults]
    return replace(draft, doubts=[*failed, "a model wrote the logic. Check the cases below"])


def _read_reply(written: str, policy: str, reading: Draft) -> tuple[Draft | None, list[str]]:
    """The draft, if it can be used, and the checks that failed, worded for the model."""
    try:
        facts, branches, otherwise = _parsed(written, [*reading.outcomes, reading.otherwise])
    except RowError as error:
        return None, [str(error).rstrip(".")]
    used = atoms_of(rule for rule, _ in branches)
    if unknown := [letter for letter in used if letter not in facts]:
        return None, [f'"if" may hold only the letters of facts, and not "{unknown[0]}"']

    faults = [f'"if" does not use {letter}' for letter in facts if letter not in used]
    passages = [Passage(passage.text) for passage in reading.passages]
    uncited = Passage("(Not in the policy)")
    atoms = {}
    for letter in used:
        quote, fact = facts[letter]
        if not _quotes(quote, policy):
            faults.append(f'the quote "{quote}" is not in the policy')
        invented = _numbers(fact) - _numbers(policy)
        faults += [f"{number} is not in the policy" for number in sorted(invented)]
        cited = [passage for passage in passages if _quotes(quote, passage.text)]
        cited = cited or [one for one in passages if phrases.share_found(quote, one.text) > 0.5]
        cited.sort(key=lambda one: phrases.share_found(fact, within=one.text))
        atoms[letter] = statement(fact, cited[-1] if cited else uncited)
    faults += _omissions(passages, reading)

    outcomes = _outcomes([(rule.substitute(atoms), then) for rule, then in branches], otherwise)
    if otherwise == YES and outcomes:
        outcomes, otherwise = {YES: negated(outcomes["no"])}, "no"
    if uncited.atoms:
        passages.append(uncited)
    draft = Draft(passages, outcomes, otherwise, reading.meaning)
    if not outcomes or sum(case is not None for case in draft.cases().values()) < 2:
        return None, ["every case gets the same answer", *faults]
    return draft, faults


def _parsed(written: str, answers: list[str]) -> tuple[dict[str, tuple[str, str]], _Branches, str]:
    """Each letter's quote and fact; each formula with its answer; and the last answer."""
    try:
        # A server that ignores the schema may let the model write around its JSON.
        data = json.JSONDecoder().raw_decode(written[written.index("{") :])[0]
        facts = {one["id"]: (str(one["quote"]), one["fact"].strip(". ")) for one in data["facts"]}
        branches = [(formula_of(one["if"].strip()), one["then"].lower()) for one in data["rules"]]
        otherwise = data["else"].lower()
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise RowError("the reply is not JSON of the form shown") from None
    if len(facts) < len(data["facts"]):
        raise RowError("two facts have the same letter")
    if not all(len(fact.split()) > 1 for _, fact in facts.values()):
        raise RowError("a fact is no whole statement")
    if not {otherwise, *(answer for _, answer in branches)} <= set(answers):
        raise RowError(f"an answer must be one of {', '.join(answers)}")
    return facts, branches, otherwise


def _outcomes(branches: _Branches, otherwise: str) -> dict[str, Formula]:
    """The formula for each answer but the last. The first branch that holds gives the answer."""
    ways: dict[str, list[Formula]] = {}
    for at, (rule, answer) in enumerate(branches):
        passed = [negated(other) for other, name in branches[:at] if name != answer]
        ways.setdefault(answer, []).append(joined("and", [*passed, rule]))
    return {answer: joined("or", ways[answer]) for answer in ways if answer != otherwise}


def _omissions(passages: list[Passage], reading: Draft) -> list[str]:
    """The criteria and numbers that the structure shows and the model's draft lacks."""
    used = set(atoms_of(reading.outcomes.values()))
    written = _numbers(" ".join(atom for passage in passages for atom in passage.atoms))
    faults = []
    for passage, read in zip(passages, reading.passages, strict=True):
        criteria = [atom for atom in read.atoms if atom in used]
        if criteria and not passage.atoms:
            faults.append(f'no fact covers "{passage.text}"')
        elif lacking := _numbers(" ".join(criteria)) - written:
            faults.append(f"no fact has the number {min(lacking)}")
        elif not passage.atoms and read.doubts and not passage.text.endswith(":"):
            passage.doubt("the model left it out")
    return faults


def _quotes(quote: str, text: str) -> bool:
    """Whether the words stand in the text, whatever their case and punctuation."""
    words = " ".join(phrases.words_of(quote))
    return bool(words) and f" {words} " in f" {' '.join(phrases.words_of(text))} "


def _numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", text)))
