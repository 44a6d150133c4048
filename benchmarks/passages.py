"""Ways to judge many atoms on a long text, for accuracy against time.

    python benchmarks/passages.py DATA

Accuracy is on the questions that `build` makes of the passage benchmark. Scores go through the
usual cache, so each way is timed apart, on the first few abstracts.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import torch

from neithernor import Reasoner
from neithernor.evaluation.building import Builder, Seed
from neithernor.evaluation.seeds import read_seeds
from neithernor.evidence.wording import Claim
from neithernor.files.layout import Source
from neithernor.reasoner.settings import ModelSettings
from neithernor.reasoner.source import EvidenceSource

Way = Callable[[Sequence[Claim], bool], list[float]]
"""Scores claims, with the cache or without."""
TIMED_ABSTRACTS = 5
BACKENDS: dict[object, Any] = {}


def ours(settings: ModelSettings, claims: Sequence[Claim], cached: bool) -> list[float]:
    source = EvidenceSource(replace(settings, no_cache=not cached), backends=BACKENDS)
    return [evidence.score for evidence in source.elicit(claims)]


@torch.inference_mode()
def decoder_side(claims: Sequence[Claim], _cached: bool) -> list[float]:
    """The encoder reads the passage once, and an atom scores by its likelihood as the reply.

    Its likelihood with no passage is taken off, or common words would always win.
    """
    question, atoms = claims[0].question, sorted({claim.atom for claim in claims})
    usual = dict(zip(atoms, likelihoods(question, atoms), strict=True))
    scores = []
    for passage, same in groupby(claims, lambda claim: claim.passage):
        own = [claim.atom for claim in same]
        gains = likelihoods(f"{passage}\n\n{question}", own) - torch.stack([usual[a] for a in own])
        scores += (gains - gains.mean()).sigmoid().tolist()
    return scores


def likelihoods(prompt: str, replies: list[str]) -> torch.Tensor:
    """The mean log-probability of each reply's tokens, all in one masked decoder pass."""
    backend = next(one for one in BACKENDS.values() if not one.chats)
    loaded, tokenizer = backend._loaded, backend._tokens.tokenizer
    (states,) = loaded._pass.encode([backend._tokens.encode(prompt)])
    pieces = tokenizer(replies, add_special_tokens=False).input_ids
    owner = torch.tensor([number for number, ids in enumerate(pieces) for _ in ids])
    visible = (owner[:, None] == owner).tril()
    logits = loaded._model(
        encoder_outputs=(states[None],),
        decoder_input_ids=torch.tensor([[token for ids in pieces for token in [0, *ids[:-1]]]]),
        decoder_attention_mask=torch.where(visible, 0, -torch.inf)[None, None],
        use_cache=False,
    ).logits[0]
    chosen = logits.log_softmax(-1)[range(len(owner)), [token for ids in pieces for token in ids]]
    return torch.stack([chosen[owner == number].mean() for number in range(len(pieces))])


def claims_of(items: Sequence[dict[str, Any]]) -> list[Claim]:
    claims = (
        Claim(atom, "answer", item["question"], item["paragraph"])
        for item in items
        for atom in item["atom_labels"]
    )
    return list(dict.fromkeys(claims))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--causal", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--only", choices=["accuracy", "time"])
    given = parser.parse_args()
    seeds = read_seeds(str(given.data / "hallmarks" / "sample-100.csv"), Source(), None, None, ())
    built = (item for seed in seeds if isinstance(seed, Seed) for item in Builder()(seed))
    items = [item.model_dump(exclude_defaults=True) for item in built]
    ways: dict[str, Way] = {
        "the whole passage for each atom": partial(ours, ModelSettings()),
        "three relevant sentences": partial(ours, ModelSettings(sentences=3)),
        "the atom on the decoder side": decoder_side,
        f"{given.causal} with the trie": partial(ours, ModelSettings(model=given.causal)),
    }
    for name, way in ways.items():
        print(name)
        way(claims_of(items)[:1], False)
        if given.only != "accuracy":
            start = time.perf_counter()
            way(claims_of(items[: 4 * TIMED_ABSTRACTS]), False)
            print(f"  {(time.perf_counter() - start) / TIMED_ABSTRACTS:.2f} s an abstract")
        if given.only != "time":
            scores = dict(zip(claims_of(items), way(claims_of(items), True), strict=True))
            scored = [i | {"scores": {c.atom: scores[c] for c in claims_of([i])}} for i in items]
            f1 = Reasoner().evaluate(scored).methods[0].overall.macro_f1
            print(f"  Macro-F1 {100 * f1.value:.1f} [{100 * f1.low:.0f}, {100 * f1.high:.0f}]")


if __name__ == "__main__":
    main()
