"""A judge that reads only the sentences of a passage that bear most on the claim."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from neithernor.backends.onnx.embedder import Embedder
from neithernor.judges.base import Findings, Judge
from neithernor.judges.cache import Cache, Entry, key_of
from neithernor.records.claim import Claim
from neithernor.records.setup import Setup
from neithernor.sentences import split_sentences


@dataclass(frozen=True)
class Excerpted:
    judge: Judge
    count: int
    cache: Cache
    embed: Embedder
    dry: bool = False

    @property
    def setup(self) -> Setup:
        return self.judge.setup

    def __call__(self, claims: Sequence[Claim], *, hidden: bool = False) -> Findings:
        by_passage: dict[str, list[Claim]] = defaultdict(list)
        for claim in claims:
            by_passage[claim.passage].append(claim)
        shortened: dict[Claim, Claim] = {}
        for passage, own in by_passage.items():
            sentences = list(dict.fromkeys(split_sentences(passage)))
            if len(sentences) > self.count:
                for claim, kept in zip(own, self._nearest(sentences, own), strict=True):
                    excerpt = " ".join(sentences[n] for n in kept)
                    shortened[claim] = replace(claim, passage=excerpt, beside=())
        return self.judge([shortened.get(claim, claim) for claim in claims], hidden=hidden)

    def _nearest(self, sentences: list[str], claims: list[Claim]) -> list[list[int]]:
        """The choice is cached too, so that a fully cached run loads no model."""
        queries = [f"{claim.question} {claim.atom}".strip() for claim in claims]
        digest = key_of("excerpt", self.embed.checkpoint.revision, self.count, sentences).hex()
        keys = [key_of(digest, query) for query in queries]
        stored = [_places(self.cache.get(key), len(sentences)) for key in keys]
        if all(stored) or self.dry:  # for an estimate, any sentences will do
            return [places or list(range(self.count)) for places in stored]
        nearness = self.embed(queries) @ self.embed(sentences).T
        kept: list[list[int]] = np.sort((-nearness).argsort(stable=True)[:, : self.count]).tolist()
        for key, places in zip(keys, kept, strict=True):
            self.cache.put(key, Entry(json.dumps(places)))
        return kept


def _places(entry: Entry | None, count: int) -> list[int]:
    """Empty if the entry is missing or damaged."""
    try:
        return [range(count).index(place) for place in json.loads(entry.output)] if entry else []
    except (ValueError, TypeError):
        return []
