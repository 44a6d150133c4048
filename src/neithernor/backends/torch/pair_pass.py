"""A classifier's forward pass over pairs of texts."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import chain
from typing import Any

import torch

from neithernor.backends.local.model import Prediction
from neithernor.backends.local.packing import by_length
from neithernor.backends.local.tokens import Pair
from neithernor.backends.torch.running import (
    in_parallel,
    intercepting,
    padded,
    running,
    token_budget,
    worker_count,
)


class PairPass:
    def __init__(self, model: Any) -> None:
        self._model = model
        # With no padding token, a model cannot tell where a shorter pair ends.
        self._padding = getattr(model.config, "pad_token_id", None)
        self._token_budget = 0 if self._padding is None else token_budget(model.device)
        labels = model.config.num_labels
        self._heads = [one for one in model.modules() if getattr(one, "out_features", 0) == labels]

    def __call__(self, pairs: Mapping[int, Pair]) -> Iterator[Prediction]:
        def classify(batch: Mapping[int, object]) -> list[Prediction]:
            logits, states = self._forward([pairs[index] for index in batch])
            probabilities = logits.cpu().double().softmax(-1).numpy()
            return list(map(Prediction, batch, probabilities, states.float().cpu().numpy()))

        ids = {index: pair["input_ids"] for index, pair in pairs.items()}
        batches = list(by_length(ids, self._token_budget))
        count = worker_count(self._model.device, len(batches))
        workers = [map(classify, batches[worker::count]) for worker in range(count)]
        return chain.from_iterable(running(self._model, in_parallel(workers)))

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
