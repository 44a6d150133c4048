"""Prompts through a language model on this machine, wherever its weights came from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Protocol

from neithernor.backends.base import Judgement, Outcomes, Prompt, Request, Usage
from neithernor.backends.local.first_token import FirstToken
from neithernor.backends.local.packing import Pack, PackedPrompt, pack_prompts
from neithernor.backends.local.speller import OTHER_LETTER
from neithernor.backends.local.tokens import Tokens
from neithernor.errors import RowError


class Runner(Protocol):
    """A model's weights, loaded in some runtime. Results come with their positions, unordered."""

    def first_tokens(self, prompts: Sequence[PackedPrompt]) -> Iterator[tuple[int, FirstToken]]: ...

    def replies(
        self, requests: Sequence[tuple[list[int], Request]]
    ) -> Iterator[tuple[int, list[int]]]: ...


class LanguageModel(ABC):
    usage: Usage
    is_entailment = False

    @property
    @abstractmethod
    def chats(self) -> bool: ...

    @property
    @abstractmethod
    def reads_together(self) -> bool: ...

    @property
    @abstractmethod
    def _tokens(self) -> Tokens: ...

    @property
    @abstractmethod
    def _loaded(self) -> Runner: ...

    def score(self, prompts: Sequence[Prompt], *, hidden: bool = False) -> Outcomes[Judgement]:
        encoded = {}
        for index, packed in enumerate(self._packed(prompts)):
            if isinstance(packed, RowError):
                yield index, packed
                continue
            try:
                encoded[index] = packed, self._tokens.label_ids(prompts[index].labels)
            except RowError as error:
                yield index, error
        if not encoded:
            return
        indices = list(encoded)
        read: set[Pack] = set()
        for at, reply in self._loaded.first_tokens([packed for packed, _ in encoded.values()]):
            index = indices[at]
            (pack, _), label_ids = encoded[index]
            self._count(0 if pack in read else len(pack))
            read.add(pack)
            try:
                yield index, reply.judge(prompts[index].labels, label_ids, hidden=hidden)
            except RowError as error:
                yield index, error

    def generate(self, requests: Sequence[Request]) -> Outcomes[str]:
        encoded = {}
        for index, request in enumerate(requests):
            try:
                room = request.max_tokens if self.chats else 0
                encoded[index] = self._tokens.encode(request.text, reply=room)
            except RowError as error:
                yield index, error
        if not encoded:
            return
        indices = list(encoded)
        for at, reply in self._loaded.replies([(encoded[i], requests[i]) for i in indices]):
            self._count(len(encoded[indices[at]]) + len(reply))
            yield indices[at], self._tokens.tokenizer.decode(reply, skip_special_tokens=True)

    def lost_in(self, text: str) -> str:
        """The characters of the words that it has no tokens for."""
        return self._tokens.lost_in(text) if not self.chats and OTHER_LETTER.search(text) else ""

    def estimate(self, prompts: Sequence[Prompt]) -> Usage:
        # A prompt that is refused before the model costs nothing.
        packs = [one.pack for one in self._packed(prompts) if not isinstance(one, RowError)]
        return Usage(calls=len(packs), tokens=sum(map(len, set(packs))))

    def _packed(self, prompts: Sequence[Prompt]) -> Iterator[PackedPrompt | RowError]:
        pack = cache(self._pack)
        for prompt in prompts:
            queries = prompt.beside if prompt.beside and self.reads_together else (prompt.query,)
            yield pack(prompt.context, queries)[prompt.query]

    def _pack(self, context: str, queries: tuple[str, ...]) -> dict[str, PackedPrompt | RowError]:
        """Each query's place in a pack. One that cannot be read is left out, with its error."""
        encoded = {}
        places: dict[str, PackedPrompt | RowError] = {}
        for query in queries:
            try:
                encoded[query] = self._tokens.encode(context + query)
            except RowError as error:
                places[query] = error
        if encoded:
            shared = self._tokens.of_text(context) if len(encoded) > 1 else []
            places.update(zip(encoded, pack_prompts(shared, list(encoded.values())), strict=True))
        return places

    def _count(self, tokens: int) -> None:
        self.usage.calls += 1
        self.usage.tokens += tokens
