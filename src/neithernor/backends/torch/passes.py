"""The plain forward pass, right for any model, and what the faster ones share with it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import get_ident
from typing import Any, NamedTuple, Protocol, TypeVar

import torch
from torch.nn.utils.rnn import pad_sequence

from neithernor.errors import RunError, first_line

Ids = list[int]
T = TypeVar("T")
CPU_TOKEN_BUDGET = 512
GPU_TOKEN_BUDGET = 4096
_OUT_OF_MEMORY = ("out of memory", "Invalid buffer size", "can't allocate memory")


class Step(NamedTuple):
    """The hidden states and logits for the first token of some prompts' replies."""

    prompts: list[int]
    hidden: torch.Tensor
    """The last layer's state, and after it the mean of an encoder's final states."""
    logits: torch.Tensor

    def failed(self) -> list[int]:
        """The rows that hold NaN."""
        return self.hidden.isnan().any(1).nonzero()[:, 0].tolist()


class Pass(Protocol):
    def __call__(self, prompts: Sequence[Ids]) -> Iterator[Step]: ...


class PlainPass:
    def __init__(self, model: Any, token_budget: int) -> None:
        self._model = model
        self._token_budget = token_budget

    def __call__(self, prompts: Sequence[Ids]) -> Iterator[Step]:
        for batch in by_length(prompts, self._token_budget):
            yield self.isolate(self._step(batch, prompts), prompts)

    def isolate(self, step: Step, prompts: Sequence[Ids]) -> Step:
        """Runs alone each prompt that came out as NaN, which passes through an attention mask."""
        for row in step.failed():
            alone = self._step([step.prompts[row]], prompts)
            step.hidden[row], step.logits[row] = alone.hidden[0], alone.logits[0]
        return step

    def _step(self, batch: list[int], prompts: Sequence[Ids]) -> Step:
        model = self._model
        # Padding on the right changes neither positions nor a recurrent state.
        ids, mask = padded([prompts[index] for index in batch], model.device)
        inputs = {"input_ids": ids, "attention_mask": mask, "use_cache": False}
        last = mask.sum(1) - 1
        if model.config.is_encoder_decoder:
            inputs["decoder_input_ids"] = torch.full_like(ids[:, :1], _decoder_start(model))
            last = torch.zeros_like(last)
        rows = torch.arange(len(batch), device=model.device)
        return Step(batch, *forward_at(model, (rows, last), **inputs))


def _decoder_start(model: Any) -> int:
    """The decoder's start token, as `generate` finds it. T5Gemma uses its BOS token."""
    start = model.generation_config.decoder_start_token_id
    return int(model.generation_config.bos_token_id if start is None else start)


def forward_at(model: Any, where: Any, **inputs: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Final states and logits at the positions `where`. No other logits are computed."""
    picked = []

    def pick(states: torch.Tensor) -> torch.Tensor:
        picked.append(states[where])
        return picked[0][None]

    with intercepting(model.get_output_embeddings(), pick):
        output = model(**inputs)
    if model.config.is_encoder_decoder:
        mask = inputs["attention_mask"][..., None]
        picked.append((output.encoder_last_hidden_state * mask).sum(1) / mask.sum(1))
    return torch.cat(picked, 1), output.logits[0]


def intercepting(layer: Any, see: Callable[[torch.Tensor], torch.Tensor | None]) -> Any:
    """A context in which `see` gets the layer's input in this thread, and may replace it."""
    thread = get_ident()
    return layer.register_forward_pre_hook(
        lambda _, inputs: see(inputs[0]) if get_ident() == thread else None
    )


def by_length(prompts: Sequence[Ids], token_budget: int) -> Iterator[list[int]]:
    """Batches of similar length whose padded size is within the budget."""
    batch: list[int] = []
    for index in sorted(range(len(prompts)), key=lambda index: len(prompts[index])):
        if batch and (len(batch) + 1) * len(prompts[index]) > token_budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def padded(prompts: Sequence[Ids], device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    rows = [torch.tensor(ids) for ids in prompts]
    mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
    return pad_sequence(rows, batch_first=True).to(device), mask.to(device)


def token_budget(device: torch.device) -> int:
    return CPU_TOKEN_BUDGET if device.type == "cpu" else GPU_TOKEN_BUDGET


@contextmanager
def running(model: Any) -> Iterator[None]:
    """Turns dropout and gradients off meanwhile, and turns any failure into a `RunError`."""
    training = [layer for layer in model.modules() if layer.training]
    try:
        for layer in training:
            layer.training = False
        with torch.no_grad():
            yield
    except Exception as error:  # each architecture raises its own kinds
        raise _explained(error, model) from error
    finally:
        for layer in training:
            layer.training = True


def each_running(model: Any, steps: Iterator[T]) -> Iterator[T]:
    """Takes each step inside `running`, so that between steps the model is unchanged."""
    while True:
        with running(model):
            step = next(steps, None)
        if step is None:
            return
        yield step


def _explained(error: Exception, model: Any) -> RunError:
    # Only CUDA has a class for this. Apple's GPUs and the CPU raise a plain RuntimeError.
    full = any(words in str(error) for words in _OUT_OF_MEMORY)
    if full or isinstance(error, torch.OutOfMemoryError | MemoryError):
        if model.device.type == "cpu":
            return RunError("the model ran out of memory. Use a smaller --model or shorter texts")
        return RunError(
            "the GPU ran out of memory. Use --precision bfloat16, a smaller --model or --device cpu"
        )
    remedy = "Use another --model" if model.device.type == "cpu" else "Try --device cpu"
    return RunError(
        f"cannot run this {model.config.model_type} model: {first_line(error)}\n"
        f"{remedy}, or serve this one and give its --base-url"
    )
