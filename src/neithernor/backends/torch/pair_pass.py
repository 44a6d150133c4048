"""A classifier's forward pass over pairs of texts."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from neithernor.backends.torch.pair_tokens import Pair
from neithernor.backends.torch.parallel import in_parallel, worker_count
from neithernor.backends.torch.passes import (
    by_length,
    each_running,
    intercepting,
    padded,
    token_budget,
)

Classified = tuple[int, list[float], NDArray[np.float32]]
"""A pair's position, its labels' probabilities, and the state that those come from."""


class PairPass:
    def __init__(self, model: Any) -> None:
        self._model = model
        # With no padding token, a model cannot tell where a shorter pair ends.
        self._padding = getattr(model.config, "pad_token_id", None)
        self._token_budget = 0 if self._padding is None else token_budget(model.device)
        labels = model.config.num_labels
        self._heads = [one for one in model.modules() if getattr(one, "out_features", 0) == labels]

    def __call__(self, pairs: Sequence[Pair]) -> Iterator[Classified]:
        batches = list(by_length([pair["input_ids"] for pair in pairs], self._token_budget))
        count = worker_count(self._model.device, len(batches))
        workers = [self._classify(pairs, batches[worker::count]) for worker in range(count)]
        return chain.from_iterable(each_running(self._model, in_parallel(workers)))

    def _classify(
        self, pairs: Sequence[Pair], batches: list[list[int]]
    ) -> Iterator[list[Classified]]:
        for batch in batches:
            logits, states = self._forward([pairs[index] for index in batch])
            probabilities = logits.cpu().double().softmax(-1).tolist()
            yield list(zip(batch, probabilities, states.float().cpu().numpy(), strict=True))

    def _forward(self, pairs: list[Pair]) -> tuple[torch.Tensor, torch.Tensor]:
        inputs = {}
        for name in pairs[0]:
            inputs[name], mask = padded([pair[name] for pair in pairs], self._model.device)
        inputs["input_ids"].masked_fill_(mask == 0, self._padding or 0)
        read: list[torch.Tensor] = []
        with ExitStack() as hooks:
            for head in self._heads:  # an adapter brings one of its own
                hooks.enter_context(intercepting(head, read.append))
            logits = self._model(**inputs, attention_mask=mask).logits
        if read[-1].dim() == 3:  # a causal model's head reads every token, and the last one counts
            return logits, read[-1][range(len(pairs)), mask.sum(1) - 1]
        return logits, read[-1]
