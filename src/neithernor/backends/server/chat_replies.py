"""Label probabilities, or text, from a reply of the chat API."""

import math
import re
from collections.abc import Sequence

from neithernor.backends.labels import is_markup, label_of, normalise
from neithernor.backends.server.endpoint import FILTERED, Json
from neithernor.errors import RowError

WITHOUT_LOGPROBS = "Use --elicit sampled or --elicit verbalized, or --api systemone if it has that"
# Servers write a probability of zero as -9999, or as the lowest float.
_SENTINEL = -9_000.0
_LEAST_MASS = 1e-9
_THINKING = re.compile(r"\s*<think>.*?(</think>\s*|$)", re.DOTALL)

Listed = list[tuple[str, float]]
"""The likeliest tokens at one position, with their probabilities. Two may have the same text."""


class CutShort(RowError):
    """The reply ended before its answer began, so a higher limit on tokens may help."""


class NoLogprobs(RowError):
    pass


def label_shares(reply: Json, labels: Sequence[str]) -> tuple[float, ...]:
    """From the first token, or from the first behind markup such as the `**` of a bold answer."""
    failures = []
    for tokens in _positions(reply):
        try:
            return _shares(tokens, labels)
        except RowError as error:
            failures.append(error)
        if any(map(str.isalnum, label_of(_favourite(tokens)[0]))):
            raise failures[0]
    raise CutShort(str(failures[0]))


def check_scoring(reply: Json, labels: Sequence[str]) -> None:
    token, mass = _favourite(_positions(reply)[0])
    # A wordy reply to one prompt proves little, but a think tag or markup will open every reply.
    if is_markup(token) or math.isnan(mass):
        label_shares(reply, labels)


def written_text(reply: Json) -> str:
    if text := _answer(choice := _choice(reply)):
        return text
    raise (CutShort if choice.get("finish_reason") == "length" else RowError)(
        "the server's reply is empty. A reasoning model can spend all its tokens on "
        "thinking: turn that off on the server, or use another --model"
    )


def _choice(reply: Json) -> Json:
    choices = reply.get("choices")
    if not (isinstance(choices, list) and choices and isinstance(choice := choices[0], dict)):
        return {}
    if choice.get("finish_reason") == "content_filter":
        raise RowError(FILTERED)
    return choice


def _answer(choice: Json) -> str:
    message = choice.get("message")
    text = message.get("content") if isinstance(message, dict) else None
    if not isinstance(text, str):
        return ""
    if thinking := _THINKING.match(text):
        text = text[thinking.end() :]
    return text if text.strip() else ""


def _positions(reply: Json) -> list[Listed]:
    choice = _choice(reply)
    try:
        positions = [_listed(position) for position in choice["logprobs"]["content"]]
    except (LookupError, TypeError, OverflowError):
        positions = []
    if positions and positions[0]:
        return positions[: positions.index([]) if [] in positions else None]
    cut = choice.get("finish_reason") == "length" and not _answer(choice)
    message = f"the server's reply has no log-probabilities. {WITHOUT_LOGPROBS}"
    raise CutShort(message) if cut else NoLogprobs(message)


def _listed(position: Json) -> Listed:
    # JSON has no NaN, so servers write null for it.
    logprobs = [
        (str(entry["token"]), math.nan if entry["logprob"] is None else entry["logprob"])
        for entry in position["top_logprobs"]
    ]
    return [(token, math.exp(value)) for token, value in logprobs if not value < _SENTINEL]


def _favourite(tokens: Listed) -> tuple[str, float]:
    return max(tokens, key=lambda entry: entry[1])


def _shares(tokens: Listed, labels: Sequence[str]) -> tuple[float, ...]:
    said: dict[str, float] = {}
    for token, mass in tokens:
        word = label_of(token)
        said[word] = said.get(word, 0.0) + mass
    listed = sum(said.values())
    favourite, its_mass = _favourite(tokens)
    masses = [said.get(label_of(label), 0.0) for label in labels]
    # The guard judges what the server said, before anything is filled in.
    normalise(masses if math.isfinite(listed) else [listed], labels, favourite, its_mass)
    # An unlisted label has no more than the last listed token, nor more than the list leaves over.
    unlisted = min(min(mass for _, mass in tokens), 1 - listed)
    return normalise([mass or max(unlisted, _LEAST_MASS) for mass in masses], labels, favourite)
