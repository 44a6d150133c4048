"""Has a model read values from texts. What it writes counts only if it stands in the text."""

import re
from collections.abc import Sequence
from functools import partial

from neithernor.backends.base import Judgement, Prompt, Request
from neithernor.errors import RowError, TooLongError
from neithernor.judges.base import in_groups
from neithernor.judges.cached_model import CachedModel
from neithernor.quantities.mentions import Mention, amount_in, dates_in, phrase_in
from neithernor.quantities.numbers import is_money
from neithernor.records.claim import ValueQuestion
from neithernor.records.value_types import PARSED_TYPES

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
    return next(iter(_only(_quotes(reply, text, question), question)), None)


def _picked(model: CachedModel, asked: Sequence[Asked]) -> list[Quotes | RowError]:
    """Asks yes or no about each mention, for a model that cannot write a list of them."""
    candidates = [_mentions(question, text) for question, text in asked]
    prompts = [
        [_pick_prompt(question, text, one) for one in mentions]
        for (question, text), mentions in zip(asked, candidates, strict=True)
    ]
    texts = [text for _, text in asked]
    return list(map(_accepted, texts, candidates, in_groups(prompts, model.score)))


def _pick_prompt(question: ValueQuestion, text: str, mention: Mention) -> Prompt:
    around = text[max(0, mention.start - CONTEXT_CHARACTERS) : mention.end + CONTEXT_CHARACTERS]
    return Prompt(around, _PICK.format(ask=question.ask, words=mention.words), ("yes", "no"))


def _accepted(
    text: str, mentions: list[Mention], judgements: list[Judgement] | RowError
) -> Quotes | RowError:
    if isinstance(judgements, RowError):
        return judgements
    scores = dict(zip(mentions, (one.probabilities[0] for one in judgements), strict=True))
    # Beside a sum of money, an age or an order's number is no further answer.
    of_money = is_money(max(scores, key=scores.__getitem__).words)
    picked = [m for m in mentions if scores[m] >= PICKED_FROM and is_money(m.words) == of_money]
    return _without_total([m.words for m in picked if not _repeats(m, text)], text)


def _written(model: CachedModel, asked: Sequence[Asked]) -> list[Quotes | RowError]:
    """Has the model write each value. A text past its window is read in halves."""
    if not asked:
        return []
    requests = [_request(question, text, chats=model.backend.chats) for question, text in asked]
    found: dict[Asked, Quotes | RowError] = {}
    halves: dict[Asked, list[Asked]] = {}
    for (question, text), reply in zip(asked, model.generate(requests), strict=True):
        if isinstance(reply, str) and question.several:
            found[question, text] = _without_total(_quotes(reply, text, question), text)
        elif isinstance(reply, str):
            found[question, text] = _only(_quotes(reply, text, question), question)
        elif len(text) > SMALLEST_PART and isinstance(reply, TooLongError):
            halves[question, text] = [(question, half) for half in _halves(text)]
        else:
            found[question, text] = reply
    read = in_groups(list(halves.values()), partial(read_values, model))
    for (question, text), parts in zip(halves, read, strict=True):
        if isinstance(parts, RowError):
            found[question, text] = parts
        else:
            quotes = parts[0] + parts[1]
            found[question, text] = quotes if question.several else _only(quotes, question)
    return [found[one] for one in asked]


def _request(question: ValueQuestion, text: str, *, chats: bool) -> Request:
    every = _EVERY if question.several else ""
    prompt = (_CHAT if chats else _READ).format(text=text, ask=question.ask, every=every)
    return Request(prompt, LIST_TOKENS if question.several else REPLY_TOKENS)


def _halves(text: str) -> tuple[str, str]:
    """Splits a text in two, between sentences if one ends near the middle, or else words."""
    start, end = len(text) // 3, 2 * len(text) // 3
    cuts = (text.rfind(gap, start, end) + len(gap) for gap in ("\n", ". ", " "))
    cut = next((cut for cut in cuts if cut > start), len(text) // 2)
    return text[:cut], text[cut:]


def _mentions(question: ValueQuestion, text: str) -> list[Mention]:
    return PARSED_TYPES[question.type].mentions(text)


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
        if _only([one.words for one in fitting], question):
            found.append(fitting[0])
            unused.remove(fitting[0])
        elif not any(fits(said.words, one.words) for one in found):
            return []
    return [one.words for one in found]


def _only(quotes: Sequence[str], question: ValueQuestion) -> Quotes:
    """The first of the quotes if they all give the same value, and otherwise none."""
    meaning = str.casefold if question.type == "text" else PARSED_TYPES[question.type].meaning
    return (quotes[0],) if len(set(map(meaning, quotes))) == 1 else ()


def _repeats(mention: Mention, text: str) -> bool:
    """Whether it points back to an earlier mention, as "the $700" does."""
    before = text[max(0, mention.start - 6) : mention.start]
    points_back = re.search(r"(?i)\b(?:the|this|that|my|said) $", before)
    return bool(points_back) and text.find(mention.words) < mention.start


def _without_total(quotes: list[str], text: str) -> Quotes:
    """Drops a total that the text gives beside its parts, which would count twice."""
    numbers = [amount.low if (amount := amount_in(words)) else 0 for words in quotes]
    if len(quotes) > 2 and 2 * max(numbers) == sum(numbers) > 0 and _TOTAL.search(text):
        del quotes[numbers.index(max(numbers))]
    return tuple(quotes)
