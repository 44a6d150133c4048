"""Causal models read shared text once: prompts go into a token trie, run as one sequence."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface, DynamicCache

from neithernor.backends.local.packing import PackedPrompt, common_length
from neithernor.backends.torch.passes import PlainPass, Prompts, Step
from neithernor.backends.torch.running import in_parallel, worker_count

# Families whose attention obeys the mask and position ids given, and nothing else. Each is tested
# against the plain pass. Others, such as those with ALiBi or recurrent layers, take that pass.
FAMILIES = frozenset(
    {"gemma", "gpt2", "gpt_neox", "granite", "llama", "ministral3", "mistral"}
    | {"olmo2", "phi3", "qwen2", "qwen3", "smollm3"}
)
_STEPPED_ATTENTION = "neithernor_stepped"
_STEP_ROWS = 128
_PLAIN_MASK = AttentionMaskInterface()["sdpa"]  # type: ignore[no-untyped-call]
_PLAIN_ATTENTION = AttentionInterface()["sdpa"]  # type: ignore[no-untyped-call]


def suits(config: Any) -> bool:
    if config.model_type == "mistral3":  # one of the families, beside a part that reads images
        config = config.text_config
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type")
    return (
        config.model_type in FAMILIES
        # Flash attention takes any mask for padding, and other kernels are untested.
        and config._attn_implementation in (None, "eager", "sdpa", _STEPPED_ATTENTION)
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


class TriePass(PlainPass):
    def steps(self, prompts: Mapping[int, PackedPrompt]) -> Iterator[Step]:
        ids = {index: prompt.pack.ids for index, prompt in prompts.items()}
        subtrees = _subtrees(ids, self.token_budget)
        count = worker_count(self.model.device, len(subtrees))
        shares: list[dict[int, list[int]]] = [{} for _ in range(count)]
        loads = [0] * count
        for subtree in sorted(subtrees, key=_token_count, reverse=True):
            least_busy = loads.index(min(loads))
            loads[least_busy] += _token_count(subtree)
            shares[least_busy] |= {at: ids[at] for pack in subtree for at in pack.prompts}
        return in_parallel([self._worker(share) for share in shares])

    def _worker(self, waiting: dict[int, list[int]]) -> Iterator[Step]:
        while waiting:
            for step in self._trie_steps(dict(waiting)):
                prompts = {index: waiting.pop(index) for index in step.prompts}
                if step.failed():
                    yield self._isolate(step, prompts)
                    break  # the NaN is in the cache too, so the rest start afresh
                yield step

    def _trie_steps(self, prompts: Prompts) -> Iterator[Step]:
        model = self.model
        cache: Any = DynamicCache()
        path = torch.zeros(0, dtype=torch.long, device=model.device)
        for pack in packs(prompts, self.token_budget):
            kept = path[: pack.carried]
            for layer in cache.layers:
                layer.keys, layer.values = layer.keys[:, :, kept], layer.values[:, :, kept]
            visible = ancestors(pack, model.device)
            path = visible[-1].nonzero()[:, 0]
            mask = torch.full_like(visible, -torch.inf, dtype=model.dtype).masked_fill_(visible, 0)
            yield self._forward(
                pack.prompts,
                (0, pack.ends),
                input_ids=torch.tensor([pack.tokens], device=model.device),
                position_ids=torch.tensor([pack.depths], device=model.device),
                attention_mask=mask[None, None],
                cache=cache,
                use_cache=True,
            )


def packs(prompts: Prompts, token_budget: int) -> Iterator[TriePack]:
    """Walks the trie depth first: in sorted order, each prompt adds what the last one lacked."""
    pack = TriePack(carried=0)
    previous: list[int] = []
    for ids, index in sorted((ids, index) for index, ids in prompts.items()):
        shared = common_length(previous, ids)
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


def _subtrees(prompts: Prompts, token_budget: int) -> list[list[TriePack]]:
    """Groups of packs with so little in common that each worker may read that for itself."""
    made = list(packs(prompts, token_budget))
    opening = common_length(min(prompts.values()), max(prompts.values()))
    if 8 * opening > _token_count(made):
        opening = 0  # it is much of the work, and so better read once
    groups: list[list[TriePack]] = [[]]
    for pack in made:
        has_prompts = any(one.prompts for one in groups[-1])
        if has_prompts and pack.carried <= opening + token_budget // 8:
            groups.append([])
        groups[-1].append(pack)
    return groups


def _token_count(group: list[TriePack]) -> int:
    return sum(len(pack.tokens) for pack in group)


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


def use_stepped_attention(model: Any) -> None:
    """Skips most of the masked half of the square, which PyTorch's CPU attention computes too."""
    AttentionInterface.register(_STEPPED_ATTENTION, _attend)
    AttentionMaskInterface.register(_STEPPED_ATTENTION, _PLAIN_MASK)
    model.set_attn_implementation(_STEPPED_ATTENTION)


def _attend(
    layer: Any, query: Any, key: Any, value: Any, mask: Any, **options: Any
) -> tuple[torch.Tensor, None]:
    if mask is None:
        return _PLAIN_ATTENTION(layer, query, key, value, mask, **options)[0], None
    cached = key.shape[2] - query.shape[2]
    parts = []
    for start in range(0, query.shape[2], _STEP_ROWS):
        rows, seen = slice(start, start + _STEP_ROWS), slice(cached + start + _STEP_ROWS)
        parts.append(
            torch.nn.functional.scaled_dot_product_attention(
                *(query[:, :, rows], key[:, :, seen], value[:, :, seen], mask[:, :, rows, seen]),
                scale=options.get("scaling"),
                enable_gqa=True,
            ).transpose(1, 2)
        )
    return torch.cat(parts, 1), None
