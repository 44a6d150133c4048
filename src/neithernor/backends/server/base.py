"""The base of the server back ends: finding the model, a trial request, counting tokens."""

import math
import re
import secrets
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property, partial
from typing import ClassVar

from neithernor.backends.base import Backend, Judgement, Outcomes, Prompt, T, Usage
from neithernor.backends.server.dispatch import Job, dispatch
from neithernor.backends.server.endpoint import (
    AccessDenied,
    Endpoint,
    Json,
    Rejected,
    RequestError,
    Unreachable,
)
from neithernor.backends.server.retries import CircuitBreaker, Throttle, with_retries
from neithernor.errors import RowError, RunError, TooLongError, warn

MAX_CONCURRENCY = 1_024
TRIAL = Prompt("", "Which is a colour?\nA. red\nB. seven\nReply with A or B only.", ("A", "B"))

# A prompt is checked for truncation if the server counts fewer tokens than this rate gives.
# English has 4 to 5 bytes to a token. No model's window is too small for a shorter prompt.
_SUSPECT_BYTES_PER_TOKEN = 5.5
_SHORTEST_SUSPECT = 1_500

_TOO_LONG = re.compile(r"(?i)context.(?:length|size|window)|too long|too many tokens")


class Server(Backend, ABC):
    reads_together = False
    api: ClassVar[str]
    route: ClassVar[str]
    """The path below the base URL to which prompts are posted."""
    path_ending = ""
    """Added to a base URL that does not end in it."""

    def __init__(
        self,
        base_url: str,
        model: str | None,
        concurrency: int = 8,
        timeout: float = 300,
        key_variable: str | None = None,
    ) -> None:
        if not 1 <= concurrency <= MAX_CONCURRENCY:
            raise RunError(f"--concurrency must be from 1 to {MAX_CONCURRENCY}, not {concurrency}")
        if not 0 < timeout <= threading.TIMEOUT_MAX:
            raise RunError(f"--timeout must be a positive number of seconds, not {timeout}")
        self.usage = Usage()
        self._endpoint = Endpoint(base_url, key_variable, timeout, concurrency, self.path_ending)
        self._post = partial(self._endpoint.exchange, self.route)
        self._named_model = model
        self._concurrency = concurrency
        self._breaker = CircuitBreaker(lambda: self._post(self._smallest_body(TRIAL.text)))
        self._throttle = Throttle(concurrency)
        self._uncounted_tokens: deque[int] = deque()
        self._longest_read_whole = _SHORTEST_SUSPECT
        self._can_score = False

    @property
    def identity(self) -> tuple[str, ...]:
        return self.api, self._endpoint.identity, self.model

    @cached_property
    def model(self) -> str:
        """The named model. Without a name, the server is asked which one it has."""
        if self._named_model:
            return self._named_model
        try:
            names = _model_names(self._first_exchange("/models"))
        except RequestError as fault:
            remedy = self._url_remedy() + ", or name the model with --model"
            raise RunError(f"{fault}. {remedy}" if _wrong_route(fault) else str(fault)) from None
        if len(names) != 1:
            raise RunError(f"name a model with --model. {self._offer(names)}")
        return names[0]

    def score(self, prompts: Sequence[Prompt], *, hidden: bool = False) -> Outcomes[Judgement]:
        if hidden:
            raise RunError(
                "a server gives no hidden states, which the probe needs. "
                "Use a local model, or --calibrator relative"
            )
        if prompts and not self._can_score:
            try:
                self._try_scoring()
            except RowError as error:
                raise self._unusable(error) from None
            self._can_score = True
        return self._score(prompts)

    @abstractmethod
    def _try_scoring(self) -> None:
        """Sends `TRIAL`. Raises `RowError` if the server cannot score it."""

    @abstractmethod
    def _score(self, prompts: Sequence[Prompt]) -> Outcomes[Judgement]: ...

    @abstractmethod
    def _smallest_body(self, text: str) -> Json:
        """The cheapest request that makes the model read `text`."""

    def _first_exchange(self, route: str, body: Json | None = None) -> Json:
        """Sends a request with retries, unless no model server is at the address."""
        send = partial(self._endpoint.exchange, route, body)
        return with_retries(send, threading.Event(), final=(Rejected, AccessDenied, Unreachable))

    def _trial(self, body: Json) -> Json:
        """Sends the trial request, and warns if the server answers with another model."""
        reply = self._first_exchange(self.route, body)
        served = reply.get("model")
        if served and served != self.model and self._listed() == [served]:
            warn(
                f"{self._endpoint.url} answers with its only model, "
                f"{self._endpoint.quote(served)}. Its scores are cached under the name {self.model}"
            )
        return reply

    def _unusable(self, error: RowError) -> RunError:
        """The error for a failed trial, with the remedy for its likeliest cause."""
        message = f"the trial prompt failed: {error}"
        if isinstance(error, Rejected) or _wrong_route(error):
            names = self._listed()
            if names and self.model not in names:
                message += f". Check --model. {self._offer(names)}"
            elif _wrong_route(error):
                message += f". {self._url_remedy()}, --api and --model"
        return RunError(message)

    def _run(
        self, groups: Iterable[Iterable[Job]], work: Callable[[Job, threading.Event], T]
    ) -> Iterator[tuple[Job, T | RowError]]:
        """Runs the jobs on threads, yields each with its outcome, and counts their usage."""
        with closing(dispatch(groups, work, self._concurrency)) as outcomes:
            for job, outcome in outcomes:
                # Only the caller's thread touches `usage`, so the caller needs no lock.
                while self._uncounted_tokens:
                    self.usage.calls += 1
                    self.usage.tokens += self._uncounted_tokens.popleft()
                if isinstance(outcome, Rejected) and _TOO_LONG.search(outcome.reason):
                    outcome = TooLongError(str(outcome))
                yield job, outcome

    def _ask(self, body: Json, text: str, stop: threading.Event, *, retry: bool = True) -> Json:
        """Sends a request that holds `text`. Fails if the server truncated that text."""
        reply, read = self._send(body, stop, retry)
        size = len(text.encode(errors="replace"))
        if size > self._longest_read_whole and 0 < read < size / _SUSPECT_BYTES_PER_TOKEN:
            # The text may be cheap in tokens, or the count may leave out what was cached. In both
            # cases a new first word changes the count. If the prompt is cut, the count stays.
            _, again = self._send(self._smallest_body(f"{secrets.token_hex(4)} {text}"), stop)
            fewest = len(text.split()) * 3 // 4  # tokens seldom span words
            if again == read or 0 < again < fewest:
                raise TooLongError(
                    f"the server truncated the prompt: it read {again:,} tokens of about "
                    f"{likely_tokens(text):,}. Give it a larger context window (for Ollama, "
                    "OLLAMA_CONTEXT_LENGTH) or shorten the text"
                )
            self._longest_read_whole = max(self._longest_read_whole, size)
        return reply

    def _send(self, body: Json, stop: threading.Event, retry: bool = True) -> tuple[Json, int]:
        """Returns the reply, and how many tokens the server says that it read."""
        send = self._throttle.paced(partial(self._post, body), stop)
        reply = self._breaker.call(partial(with_retries, send, stop) if retry else send, stop)
        read = _tokens(reply, "prompt_tokens", "input_tokens")
        self._uncounted_tokens.append(read + _tokens(reply, "completion_tokens", "output_tokens"))
        return reply, read

    def _listed(self) -> list[str]:
        try:
            return _model_names(self._endpoint.exchange("/models"))
        except RequestError:
            return []

    def _offer(self, names: Sequence[str]) -> str:
        return f"{self._endpoint.url} lists {self._endpoint.quote(', '.join(names)) or 'none'}"

    def _url_remedy(self) -> str:
        if self._endpoint.path.endswith("/v1"):
            return "Check --base-url"
        return f"Check --base-url (most servers need /v1, as in {self._endpoint.url}/v1)"


def by_context(prompts: Sequence[Prompt]) -> dict[str, list[int]]:
    """The positions of the prompts that share each context, with similar texts side by side."""
    groups: dict[str, list[int]] = {}
    for index in sorted(range(len(prompts)), key=lambda i: (prompts[i].context, prompts[i].query)):
        groups.setdefault(prompts[index].context, []).append(index)
    return groups


def likely_tokens(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / 4)


def _tokens(reply: Json, *names: str) -> int:
    usage = reply.get("usage")
    counts = map(usage.get, names) if isinstance(usage, dict) else ()
    return next((count for count in counts if isinstance(count, int)), 0)


def _model_names(reply: Json) -> list[str]:
    entries = reply.get("data") or reply.get("models")
    if not isinstance(entries, list):
        return []
    return [str(e.get("id") or e.get("name")) for e in entries if isinstance(e, dict)]


def _wrong_route(error: RowError) -> bool:
    return isinstance(error, RequestError) and error.status in (200, 404, 405)
