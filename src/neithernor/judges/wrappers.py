"""Judges made of other judges. Each rewrites the claims, asks, and combines the evidence."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from neithernor.backends.onnx.embedder import Embedder
from neithernor.errors import RowError, TooLongError
from neithernor.judges.base import (
    UNKNOWN,
    Evidence,
    Findings,
    Scorer,
    all_or_fault,
    attempt_each,
    in_groups,
)
from neithernor.judges.cache import Cache, Entry, key_of
from neithernor.records.claim import Claim
from neithernor.records.plan import AtomPlan
from neithernor.sentences import split_sentences

PART_CHARACTERS = 1_200
"""For a text past the window. The default model misses single sentences in longer parts."""
SMALLEST_PART = 100
_FIRM_DOUBT = 0.1


def averaged(judges: Sequence[Scorer], claims: Sequence[Claim]) -> Findings:
    """Averages the judges' logits. A profile may weight them instead."""
    by_claim = zip(*(judge(claims) for judge in judges), strict=True)
    return attempt_each(_mean, map(all_or_fault, by_claim))


def _mean(found: list[Evidence]) -> Evidence:
    """Averages evidence. Only the judges that can say "not stated" count towards that."""
    unstated = fmean([one.unstated for one in found if one.unstated] or [0])
    logit = fmean(math.log(one.true / one.false) for one in found)
    states = [one.hidden for one in found if one.hidden is not None]
    return Evidence(
        (1 - unstated) / (1 + math.exp(-logit)),
        unstated,
        hidden=np.concatenate(states) if states else None,
        parts=tuple(one.score for one in found),
    )


def itemised(judge: Scorer, plans: Mapping[str, AtomPlan], claims: Sequence[Claim]) -> Findings:
    """Judges an atom that holds a list item by item, since a model handles "or" badly.

    `plans` has those atoms, by statement. Each gets the evidence of the item that settles it: for
    "any" the truest item, and for "all" the least true.
    """
    if not plans:
        return judge(claims)
    planned = [(claim, plans.get(claim.atom, AtomPlan(parts=(claim.atom,)))) for claim in claims]
    items = [[replace(claim, atom=part) for part in plan.parts] for claim, plan in planned]
    return [
        found
        if isinstance(found, RowError)
        else (min if plan.needs_all else max)(found, key=_truth)
        for found, (_, plan) in zip(in_groups(items, judge), planned, strict=True)
    ]


def _truth(evidence: Evidence) -> tuple[bool, bool, float]:
    """A sort key, by which unknown lies between false and true."""
    is_true = evidence.score >= 0.5 and not evidence.is_unknown
    return is_true, evidence.is_unknown, evidence.score


def chunked(judge: Scorer, size: int | None, claims: Sequence[Claim]) -> Findings:
    """Judges a text in parts of `size` characters. With None, whole if it fits the window."""
    found = attempt_each(_combined, in_groups([_parts(claim, size) for claim in claims], judge))
    smaller = size // 2 if size else PART_CHARACTERS
    too_long = [claims[at] for at, one in enumerate(found) if isinstance(one, TooLongError)]
    if not too_long or smaller < SMALLEST_PART:
        return found
    again = iter(chunked(judge, smaller, too_long))
    return [next(again) if isinstance(one, TooLongError) else one for one in found]


def _parts(claim: Claim, size: int | None) -> list[Claim]:
    """Cuts a passage into parts that overlap by a fifth, so that each sentence is whole once."""
    text = claim.passage
    if not size or len(text) <= size:
        return [claim]
    parts, start = [], 0
    while start + size < len(text):
        end = _after_space(text, start + size * 9 // 10, start + size)
        parts.append(text[start:end])
        start = _after_space(text, end - size * 3 // 10, end - size // 5)
    return [replace(claim, passage=part, columns=()) for part in (*parts, text[start:])]


def _combined(parts: list[Evidence]) -> Evidence:
    """Combines the parts: a sign holds if any shows it; a fact, if those that state it agree."""
    if not any(part.unstated for part in parts):
        return max(parts, key=lambda part: part.true)
    stating = [part for part in parts if not part.is_unknown]
    surest = min(stating or parts, key=_doubt)
    # The model often says a hesitant no to a part that is only silent. That is no disagreement.
    firm = (part for part in stating if _doubt(part) <= max(_FIRM_DOUBT, 2 * _doubt(surest)))
    return surest if len({part.score >= 0.5 for part in firm}) <= 1 else UNKNOWN


def _doubt(fact: Evidence) -> float:
    return 1 - max(fact.true, fact.false)


def _after_space(text: str, earliest: int, latest: int) -> int:
    return text.rfind(" ", earliest, latest) + 1 or latest


@dataclass(frozen=True)
class Excerpted:
    """A judge that reads only the `count` sentences of a passage that are nearest to the claim."""

    judge: Scorer
    count: int
    cache: Cache
    embed: Embedder
    dry: bool

    def __call__(self, claims: Sequence[Claim]) -> Findings:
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
        return self.judge([shortened.get(claim, claim) for claim in claims])

    def _nearest(self, sentences: list[str], claims: list[Claim]) -> list[list[int]]:
        """Finds each claim's nearest sentences. They are cached, so a rerun loads no model."""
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
    """Reads cached sentence positions. Empty if the entry is missing or damaged."""
    try:
        return [range(count).index(place) for place in json.loads(entry.output)] if entry else []
    except (ValueError, TypeError):
        return []
