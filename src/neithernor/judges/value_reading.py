"""Has a model read values from texts. What it writes counts only if it stands in the text."""

import re
from collections.abc import Sequence
from itertools import chain

from neithernor.backends.base import Prompt, Request
from neithernor.errors import RowError, TooLongError
from neithernor.judges.base import all_or_fault, in_groups
from neithernor.judges.cached_model import CachedModel
from neithernor.quantities.mentions import Mention, amount_in, dates_in, phrase_in
from neithernor.quantities.numbers import is_money
from neithernor.records.value_types import PARSED_TYPES
from neithernor.records.values import ValueQuestion

Asked = tuple[ValueQuestion, str]
Quotes = tuple[str, ...]

# Without "a person wrote", the model does not take "I" to be the applicant or the customer.
_READ = (
    'Read this and answer the question. If the question is unanswerable, say "unanswerable".'
    '\n\nA person wrote: "{text}"\n\n{ask}'
)
_CHAT = (
    "Answer the question in a few words copied from the text{every}. "
    'If the text does not say, reply "not stated".\n\nText: "{text}"\n\nQuestion: {ask}'
)
_EVERY = ", with every answer on a line of its own"
_PICK = '\n\nThe question "{ask}" may have several answers. Is "{words}" one of them?'
PICKED_FROM = 0.4
"""The model leans to no on the second and later answers."""
REPLY_TOKENS, LIST_TOKENS = 32, 256
CONTEXT_CHARACTERS = 400
SMALLEST_PART = 200
_THOUGHT = re.compile(r"\A(?:.*</think>|\s*<think>.*)", re.DOTALL)
_NO_ANSWER = re.compile(
    r"(?i)unanswerable|(?:not|n't) (?:\w+ly )?(?:state|say|mention|specif|give|provide)"
    r"|^\W*(?:none|no|unknown|n/a)\W*$"
)
_TOTAL = re.compile(r"(?i)\b(?:total\w*|altogether|in all|overall|combined|together)\b")


def read_values(model: CachedModel, asked: Sequence[Asked]) -> list[Quotes | RowError]:
    """For each question and text, the text's own words for each occurrence of the value."""
    found: dict[Asked, Quotes | RowError] = {}
    to_pick, to_write = [], []
    for question, text in dict.fromkeys(asked):
        if not text.strip() or (question.type != "text" and not _mentions(question, text)):
            found[question, text] = ()
        elif question.several and question.type != "text" and not model.backend.chats:
            to_pick.append((question, text))
        else:
            to_write.append((question, text))
    found |= zip(to_pick, _picked(model, to_pick), strict=True)
    found |= zip(to_write, _written(model, to_write), strict=True)
    return [found[one] for one in asked]


def find_in_text(reply: str, text: str, question: ValueQuestion) -> str | None:
    """The text's own words for the one value that a reply gives: "18" finds "18 months old"."""
    found = _quotes(reply, text, question)
    return found[0] if found and _agree(found, question) else None


def _picked(model: CachedModel, asked: Sequence[Asked]) -> list[Quotes | RowError]:
    """A model that is no chat model writes no lists, so it says yes or no to each mention."""
    candidates = [_mentions(question, text) for question, text in asked]
    prompts = [
        [
            Prompt(
                _around(one, text), _PICK.format(ask=question.ask, words=one.words), ("yes", "no")
            )
            for one in mentions
        ]
        for (question, text), mentions in zip(asked, candidates, strict=True)
    ]
    found: list[Quotes | RowError] = []
    answers = in_groups(prompts, model.score)
    for (_, text), mentions, judgements in zip(asked, candidates, answers, strict=True):
        if isinstance(judgements, RowError):
            found.append(judgements)
            continue
        scores = dict(zip(mentions, (one.probabilities[0] for one in judgements), strict=True))
        # Beside a sum of money, an age or an order's number is no further answer.
        of_money = is_money(max(scores, key=scores.__getitem__).words)
        picked = [m for m in mentions if scores[m] >= PICKED_FROM and is_money(m.words) == of_money]
        found.append(_without_total([m.words for m in picked if not _repeats(m, text)], text))
    return found


