"""The form of chat request that one server takes, learnt from what it refuses."""

import json
import re
from dataclasses import dataclass, replace
from typing import Self

from neithernor.backends.base import Prompt, Request
from neithernor.backends.server.chat_replies import CutOff, NoDistribution
from neithernor.backends.server.endpoint import Json, Rejected

_LIMITS = ("max_completion_tokens", "max_tokens")
# In the order in which they are given up when a server refuses a request without saying why.
_OPTIONAL = (
    "response_format",
    "chat_template_kwargs",
    "reasoning_effort",
    "max_completion_tokens",
    "seed",
)
# OpenRouter looks for a provider that takes every parameter, and names none if it finds none.
_ROUTED = ("chat_template_kwargs", "max_completion_tokens", "reasoning_effort", "temperature")
NO_PROVIDER = re.compile("no endpoints found that", re.IGNORECASE)

_TOP_COUNTS = (20, 10, 5, 2)
_EFFORTS = ("none", "minimal", "low")
_ABOUT_EFFORT = re.compile(r"reasoning[_. ]effort|['\"](none|minimal)['\"]", re.IGNORECASE)
_ABOUT_VALUE = re.compile(r"\b(none|minimal|low|medium|values?)\b")
_TOO_FEW_TOKENS = re.compile(
    r"max_\w*tokens.*(was reached|higher|minimum|at least|greater than or|>=|too (low|small))"
)
# Room for a label behind a little markup; and for a reply behind a little thinking.
_ROOM_TO_SCORE = 16
_ROOM_TO_THINK = 2_048


@dataclass(frozen=True)
class Dialect:
    refused: frozenset[str] = frozenset()
    top_count: int = _TOP_COUNTS[0]
    effort: str = _EFFORTS[0]
    scoring_tokens: int = 1
    scoring_temperature: int = 0
    """SGLang applies any other temperature to log-probabilities. DeepSeek applies even 0."""
    spare_tokens: int = 0
    """Added to the limit of a written reply."""
    routed: bool = False
    """Whether the server picks among providers, some of which drop log-probabilities."""

    def settings(self, ask: Prompt | Request) -> Json:
        """A request's parameters, to score a prompt or to write a reply."""
        if isinstance(ask, Prompt):
            settings: Json = {"temperature": self.scoring_temperature, "logprobs": True}
            settings["top_logprobs"] = self.top_count
            if self.routed:
                settings["provider"] = {"require_parameters": True}
            return self.limited(self.scoring_tokens, **settings)
        settings = {"temperature": ask.temperature, "seed": ask.seed}
        if ask.schema:
            schema = {"name": "reply", "strict": True, "schema": json.loads(ask.schema)}
            settings["response_format"] = {"type": "json_schema", "json_schema": schema}
        return self.limited(ask.max_tokens + self.spare_tokens, **settings)

    def limited(self, max_tokens: int, **settings: object) -> Json:
        body = {
            # Servers differ in which of each pair they heed.
            "max_tokens": max_tokens,
            "max_completion_tokens": max_tokens,
            "chat_template_kwargs": {"enable_thinking": False},
            "reasoning_effort": self.effort,
            **settings,
        }
        return {name: value for name, value in body.items() if name not in self.refused}

    def with_room(self, body: Json) -> Self | None:
        """This dialect with a higher limit on tokens. None if the limit is already the highest."""
        if "logprobs" in body:
            roomier = replace(self, scoring_tokens=_ROOM_TO_SCORE)
        else:
            roomier = replace(self, spare_tokens=_ROOM_TO_THINK)
        return None if roomier == self else roomier

    def after(self, refusal: Rejected | CutOff | NoDistribution, body: Json) -> Self | None:
        """What to try once `body` has failed. None if there is nothing left to give up."""
        if isinstance(refusal, NoDistribution):
            return None if self.scoring_temperature else replace(self, scoring_temperature=1)
        if isinstance(refusal, CutOff) or wants_room(refusal):
            return self.with_room(body)
        if "provider" in body and NO_PROVIDER.search(refusal.reason):
            return self._without([name for name in _ROUTED if name in _spare(body)])
        if refusal.status not in (400, 422):
            return None
        reason = refusal.reason.lower().replace("enable_thinking", "chat_template_kwargs")
        if "reasoning_effort" in body and "logprobs" not in reason and _ABOUT_EFFORT.search(reason):
            higher = _EFFORTS[_EFFORTS.index(self.effort) + 1 :]
            if higher and _ABOUT_VALUE.search(reason):
                return replace(self, effort=higher[0])
            return self._without(["reasoning_effort"])
        spare = _spare(body)
        named = sorted((name for name in spare if name in reason), key=reason.index)
        unnamed = [] if "logprobs" in reason else [name for name in spare if name in _OPTIONAL]
        if fewer := self._without(named or unnamed):
            return fewer
        if "logprobs" in body and (lower := [n for n in _TOP_COUNTS if n < self.top_count]):
            return replace(self, top_count=lower[0])
        return None

    def _without(self, candidates: list[str]) -> Self | None:
        return replace(self, refused=self.refused | {candidates[0]}) if candidates else None


def wants_room(error: Rejected | CutOff) -> bool:
    return isinstance(error, CutOff) or bool(_TOO_FEW_TOKENS.search(error.reason.lower()))


def _spare(body: Json) -> list[str]:
    """The parameters that the request can do without. It needs one of the two token limits."""
    spare = [name for name in (*_OPTIONAL, "max_tokens", "temperature") if name in body]
    has_both = all(name in body for name in _LIMITS)
    return [name for name in spare if has_both or name not in _LIMITS]
