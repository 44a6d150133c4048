"""A model behind the OpenAI chat API: OpenAI itself, vLLM, llama-server, Ollama, SGLang."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from threading import Event

from neithernor.backends.base import Judgement, Outcomes, Prompt, Request, T, Usage
from neithernor.backends.server.base import TRIAL, Server, by_context, likely_tokens
from neithernor.backends.server.chat_replies import (
    WITHOUT_LOGPROBS,
    CutOff,
    NoDistribution,
    NoLogprobs,
    check_scoring,
    label_shares,
    written_text,
)
from neithernor.backends.server.dialect import NO_PROVIDER, Dialect, wants_room
from neithernor.backends.server.endpoint import Json, Rejected
from neithernor.errors import RowError, warn

_TEMPLATE_TOKENS = 20
_TRIAL_SCHEMA = json.dumps(
    {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
)

_CONTROL_TOKEN = re.compile(
    r"""<(?= [^\s<>]{0,40} [|｜] [^\s<>]{0,40} > | /?\w{0,40} [_:] \w{0,40} >)
      | <(?= /?(?:s|[bes]o[sp]|pad|unk|think) > | </?SYS>>)
      | \[(?= /?(?:INST|THINK|IMG|[gs]?MASK|[A-Z]{1,20}_[A-Z_]{1,20}) \])""",
    re.VERBOSE,
)


class ChatServer(Server):
    api = "openai"
    route = "/chat/completions"
    chats = True

    _dialect = Dialect()
    _can_write = False

    def generate(self, requests: Sequence[Request]) -> Outcomes[str]:
        if requests and not self._can_write:
            trial = Request(TRIAL.text, requests[0].max_tokens, requests[0].temperature)
            if requests[0].schema:
                trial = replace(trial, schema=_TRIAL_SCHEMA)
            try:
                self._try(self._dialect, trial, written_text)
            except RowError as error:
                raise self._unusable(error) from None
            for name in {"temperature", "seed"} & self._dialect.refused:
                warn(f"{self.model} takes no {name}")
            self._can_write = True

        def write(index: int, stop: Event) -> str:
            read = partial(written_text, is_answered=requests[index].is_answered)
            return self._read(requests[index], read, stop)

        order = sorted(range(len(requests)), key=lambda index: requests[index].text)
        return self._run(([index] for index in order), write)

    def estimate(self, prompts: Sequence[Prompt]) -> Usage:
        tokens = sum(likely_tokens(prompt.text) + _TEMPLATE_TOKENS for prompt in prompts)
        return Usage(calls=len(prompts), tokens=tokens)

    def _score(self, prompts: Sequence[Prompt]) -> Outcomes[Judgement]:
        def judge(index: int, stop: Event) -> Judgement:
            read = partial(label_shares, labels=prompts[index].labels)
            return Judgement(self._read(prompts[index], read, stop))

        groups = by_context(prompts)
        unshared = [[index] for index in groups.pop("", [])]
        return self._run([*groups.values(), *unshared], judge)

    def _body(self, text: str, settings: Json) -> Json:
        messages = [{"role": "user", "content": as_plain_text(text)}]
        return {"model": self.model, "messages": messages, **settings}

    def _smallest_body(self, text: str) -> Json:
        # Reasoning models refuse a limit that is too low to think in.
        dialect = self._dialect
        limit = dialect.scoring_tokens if self._can_score else 16 + dialect.spare_tokens
        return self._body(text, dialect.limited(limit))

    def _read(self, ask: Prompt | Request, read: Callable[[Json], T], stop: Event) -> T:
        """Sends a prompt and reads the reply. If that is cut off, it raises the limit for good."""
        dialect = self._dialect
        body = self._body(ask.text, dialect.settings(ask))
        try:
            return read(self._ask(body, ask.text, stop))
        except (CutOff, Rejected) as error:
            roomier = dialect.with_room(body) if wants_room(error) else None
            if not roomier:
                raise
        outcome = read(self._ask(self._body(ask.text, roomier.settings(ask)), ask.text, stop))
        self._dialect = roomier
        return outcome

    def _try_scoring(self) -> None:
        try:
            self._learn_routing()
        except Rejected as error:
            if "logprobs" in error.reason.lower() or NO_PROVIDER.search(error.reason):
                message = f"{error}. It gives no log-probabilities. {WITHOUT_LOGPROBS}"
                raise RowError(message) from None
            raise

    def _learn_routing(self) -> None:
        def trial(*, routed: bool) -> Json:
            check = partial(check_scoring, labels=TRIAL.labels)
            return self._try(replace(self._dialect, routed=routed), TRIAL, check)

        if self._endpoint.host == "openrouter.ai":
            trial(routed=True)
            return
        # Behind a gateway, OpenRouter shows by naming a provider, or by picking a useless one.
        try:
            reply = trial(routed=False)
        except NoLogprobs:
            with suppress(RowError):
                trial(routed=True)
                return
            raise
        if "provider" in reply:
            with suppress(RowError):
                trial(routed=True)

    def _try(
        self, dialect: Dialect, ask: Prompt | Request, check: Callable[[Json], object]
    ) -> Json:
        """Sends the trial prompt, dropping each optional parameter that the server refuses."""
        while True:
            body = self._body(ask.text, dialect.settings(ask))
            try:
                reply = self._trial(body)
                check(reply)
            except (CutOff, NoDistribution, Rejected) as error:
                other = dialect.after(error, body)
                if not other:
                    raise
                dialect = other
            else:
                self._dialect = dialect
                return reply


def as_plain_text(text: str) -> str:
    """Puts a space into whatever looks like a control token, which a server would obey."""
    return _CONTROL_TOKEN.sub(r"\g<0> ", text)
