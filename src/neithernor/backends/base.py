"""The `Backend` protocol, with the prompts that it takes and the results that it gives."""

from __future__ import annotations

import zlib
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Protocol, TypeVar

from neithernor.errors import RowError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

T = TypeVar("T")
Precision = Literal["auto", "int8", "float32", "bfloat16"]
Outcomes = Iterator[tuple[int, T | RowError]]
"""Each request's position with its outcome, in whatever order they finish."""


@dataclass(frozen=True, slots=True)
class Prompt:
    """The model reads `context + query`; its first token should be one of `labels`."""

    context: str
    """The part that other prompts share."""
    query: str
    labels: tuple[str, ...]
    beside: tuple[str, ...] = ()
    """The queries that are read with `context` in one pass, its own included, in a fixed order.

    The score depends on them. Only a back end that `reads_together` takes notice.
    """

    def __post_init__(self) -> None:
        if self.beside and self.query not in self.beside:
            raise ValueError("a prompt's `beside` must include its own query")

    @property
    def alone(self) -> bool:
        return all(query == self.query for query in self.beside)

    @property
    def text(self) -> str:
        return self.context + self.query


@dataclass(frozen=True, slots=True)
class Judgement:
    probabilities: tuple[float, ...]
    """One per label, finite and summing to 1."""
    hidden: NDArray[np.float32] | None = None


@dataclass(frozen=True, slots=True)
class Request:
    """Text for the model to reply to."""

    text: str
    max_tokens: int
    temperature: float = 0.0
    seed: int = 0
    is_answered: Callable[[str], bool] | None = field(default=None, compare=False)
    """Whether a reply that was cut off already holds its answer. If not, a server writes more."""
    schema: str | None = None
    """A JSON schema for the reply, as JSON text. A back end that cannot enforce it ignores it."""

    @property
    def own_seed(self) -> int:
        """A seed derived from the text, so that a local model's samples are independent."""
        return zlib.crc32(ascii((self.seed, self.text)).encode())


@dataclass(frozen=True)
class MemorySpec:
    """A transformers model and tokenizer that the caller holds."""

    model: object
    tokenizer: object


@dataclass
class Usage:
    calls: int = 0
    tokens: int = 0
    cache_hits: int = 0
    escalated: int = 0
    """The claims that went to a stronger judge, of the `escalatable` ones."""
    escalatable: int = 0


class Backend(Protocol):
    """Scores prompts and writes replies. It loads and sends nothing until it is first used.

    A fault of one prompt comes back as its outcome. A fault of all of them raises `RunError`.
    """

    usage: Usage
    is_entailment: bool = False
    """Whether it reads a prompt's context as a premise, and its query as a hypothesis."""

    @property
    def identity(self) -> tuple[str, ...]:
        """Everything but the prompt that a score depends on. Goes into cache keys."""

    @property
    def chats(self) -> bool:
        """Whether this is a chat model, which must be told the form of its reply."""

    @property
    def reads_together(self) -> bool:
        """Whether it reads a context once for all the queries that are `beside` each other."""

    @abstractmethod
    def score(self, prompts: Sequence[Prompt], *, hidden: bool = False) -> Outcomes[Judgement]: ...

    @abstractmethod
    def generate(self, requests: Sequence[Request]) -> Outcomes[str]: ...

    @abstractmethod
    def estimate(self, prompts: Sequence[Prompt]) -> Usage:
        """What scoring would cost, without doing it."""
