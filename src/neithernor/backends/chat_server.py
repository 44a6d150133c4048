"""A model behind the OpenAI chat API: OpenAI itself, vLLM, llama-server, Ollama, SGLang."""

import logging
import math
import re
from collections.abc import Callable, Sequence
from threading import Event

from neithernor.backends.base import Judgement, Outcomes, Prompt, Request, Usage
from neithernor.backends.endpoint import Json, Refusal
from neithernor.backends.labels import label_of, normalise
from neithernor.backends.server import TRIAL, Server, by_context, likely_tokens, refuse_hidden
from neithernor.errors import RowError

_WITHOUT_LOGPROBS = "Use --elicit sampled or --elicit verbalized, or --api systemone if it has that"
_TEMPLATE_TOKENS = 20
# Servers write a probability of zero as -9999, or as the lowest float.
_SENTINEL = -9_000.0
_LEAST_MASS = 1e-9

_LIMITS = ("max_completion_tokens", "max_tokens")
# In the order in which they are given up when a server refuses a request without saying why.
_OPTIONAL = ("chat_template_kwargs", "reasoning_effort", "max_completion_tokens", "seed")
_TOP_COUNTS = (20, 10, 5, 2)

_CONTROL_TOKEN = re.compile(
    r"""<(?= [^\s<>]{0,40} [|｜] [^\s<>]{0,40} > | /?\w{0,40} [_:] \w{0,40} >)
      | <(?= /?(?:s|[bes]o[sp]|pad|unk|think) > | </?SYS>>)
      | \[(?= /?(?:INST|THINK|IMG|[gs]?MASK|[A-Z]{1,20}_[A-Z_]{1,20}) \])""",
    re.VERBOSE,
)
_THINKING = re.compile(r"\s*<think>.*?(</think>\s*|$)", re.DOTALL)


class ChatServer(Server):
    api = "openai"
    route = "/chat/completions"
    key_variable = "OPENAI_API_KEY"
    chats = True

    _refused: frozenset[str] = frozenset()
    _top_count = _TOP_COUNTS[0]
    _scores = False
    _generates = False

    def score(self, prompts: Sequence[Prompt], *, hidden: bool = False) -> Outcomes[Judgement]:
        refuse_hidden(hidden)
        if prompts and not self._scores:
            self._try(lambda: self._scoring_body(TRIAL.text), _check_scoring)
            self._scores = True

        def judge(index: int, stop: Event) -> Judgement:
            text = prompts[index].text
            reply = self._ask(self._scoring_body(text), text, stop)
            return Judgement(_shares(_first_tokens(reply), prompts[index].labels))

        groups = by_context(prompts)
        unshared = [[index] for index in groups.pop("", [])]
        return self._run([*groups.values(), *unshared], judge)

    def generate(self, requests: Sequence[Request]) -> Outcomes[str]:
        if requests and not self._generates:
            trial = Request(TRIAL.text, requests[0].max_tokens, requests[0].temperature)
            self._try(lambda: self._generating_body(trial), _text)
            self._generates = True

        def write(index: int, stop: Event) -> str:
            request = requests[index]
            return _text(self._ask(self._generating_body(request), request.text, stop))

        order = sorted(range(len(requests)), key=lambda index: requests[index].text)
        return self._run(([index] for index in order), write)

    def estimate(self, prompts: Sequence[Prompt]) -> Usage:
        tokens = sum(likely_tokens(prompt.text) + _TEMPLATE_TOKENS for prompt in prompts)
        return Usage(calls=len(prompts), tokens=tokens)

    def _body(self, text: str, max_tokens: int, **settings: object) -> Json:
        body = {
            "model": self.model,
            "messages": [{"role": "user", "content": as_plain_text(text)}],
            # Servers differ in which of each pair they heed.
            "max_tokens": max_tokens,
            "max_completion_tokens": max_tokens,
            "chat_template_kwargs": {"enable_thinking": False},
            "reasoning_effort": "none",
            **settings,
        }
        return {name: value for name, value in body.items() if name not in self._refused}

    def _scoring_body(self, text: str) -> Json:
        # Some servers apply the temperature to log-probabilities unless it is 0.
        return self._body(text, 1, temperature=0, logprobs=True, top_logprobs=self._top_count)

    def _generating_body(self, request: Request) -> Json:
        return self._body(
            request.text, request.max_tokens, temperature=request.temperature, seed=request.seed
        )

    def _smallest_body(self, text: str) -> Json:
        # Reasoning models refuse a limit that is too low to think in.
        return self._body(text, 1 if self._scores else 16)

    def _try(self, make_body: Callable[[], Json], check: Callable[[Json], object]) -> None:
        """Send the trial prompt, giving up whatever the server refuses and we can do without."""
        before = self._refused, self._top_count
        while True:
            body = make_body()
            try:
                check(self._trial(body))
                break
            except RowError as error:
                if isinstance(error, Refusal) and self._concede(error, body):
                    continue
                self._refused, self._top_count = before
                if isinstance(error, Refusal) and "logprobs" in error.reason:
                    error = RowError(f"{error}. It gives no log-probabilities. {_WITHOUT_LOGPROBS}")
                raise self._unusable(error) from None
        if "logprobs" not in body:
            for name in {"temperature", "seed"} & self._refused:
                logging.getLogger(__name__).warning("%s takes no %s", self.model, name)

    def _concede(self, refusal: Refusal, body: Json) -> bool:
        if refusal.status not in (400, 422):
            return False
        spare = [name for name in (*_OPTIONAL, "max_tokens", "temperature") if name in body]
        if not all(name in body for name in _LIMITS):
            spare = [name for name in spare if name not in _LIMITS]
        reason = refusal.reason.replace("enable_thinking", "chat_template_kwargs")
        named = sorted((name for name in spare if name in reason), key=reason.index)
        unnamed = [] if "logprobs" in reason else [name for name in spare if name in _OPTIONAL]
        if candidates := named or unnamed:
            self._refused |= {candidates[0]}
            return True
        if "logprobs" in body and self._top_count > _TOP_COUNTS[-1]:
            self._top_count = next(count for count in _TOP_COUNTS if count < self._top_count)
            return True
        return False


