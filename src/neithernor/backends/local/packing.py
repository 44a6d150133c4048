"""Several prompts about one text, packed so that T5's encoder reads the text once.

The text comes first and then every query, each ending in its own end token. Each query is
positioned just after the text, and attends to the text and to itself. The text attends to
everything. The decoder's step for a query sees only the text and that query.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

# The most tokens of queries in one pack. It bounds the attention's size. Scores depend on it.
MAX_QUERY_TOKENS = 512


@dataclass(frozen=True)
class Pack:
    """The tokens of one pass through the encoder."""

    text: tuple[int, ...]
    queries: tuple[tuple[int, ...], ...]

    @classmethod
    def of_one(cls, prompt: Sequence[int]) -> Self:
        return cls((), (tuple(prompt),))

    def __len__(self) -> int:
        return sum(self.layout)

    @property
    def ids(self) -> list[int]:
        return list(chain(self.text, *self.queries))

    @property
    def layout(self) -> tuple[int, ...]:
        """The lengths of its parts. Packs with one layout have the same positions and mask."""
        return len(self.text), *map(len, self.queries)

    def positions(self) -> NDArray[np.int64]:
        start = len(self.text)
        after_text = [np.arange(start, start + len(query)) for query in self.queries]
        return np.concatenate([np.arange(start), *after_text])

    def blocked(self) -> NDArray[np.bool_]:
        """For each pair of tokens, whether they are in different queries."""
        part = self._parts()
        in_query = part > 0
        blocked: NDArray[np.bool_] = (part[:, None] != part) & in_query[:, None] & in_query
        return blocked

    def visible_to(self, query: int) -> NDArray[np.bool_]:
        """For each token, whether it is in the text or in this query."""
        return np.isin(self._parts(), (0, query + 1))

    def _parts(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self.layout)), self.layout)


class PackedPrompt(NamedTuple):
    pack: Pack
    query: int = 0
    """Which of the pack's queries."""


def pack_prompts(context: Sequence[int], prompts: Sequence[Sequence[int]]) -> list[PackedPrompt]:
    """Packs the tokens of whole prompts that all begin with `context`, keeping their order."""
    # A token may span the end of the context, and a prompt's end token is always its own.
    shared = min(_common_length(context, prompt[:-1]) for prompt in prompts)
    text = tuple(context[:shared])
    packed = []
    for group in _groups([tuple(prompt[shared:]) for prompt in prompts]):
        pack = Pack(text, tuple(group)) if len(group) > 1 else Pack.of_one(text + group[0])
        packed += [PackedPrompt(pack, query) for query in range(len(group))]
    return packed


def places_by_pack(prompts: Sequence[PackedPrompt]) -> dict[Pack, list[int]]:
    """Each distinct pack, with the positions of its prompts."""
    places: dict[Pack, list[int]] = {}
    for index, prompt in enumerate(prompts):
        places.setdefault(prompt.pack, []).append(index)
    return places


def same_layout(packs: Iterable[Pack], token_budget: int) -> Iterator[list[Pack]]:
    """Batches that share one attention bias and need no padding, shortest first."""
    ordered = sorted(packs, key=lambda pack: (len(pack), pack.layout))
    for layout, same in groupby(ordered, lambda pack: pack.layout):
        while batch := list(islice(same, max(1, token_budget // sum(layout)))):
            yield batch


def _common_length(first: Sequence[int], second: Sequence[int]) -> int:
    shorter = min(len(first), len(second))
    return next((at for at in range(shorter) if first[at] != second[at]), shorter)


def _groups(queries: list[tuple[int, ...]]) -> Iterator[list[tuple[int, ...]]]:
    group: list[tuple[int, ...]] = []
    for query in queries:
        if group and sum(map(len, group)) + len(query) > MAX_QUERY_TOKENS:
            yield group
            group = []
        group.append(query)
    yield group
