"""The sentences of a passage that bear most on a claim, so that the model reads only those."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from neithernor.backends.embedder import Embedder
from neithernor.evidence.cache import Cache, key_of
from neithernor.evidence.wording import Claim

# A single line break ends no sentence: text copied from a page has one on every line.
_SENTENCE_END = re.compile(r"""(?<=[.?!])\s+|(?<=[.?!]["'\u201d\u2019)])\s+|\r?\n\r?\n\s*""")


@dataclass(frozen=True)
class Excerpts:
    count: int
    cache: Cache
    embed: Embedder = field(default_factory=Embedder)

    def __call__(self, claims: Sequence[Claim]) -> list[Claim]:
        by_passage: dict[str, list[Claim]] = defaultdict(list)
        for claim in claims:
            by_passage[claim.passage].append(claim)
        shortened: dict[Claim, Claim] = {}
        for passage, own in by_passage.items():
            sentences = list(dict.fromkeys(filter(None, _SENTENCE_END.split(passage))))
            if len(sentences) > self.count:
                for claim, kept in zip(own, self._nearest(sentences, own), strict=True):
                    shortened[claim] = replace(claim, passage=" ".join(sentences[n] for n in kept))
        return [shortened.get(claim, claim) for claim in claims]

    def _nearest(self, sentences: list[str], claims: list[Claim]) -> list[list[int]]:
        """The choice is cached too, so that a fully cached run loads no model."""
        queries = [f"{claim.question} {claim.atom}".strip() for claim in claims]
        digest = key_of("excerpt", self.embed.checkpoint.revision, self.count, sentences).hex()
        keys = [key_of(digest, query) for query in queries]
        stored = [self.cache.get(key) for key in keys]
        if all(stored):
            return [json.loads(entry[0]) for entry in stored if entry]
        nearness = self.embed(queries) @ self.embed(sentences).T
        kept: list[list[int]] = np.sort((-nearness).argsort(stable=True)[:, : self.count]).tolist()
        for key, numbers in zip(keys, kept, strict=True):
            self.cache.put(key, json.dumps(numbers), None)
        return kept