def _written(model: CachedModel, asked: Sequence[Asked]) -> list[Quotes | RowError]:
    """A text past the model's window is read in halves."""
    if not asked:
        return []
    requests = [_request(question, text, chats=model.backend.chats) for question, text in asked]
    replies = model.generate(requests)
    found: dict[Asked, Quotes | RowError] = {}
    halves: dict[Asked, list[Asked]] = {}
    for (question, text), reply in zip(asked, replies, strict=True):
        if isinstance(reply, str) and question.several:
            found[question, text] = _without_total(_quotes(reply, text, question), text)
        elif isinstance(reply, str):
            found[question, text] = tuple(filter(None, [find_in_text(reply, text, question)]))
        elif len(text) > SMALLEST_PART and isinstance(reply, TooLongError):
            halves[question, text] = [(question, half) for half in _halves(text)]
        else:
            found[question, text] = reply
    read = iter(read_values(model, list(chain(*halves.values())))) if halves else iter(())
    for question, text in halves:
        parts = all_or_fault([next(read), next(read)])
        if isinstance(parts, RowError):
            found[question, text] = parts
        elif question.several:
            found[question, text] = tuple(chain(*parts))
        else:
            quotes = tuple(chain(*parts))
            found[question, text] = quotes[:1] if _agree(quotes, question) else ()
    return [found[one] for one in asked]


def _request(question: ValueQuestion, text: str, *, chats: bool) -> Request:
    every = _EVERY if question.several else ""
    prompt = (_CHAT if chats else _READ).format(text=text, ask=question.ask, every=every)
    return Request(prompt, LIST_TOKENS if question.several else REPLY_TOKENS)


def _halves(text: str) -> tuple[str, str]:
    """Cut between sentences if there is an end near the middle, and else between words."""
    start, end = len(text) // 3, 2 * len(text) // 3
    cuts = (text.rfind(gap, start, end) + len(gap) for gap in ("\n", ". ", " "))
    cut = next((cut for cut in cuts if cut > start), len(text) // 2)
    return text[:cut], text[cut:]


def _mentions(question: ValueQuestion, text: str) -> list[Mention]:
    return PARSED_TYPES[question.type].mentions(text)


def _around(mention: Mention, text: str) -> str:
    return text[max(0, mention.start - CONTEXT_CHARACTERS) : mention.end + CONTEXT_CHARACTERS]


def _quotes(reply: str, text: str, question: ValueQuestion) -> list[str]:
    """The text's words for each value in the reply. Nothing if one of them is not in the text."""
    reply = _THOUGHT.sub("", reply).strip()
    if _NO_ANSWER.search(reply):
        return []
    if question.several:
        reply = re.sub(r"(?m)^\s*(?:[-*•]|\d\d?[.)])\s+", "", reply)
    if question.type == "text":
        items = re.split(r"[\n;]|, (?:and )?| and ", reply) if question.several else [reply]
        phrases = [phrase_in(item, text) for item in items if item.strip()]
        return list(dict.fromkeys(phrases)) if all(phrases) else []
    unused = _mentions(question, text)
    if question.type == "number" and re.fullmatch(r"\d{4}\.?", reply):  # It may be a date's year.
        unused += [
            Mention(reply[:4], one.start) for one in dates_in(text) if reply[:4] in one.words
        ]
    fits = PARSED_TYPES[question.type].fits
    found: list[Mention] = []
    for said in _mentions(question, reply):
        fitting = [one for one in unused if fits(said.words, one.words)]
        fitting = [one for one in fitting if one.words == said.words] or fitting
        if fitting and _agree([one.words for one in fitting], question):
            found.append(fitting[0])
            unused.remove(fitting[0])
        elif not any(fits(said.words, one.words) for one in found):
            return []
    return [one.words for one in found]


def _agree(quotes: Sequence[str], question: ValueQuestion) -> bool:
    meaning = str.casefold if question.type == "text" else PARSED_TYPES[question.type].meaning
    return len(set(map(meaning, quotes))) <= 1


def _repeats(mention: Mention, text: str) -> bool:
    """Whether it points back to an earlier mention, as "the $700" does."""
    before = text[max(0, mention.start - 6) : mention.start]
    points_back = re.search(r"(?i)\b(?:the|this|that|my|said) $", before)
    return bool(points_back) and text.find(mention.words) < mention.start


def _without_total(quotes: list[str], text: str) -> Quotes:
    """A total that the text gives beside its parts would be counted twice."""
    numbers = [amount.low if (amount := amount_in(words)) else 0 for words in quotes]
    if len(quotes) > 2 and 2 * max(numbers) == sum(numbers) > 0 and _TOTAL.search(text):
        del quotes[numbers.index(max(numbers))]
    return tuple(quotes)
