"""Groups prompts into batches, and into packs that share one reading of a text."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import chain, groupby, islice
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Row = TypeVar("Row", bound=Sized)

# The most tokens of queries in one pack. It bounds the attention's size. Scores depend on it.
MAX_QUERY_TOKENS = 512


@dataclass(frozen=True)
class Pack:
    """Several prompts about one text, laid out so that T5's encoder reads the text once.

    The text comes first and then every query, each ending in its own end token. Each query is
    positioned just after the text, and attends to the text and to itself. The text attends to
    everything. The decoder's step for a query sees only the text and that query.
    """

    text: tuple[int, ...]
    queries: tuple[tuple[int, ...], ...]

    @classmethod
    def of_one(cls, prompt: Sequence[int]) -> Self:
        return cls((), (tuple(prompt),))

    def __len__(self) -> int:
        return sum(self.layout())

    @property
    def ids(self) -> list[int]:
        return list(chain(self.text, *self.queries))

    def layout(self) -> tuple[int, ...]:
        """The lengths of its parts. Packs with the same layout share positions and a mask."""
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
        return np.repeat(np.arange(len(self.queries) + 1), self.layout())


class PackedPrompt(NamedTuple):
    pack: Pack
    query: int = 0
    """Which of the pack's queries."""


def pack_prompts(context: Sequence[int], prompts: Sequence[Sequence[int]]) -> list[PackedPrompt]:
    """Packs the tokens of whole prompts that all begin with `context`, keeping their order."""
    # A token may span the end of the context, and a prompt's end token is always its own.
    shared = min(common_length(context, prompt[:-1]) for prompt in prompts)
    text = tuple(context[:shared])
    groups: list[list[tuple[int, ...]]] = [[]]
    for prompt in prompts:
        query = tuple(prompt[shared:])
        if groups[-1] and sum(map(len, groups[-1])) + len(query) > MAX_QUERY_TOKENS:
            groups.append([])
        groups[-1].append(query)
    packed = []
    for group in groups:
        pack = Pack(text, tuple(group)) if len(group) > 1 else Pack.of_one(text + group[0])
        packed += [PackedPrompt(pack, number) for number in range(len(group))]
    return packed


def encode_packs(
    prompts: Mapping[int, PackedPrompt],
    encode: Callable[[list[Pack]], Iterable[Row]],
    token_budget: int,
    map_batches: Callable[..., Iterable[Iterable[Row]]] = map,
) -> Iterator[tuple[Pack, Row, dict[int, NDArray[np.bool_]]]]:
    """Encodes each distinct pack once. Yields it, its states, and each of its prompts' masks."""
    places: dict[Pack, list[int]] = {}
    for index, prompt in prompts.items():
        places.setdefault(prompt.pack, []).append(index)
    batches = list(unpadded_batches(places, Pack.layout, token_budget))
    for batch, encoded in zip(batches, map_batches(encode, batches), strict=True):
        for pack, states in zip(batch, encoded, strict=True):
            yield pack, states, {at: pack.visible_to(prompts[at].query) for at in places[pack]}


def common_length(first: Sequence[int], second: Sequence[int]) -> int:
    """How many tokens the two begin with in common."""
    differences = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def unpadded_batches(
    rows: Iterable[Row], layout: Callable[[Row], tuple[int, ...]], token_budget: int
) -> Iterator[list[Row]]:
    """Batches of rows whose parts, which `layout` measures, are equally long. Shortest first."""
    ordered = sorted(rows, key=lambda row: (len(row), layout(row)))
    for lengths, same in groupby(ordered, layout):
        while batch := list(islice(same, max(1, token_budget // sum(lengths)))):
            yield batch


def padded_batches(rows: Iterable[tuple[int, Row]], token_budget: int) -> Iterator[dict[int, Row]]:
    """Cuts numbered rows, which come shortest first, into batches that fit the budget if padded."""
    batch: dict[int, Row] = {}
    for index, row in rows:
        if batch and (len(batch) + 1) * len(row) > token_budget:
            yield batch
            batch = {}
        batch[index] = row
    if batch:
        yield batch


def by_length(rows: Mapping[int, Row], token_budget: int) -> Iterator[dict[int, Row]]:
    return padded_batches(sorted(rows.items(), key=lambda item: len(item[1])), token_budget)
