"""The plain passes, right for any language model or classifier. Faster ones build on them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain
from threading import get_ident
from typing import Any, NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig, LogitsProcessorList

from neithernor.backends.base import Request
from neithernor.backends.local.model import Prediction
from neithernor.backends.local.packing import PackedPrompt, by_length
from neithernor.backends.local.tokens import Pair
from neithernor.backends.torch.running import in_parallel, running, worker_count

Prompts = Mapping[int, list[int]]
"""Each prompt's tokens, by its position."""

CPU_TOKEN_BUDGET = 512
GPU_TOKEN_BUDGET = 4096
# A decoder reads all its weights for one token a prompt, so it wants far more prompts at once.
DECODER_BATCHES = 4


class Step(NamedTuple):
    """The hidden states and logits for the first token of some prompts' replies."""

    prompts: list[int]
    hidden: torch.Tensor
    """The last layer's state, and after it the mean of an encoder's final states."""
    logits: torch.Tensor

    def failed(self) -> list[int]:
        """The rows that hold NaN."""
        return self.hidden.isnan().any(1).nonzero()[:, 0].tolist()


class PlainPass:
    """Runs a language model on prompts that are padded to one length."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.token_budget = _token_budget(model.device)

    def first_tokens(self, prompts: Mapping[int, PackedPrompt]) -> Iterator[Prediction]:
        for step in running(self.model, self.steps(prompts)):
            probabilities = step.logits.cpu().float().softmax(-1).numpy()
            hidden = step.hidden.cpu().float().numpy()
            yield from map(Prediction, step.prompts, probabilities, hidden)

    def replies(
        self, prompts: Prompts, requests: Sequence[Request]
    ) -> Iterator[tuple[int, list[int]]]:
        return running(self.model, self._replies(prompts, requests))

    def steps(self, prompts: Mapping[int, PackedPrompt]) -> Iterator[Step]:
        ids = {index: prompt.pack.ids for index, prompt in prompts.items()}
        for batch in by_length(ids, self.token_budget):
            yield self._isolate(self._padded_step(batch), batch)

    def _isolate(self, step: Step, prompts: Prompts) -> Step:
        """Runs alone each prompt that came out as NaN, which passes through an attention mask."""
        for row in step.failed():
            index = step.prompts[row]
            alone = self._padded_step({index: prompts[index]})
            step.hidden[row], step.logits[row] = alone.hidden[0], alone.logits[0]
        return step

    def _padded_step(self, batch: Prompts) -> Step:
        model = self.model
        # Padding on the right changes neither positions nor a recurrent state.
        ids, mask = _padded(batch.values(), model.device)
        inputs = {"input_ids": ids, "attention_mask": mask, "use_cache": False}
        last = mask.sum(1) - 1
        if model.config.is_encoder_decoder:
            start = model.generation_config.decoder_start_token_id
            if start is None:  # as `generate` does, for T5Gemma
                start = model.generation_config.bos_token_id
            inputs["decoder_input_ids"] = torch.full_like(ids[:, :1], start)
            last = torch.zeros_like(last)
        rows = torch.arange(len(batch), device=model.device)
        return self._forward(list(batch), (rows, last), **inputs)

    def _forward(self, prompts: list[int], where: Any, **inputs: Any) -> Step:
        """Runs the model, computing logits only at the positions `where`."""
        picked = []

        def pick(states: torch.Tensor) -> torch.Tensor:
            picked.append(states[where])
            return picked[0][None]

        with _intercepting(self.model.get_output_embeddings(), pick):
            output = self.model(**inputs)
        if self.model.config.is_encoder_decoder:
            mask = inputs["attention_mask"][..., None]
            picked.append((output.encoder_last_hidden_state * mask).sum(1) / mask.sum(1))
        return Step(prompts, torch.cat(picked, 1), output.logits[0])

    def _replies(
        self, prompts: Prompts, requests: Sequence[Request]
    ) -> Iterator[tuple[int, list[int]]]:
        stops = self.model.generation_config.eos_token_id
        stops = set(stops) if isinstance(stops, list) else {stops}
        causal = not self.model.config.is_encoder_decoder
        for batch in by_length(prompts, DECODER_BATCHES * self.token_budget):
            wanted = [requests[index] for index in batch]
            # Padding on the left makes every reply start in the same column.
            ids, mask = _padded(batch.values(), self.model.device, "left" if causal else "right")
            output = self.model.generate(
                **self._inputs_to_generate(batch, ids),
                attention_mask=mask,
                generation_config=GenerationConfig(  # type: ignore[no-untyped-call]
                    max_new_tokens=max(request.max_tokens for request in wanted),
                    do_sample=False,
                    repetition_penalty=1.0,
                    pad_token_id=min(stops),
                ),
                logits_processor=LogitsProcessorList([_Noise(wanted)]),
            )
            replies = output[:, ids.shape[1] if causal else 1 :].tolist()
            for index, request, reply in zip(batch, wanted, replies, strict=True):
                end = next((at for at, token in enumerate(reply) if token in stops), len(reply))
                yield index, reply[: min(end, request.max_tokens)]

    def _inputs_to_generate(self, batch: Prompts, ids: torch.Tensor) -> dict[str, Any]:
        return {"input_ids": ids}


class _Noise:
    """Adds Gumbel noise, which makes the greedy token a sample that its batch does not affect."""

    def __init__(self, requests: Sequence[Request]) -> None:
        self._temperatures = torch.tensor([[request.temperature] for request in requests])
        self._generators = [torch.Generator().manual_seed(one.own_seed) for one in requests]

    def __call__(self, _ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        if not self._temperatures.any():
            return logits
        uniform = torch.stack([torch.rand(logits.shape[1], generator=g) for g in self._generators])
        gumbel = -(-uniform.clamp_min(1e-20).log()).log()
        return logits + (self._temperatures * gumbel).to(logits.device)


class PairPass:
    """Runs a classifier on pairs of texts."""

    def __init__(self, model: Any) -> None:
        self._model = model
        # With no padding token, a model cannot tell where a shorter pair ends.
        self._padding = getattr(model.config, "pad_token_id", None)
        self._token_budget = 0 if self._padding is None else _token_budget(model.device)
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
            inputs[name], mask = _padded([pair[name] for pair in pairs], self._model.device)
        inputs["input_ids"].masked_fill_(mask == 0, self._padding or 0)
        read: list[torch.Tensor] = []
        with ExitStack() as hooks:
            for head in self._heads:  # an adapter brings one of its own
                hooks.enter_context(_intercepting(head, read.append))
            logits = self._model(**inputs, attention_mask=mask).logits
        if read[-1].dim() == 3:  # a causal model's head reads every token, and the last one counts
            return logits, read[-1][range(len(pairs)), mask.sum(1) - 1]
        return logits, read[-1]


def _token_budget(device: torch.device) -> int:
    return CPU_TOKEN_BUDGET if device.type == "cpu" else GPU_TOKEN_BUDGET


def _padded(
    prompts: Iterable[list[int]], device: torch.device, side: str = "right"
) -> tuple[torch.Tensor, torch.Tensor]:
    """The prompts' tokens as one tensor, and its attention mask."""
    rows = [torch.tensor(ids) for ids in prompts]
    ids = pad_sequence(rows, batch_first=True, padding_side=side)
    mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True, padding_side=side)
    return ids.to(device), mask.to(device)


def _intercepting(layer: Any, see: Callable[[torch.Tensor], torch.Tensor | None]) -> Any:
    """A context in which `see` gets the layer's input in this thread, and may replace it."""
    thread = get_ident()
    return layer.register_forward_pre_hook(
        lambda _, inputs: see(inputs[0]) if get_ident() == thread else None
    )
