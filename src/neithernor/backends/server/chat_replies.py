"""Reads label probabilities, or text, from a reply of the chat API."""

import math
from collections.abc import Callable, Sequence
from itertools import takewhile

from neithernor.backends.labels import MIN_LABEL_MASS, is_markup, label_of, normalise
from neithernor.backends.server.endpoint import FILTERED, Json
from neithernor.backends.thinking import without_thinking
from neithernor.errors import RowError

WITHOUT_LOGPROBS = "Use --elicit sampled or --elicit verbalized, or --api systemone if it has that"
# Servers write a probability of zero as -9999, or as the lowest float.
_SENTINEL = -9_000.0
_LEAST_MASS = 1e-9
# No model gives its second choice less than this.
_LEAST_SECOND_MASS = 1e-30

Listed = list[tuple[str, float]]
"""The likeliest tokens at one position, with their probabilities. Two may have the same text."""


class CutOff(RowError):
    """The reply ended before its answer began, so a higher limit on tokens may help."""


class NoLogprobs(RowError):
    """The reply has no log-probabilities."""


class NoDistribution(RowError):
    """The log-probabilities only mark the token that was written."""


def label_shares(reply: Json, labels: Sequence[str]) -> tuple[float, ...]:
    """The labels' probabilities at the first token, or the first after markup like `**`."""
    failures = []
    for tokens in _positions(reply):
        try:
            return _shares(tokens, labels)
        except RowError as error:
            failures.append(error)
        if any(map(str.isalnum, label_of(_favourite(tokens)[0]))):
            raise failures[0]
    raise CutOff(str(failures[0]))


def check_scoring(reply: Json, labels: Sequence[str]) -> None:
    """Raises if the reply to the trial shows that no reply will give a score."""
    tokens = _positions(reply)[0]
    token, mass = _favourite(tokens)
    # A wordy reply to one prompt proves little, but a think tag or markup will open every reply.
    if is_markup(token) or math.isnan(mass):
        label_shares(reply, labels)
    elif mass >= 1 and sum(other >= _LEAST_SECOND_MASS for _, other in tokens) == 1:
        raise NoDistribution(
            "the server gives all of the probability to the token that it writes, so its "
            f"log-probabilities are not the model's. {WITHOUT_LOGPROBS}"
        )


def written_text(reply: Json, is_answered: Callable[[str], bool] | None = None) -> str:
    """The reply without its thinking. One that was cut off must satisfy `is_answered`."""
    choice = _choice(reply)
    text = _answer(choice)
    was_cut_off = choice.get("finish_reason") == "length"
    remedy = (
        "A reasoning model can spend all its tokens on thinking: "
        "turn that off on the server, or use another --model"
    )
    if was_cut_off and (not text or (is_answered and not is_answered(text))):
        raise CutOff(f"the server's reply was cut off before its answer. {remedy}")
    if not text:
        raise RowError(f"the server's reply is empty. {remedy}")
    return text


def _choice(reply: Json) -> Json:
    match reply.get("choices"):
        case [{"finish_reason": "content_filter"}, *_]:
            raise RowError(FILTERED)
        case [dict() as choice, *_]:
            return choice
    return {}


def _answer(choice: Json) -> str:
    message = choice.get("message")
    content = message.get("content") if isinstance(message, dict) else None
    if isinstance(content, list):  # Mistral sends parts, of which some are thinking.
        parts = [part for part in content if isinstance(part, dict) and part.get("type") == "text"]
        content = "".join(str(part.get("text") or "") for part in parts)
    text = without_thinking(content) if isinstance(content, str) else ""
    return text if text.strip() else ""


def _positions(reply: Json) -> list[Listed]:
    choice = _choice(reply)
    try:
        positions = [_listed(position) for position in choice["logprobs"]["content"]]
    except (LookupError, TypeError, OverflowError):
        positions = []
    if positions and positions[0]:
        return list(takewhile(bool, positions))
    cut = choice.get("finish_reason") == "length" and not _answer(choice)
    message = f"the server's reply has no log-probabilities. {WITHOUT_LOGPROBS}"
    raise CutOff(message) if cut else NoLogprobs(message)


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
    masses = [0.0] * len(labels)
    ambiguous = 0.0
    for token, mass in tokens:
        begun = _labels_begun(token, labels)
        if len(begun) == 1:
            masses[begun[0]] += mass
        elif begun:
            ambiguous += mass
    if ambiguous > MIN_LABEL_MASS:
        raise RowError(f"the labels {', '.join(labels)} cannot be told apart by their first tokens")
    listed = sum(mass for _, mass in tokens)
    favourite, its_mass = _favourite(tokens)
    # The guard judges what the server said, before anything is filled in.
    normalise(masses if math.isfinite(listed) else [listed], labels, favourite, its_mass)
    # An unlisted label has no more than the last listed token, and the unlisted labels together
    # have no more than the list leaves over.
    left_over = (1 - listed) / max(masses.count(0), 1)
    unlisted = max(min(left_over, *(mass for _, mass in tokens)), _LEAST_MASS)
    return normalise([mass or unlisted for mass in masses], labels, favourite)


def _labels_begun(token: str, labels: Sequence[str]) -> list[int]:
    """The label that a token spells, or else those that it begins, as `Un` begins `unknown`."""
    said = label_of(token)
    spelt = [label_of(label) for label in labels]
    if said in spelt:
        return [spelt.index(said)]
    # One letter begins too many other words, unless it is a word itself, as in `I cannot tell`.
    start = said if len(said) > 1 else f"{said} "
    return [index for index, label in enumerate(spelt) if label.startswith(start)]
