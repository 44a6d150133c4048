"""Causal models read shared text once: prompts go into a token trie, run as one sequence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import DynamicCache

from neithernor.backends.torch.parallel import in_parallel, worker_count
from neithernor.backends.torch.passes import Ids, PlainPass, Step, forward_at
from neithernor.backends.torch.stepped_attention import STEPPED_ATTENTION

# Families whose attention obeys the mask and position ids given, and nothing else. Each is tested
# against the plain pass. Others, such as those with ALiBi or recurrent layers, take that pass.
FAMILIES = frozenset(
    {"gemma", "gpt2", "gpt_neox", "granite", "llama", "ministral3", "mistral"}
    | {"olmo2", "phi3", "qwen2", "qwen3", "smollm3"}
)


def suits(config: Any) -> bool:
    if config.model_type == "mistral3":  # one of the families, beside a part that reads images
        config = config.text_config
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type")
    return (
        config.model_type in FAMILIES
        # Flash attention takes any mask for padding, and other kernels are untested.
        and config._attn_implementation in (None, "eager", "sdpa", STEPPED_ATTENTION)
        and not getattr(config, "sliding_window", None)
        and rope not in ("dynamic", "longrope")  # these rescale by the longest prompt in the pack
    )


@dataclass
class TriePack:
    """A part of the trie in depth-first order, hanging from `carried` tokens already read."""

    carried: int
    tokens: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    prompts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    """For each prompt, the place of its last token in `tokens`."""


@dataclass
class _Subtree:
    prompts: set[int] = field(default_factory=set)
    tokens: int = 0

    def add(self, prompts: Iterable[int], tokens: int) -> None:
        self.prompts.update(prompts)
        self.tokens += tokens


class TriePass:
    def __init__(self, model: Any, token_budget: int) -> None:
        self._model = model
        self._token_budget = token_budget

    def __call__(self, prompts: Sequence[Ids]) -> Iterator[Step]:
        subtrees = list(_subtrees(prompts, self._token_budget))
        count = worker_count(self._model.device, len(subtrees))
        shares = [_Subtree() for _ in range(count)]
        for subtree in sorted(subtrees, key=lambda one: -one.tokens):
            min(shares, key=lambda one: one.tokens).add(subtree.prompts, subtree.tokens)
        return in_parallel([self._worker(prompts, share.prompts) for share in shares])

    def _worker(self, prompts: Sequence[Ids], waiting: set[int]) -> Iterator[Step]:
        plain = PlainPass(self._model, self._token_budget)
        while waiting:
            indices = sorted(waiting)
            for packed in self._steps([prompts[index] for index in indices]):
                step = packed._replace(prompts=[indices[at] for at in packed.prompts])
                waiting.difference_update(step.prompts)
                if step.failed():
                    yield plain.isolate(step, prompts)
                    break  # the NaN is in the cache too, so the rest start afresh
                yield step

    def _steps(self, prompts: Sequence[Ids]) -> Iterator[Step]:
        model = self._model
        cache: Any = DynamicCache()
        path = torch.zeros(0, dtype=torch.long, device=model.device)
        for pack in packs(prompts, self._token_budget):
            kept = path[: pack.carried]
            for layer in cache.layers:
                layer.keys, layer.values = layer.keys[:, :, kept], layer.values[:, :, kept]
            visible = ancestors(pack, model.device)
            path = visible[-1].nonzero()[:, 0]
            mask = torch.full_like(visible, -torch.inf, dtype=model.dtype).masked_fill_(visible, 0)
            hidden, logits = forward_at(
                model,
                (0, pack.ends),
                input_ids=torch.tensor([pack.tokens], device=model.device),
                position_ids=torch.tensor([pack.depths], device=model.device),
                attention_mask=mask[None, None],
                cache=cache,
                use_cache=True,
            )
            yield Step(pack.prompts, hidden, logits)


def packs(prompts: Sequence[Ids], token_budget: int) -> Iterator[TriePack]:
    """Sorted prompts are the trie's leaves in order: each adds what its neighbour lacked."""
    pack = TriePack(carried=0)
    previous: Ids = []
    for index in sorted(range(len(prompts)), key=lambda index: prompts[index]):
        ids = prompts[index]
        shared = _shared_length(previous, ids)
        fresh = len(ids) - shared
        # Every token of a pack attends over all of it, so a new passage starts a new pack.
        if pack.tokens and fresh and len(pack.tokens) + fresh > token_budget:
            yield pack
            pack = TriePack(carried=shared)
        for depth in range(shared, len(ids)):
            if len(pack.tokens) >= 2 * token_budget:
                yield pack
                pack = TriePack(carried=depth)
            pack.tokens.append(ids[depth])
            pack.depths.append(depth)
        pack.prompts.append(index)
        pack.ends.append(len(pack.tokens) - 1)
        previous = ids
    if pack.tokens:
        yield pack


def _subtrees(prompts: Sequence[Ids], token_budget: int) -> Iterator[_Subtree]:
    """Groups of prompts with so little in common that each worker may read that for itself."""
    made = list(packs(prompts, token_budget))
    opening = _shared_length(min(prompts, default=[]), max(prompts, default=[]))
    if 8 * opening > sum(len(pack.tokens) for pack in made):
        opening = 0  # it is much of the work, and so better read once
    group = _Subtree()
    for pack in made:
        if group.prompts and pack.carried <= opening + token_budget // 8:
            yield group
            group = _Subtree()
        group.add(pack.prompts, len(pack.tokens))
    if group.prompts:
        yield group


def _shared_length(left: Ids, right: Ids) -> int:
    differences = (at for at, (a, b) in enumerate(zip(left, right, strict=False)) if a != b)
    return next(differences, min(len(left), len(right)))


def ancestors(pack: TriePack, device: torch.device) -> torch.Tensor:
    """Which carried and packed tokens each packed token may see.

    In depth-first order, a token is an ancestor of those that follow it until one is no deeper.
    Only those ends go to the device, where the square is built.
    """
    count = pack.carried + len(pack.tokens)
    ends = [count] * count
    path = list(range(pack.carried))
    for at, depth in enumerate(pack.depths, pack.carried):
        for left in path[depth:]:
            ends[left] = at
        path[depth:] = [at]
    columns = torch.arange(count, device=device)
    rows = columns[pack.carried :, None]
    return (rows >= columns) & (rows < torch.tensor(ends, device=device))
