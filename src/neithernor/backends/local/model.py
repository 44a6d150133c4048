"""Scores prompts and writes replies with a model on this machine, wherever it came from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from neithernor.backends.base import Backend, Judgement, Outcomes, Prompt, Request, T, Usage
from neithernor.backends.labels import normalise
from neithernor.backends.local.packing import Pack, PackedPrompt, pack_prompts
from neithernor.backends.local.speller import OTHER_LETTER
from neithernor.backends.local.tokens import BaseTokens, Tokens
from neithernor.errors import RowError

Key = TypeVar("Key")


class Prediction(NamedTuple):
    prompt: int
    """The prompt's position."""
    probabilities: NDArray[np.floating]
    """Of each of a classifier's labels, or of each token as the first of a reply."""
    hidden: NDArray[np.float32]
    """The last layer's state, and after it the mean of an encoder's final states."""


class Runner(Protocol):
    """A language model, loaded in some runtime. Takes prompts by position; answers in any order."""

    def first_tokens(self, prompts: Mapping[int, PackedPrompt]) -> Iterator[Prediction]: ...

    def replies(
        self, prompts: Mapping[int, list[int]], requests: Sequence[Request]
    ) -> Iterator[tuple[int, list[int]]]: ...


def try_each(
    keys: Iterable[Key], make: Callable[[Key], T]
) -> tuple[dict[Key, T], dict[Key, RowError]]:
    """Calls `make` on each key. Returns the results and the errors."""
    results, errors = {}, {}
    for key in keys:
        try:
            results[key] = make(key)
        except RowError as error:
            errors[key] = error
    return results, errors


class LocalModel(Backend, ABC):
    """The base of language and entailment models, whether from files or in memory.

    A subclass gives `_config`, and loads `_tokens` and `_runner` on first use.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.usage = Usage()

    @property
    @abstractmethod
    def _config(self) -> dict[str, Any]: ...

    @property
    @abstractmethod
    def _tokens(self) -> BaseTokens: ...

    def lost_in(self, text: str) -> str:
        """The characters of the words in `text` that the model has no tokens for."""
        if self.chats or not OTHER_LETTER.search(text):
            return ""
        return self._tokens.speller.lost_in(text)

    def _count(self, tokens: int) -> None:
        self.usage.calls += 1
        self.usage.tokens += tokens


class LanguageModel(LocalModel):
    @property
    @abstractmethod
    def _tokens(self) -> Tokens: ...

    @property
    @abstractmethod
    def _runner(self) -> Runner: ...

    @cached_property
    def chats(self) -> bool:
        return not self._config.get("is_encoder_decoder")

    @cached_property
    def reads_together(self) -> bool:
        return self._config.get("model_type") == "t5"

    def score(self, prompts: Sequence[Prompt], *, hidden: bool = False) -> Outcomes[Judgement]:
        packed, errors = self._packed(prompts)
        yield from errors.items()
        label_ids, errors = try_each(packed, lambda at: self._tokens.label_ids(prompts[at].labels))
        yield from errors.items()
        if not label_ids:
            return
        counted: set[Pack] = set()
        usable = {index: packed[index] for index in label_ids}
        for index, probabilities, state in self._runner.first_tokens(usable):
            pack = packed[index].pack
            self._count(0 if pack in counted else len(pack))
            counted.add(pack)
            masses = [float(probabilities[ids].sum(dtype=float)) for ids in label_ids[index]]
            # The likeliest token of the whole vocabulary shows whether the labels matter at all.
            favourite = self._tokens.tokenizer.decode([int(probabilities.argmax())])
            its_mass = float(probabilities.max())
            try:
                shares = normalise(masses, prompts[index].labels, favourite, its_mass)
            except RowError as error:
                yield index, error
            else:
                yield index, Judgement(shares, state.copy() if hidden else None)

    def generate(self, requests: Sequence[Request]) -> Outcomes[str]:
        def encode(index: int) -> list[int]:
            room = requests[index].max_tokens if self.chats else 0
            return self._tokens.encode(requests[index].text, reply=room)

        prompts, errors = try_each(range(len(requests)), encode)
        yield from errors.items()
        if not prompts:
            return
        for index, reply in self._runner.replies(prompts, requests):
            self._count(len(prompts[index]) + len(reply))
            yield index, self._tokens.tokenizer.decode(reply, skip_special_tokens=True)

    def estimate(self, prompts: Sequence[Prompt]) -> Usage:
        packed, _ = self._packed(prompts)  # a prompt that is refused costs nothing
        packs = {prompt.pack for prompt in packed.values()}
        return Usage(calls=len(packed), tokens=sum(map(len, packs)))

    def _packed(
        self, prompts: Sequence[Prompt]
    ) -> tuple[dict[int, PackedPrompt], dict[int, RowError]]:
        """Each prompt's place in a pack with the queries beside it, or why it cannot be read."""

        @cache
        def pack(context: str, queries: tuple[str, ...]) -> dict[str, PackedPrompt | RowError]:
            encoded, errors = try_each(queries, lambda query: self._tokens.encode(context + query))
            shared = self._tokens.of_text(context) if len(encoded) > 1 else []
            places = pack_prompts(shared, list(encoded.values())) if encoded else []
            return {**errors, **dict(zip(encoded, places, strict=True))}

        def place(index: int) -> PackedPrompt:
            prompt = prompts[index]
            queries = prompt.beside if prompt.beside and self.reads_together else (prompt.query,)
            found = pack(prompt.context, queries)[prompt.query]
            if isinstance(found, RowError):
                raise found
            return found

        return try_each(range(len(prompts)), place)