def as_plain_text(text: str) -> str:
    """Put a space into whatever looks like a control token, which a server would obey."""
    return _CONTROL_TOKEN.sub(r"\g<0> ", text)


def _first_tokens(reply: Json) -> list[tuple[str, float]]:
    """The likeliest first tokens, with their probabilities. Two may have the same text."""
    try:
        entries = reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
        # JSON has no NaN, so servers write null for it.
        logprobs = [
            (str(entry["token"]), math.nan if entry["logprob"] is None else entry["logprob"])
            for entry in entries
        ]
        tokens = [(token, math.exp(value)) for token, value in logprobs if not value < _SENTINEL]
    except (LookupError, TypeError, OverflowError):
        tokens = []
    if not tokens:
        raise RowError(f"the server's reply has no log-probabilities. {_WITHOUT_LOGPROBS}")
    return tokens


def _shares(tokens: Sequence[tuple[str, float]], labels: Sequence[str]) -> tuple[float, ...]:
    said: dict[str, float] = {}
    for token, mass in tokens:
        word = label_of(token)
        said[word] = said.get(word, 0.0) + mass
    listed = sum(said.values())
    favourite = max(tokens, key=lambda entry: entry[1])[0]
    masses = [said.get(label_of(label), 0.0) for label in labels]
    # The guard judges what the server said, before anything is filled in.
    normalise(masses if math.isfinite(listed) else [listed], labels, favourite)
    # An unlisted label has no more than the last listed token, nor more than the list leaves over.
    unlisted = min(min(mass for _, mass in tokens), 1 - listed)
    return normalise([mass or max(unlisted, _LEAST_MASS) for mass in masses], labels, favourite)


def _check_scoring(reply: Json) -> None:
    tokens = _first_tokens(reply)
    favourite, mass = max(tokens, key=lambda entry: entry[1])
    # A wordy reply to one prompt proves little, but a think tag or markup will open every reply.
    if not label_of(favourite).isalnum() or math.isnan(mass):
        _shares(tokens, TRIAL.labels)


def _text(reply: Json) -> str:
    try:
        text = reply["choices"][0]["message"]["content"]
    except (LookupError, TypeError):
        text = None
    if isinstance(text, str) and (thinking := _THINKING.match(text)):
        text = text[thinking.end() :]
    if not isinstance(text, str) or not text.strip():
        raise RowError(
            "the server's reply is empty. A reasoning model can spend all its tokens on "
            "thinking: turn that off on the server, or use another --model"
        )
    return text
