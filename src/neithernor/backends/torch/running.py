"""Runs a PyTorch model: with dropout off, on every core, and with its failures explained."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any

import torch

from neithernor.backends.base import T
from neithernor.errors import RunError, first_line

# The workers pause this often, so that their results are cached and counted as progress.
ROUND_SECONDS = 5
_OUT_OF_MEMORY = ("out of memory", "Invalid buffer size", "can't allocate memory")


def running(model: Any, steps: Iterator[T]) -> Iterator[T]:
    """Takes each step with dropout and gradients off. Between steps the model is as it was."""
    while True:
        training = [layer for layer in model.modules() if layer.training]
        try:
            for layer in training:
                layer.training = False
            with torch.no_grad():
                step = next(steps, None)
        except Exception as error:  # each architecture raises its own kinds
            raise _explained(error, model) from error
        finally:
            for layer in training:
                layer.training = True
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


def worker_count(device: torch.device, pieces: int) -> int:
    """How many workers suit that many similar pieces. With few, the cores share each piece."""
    cores = torch.get_num_threads() if device.type == "cpu" else 1
    return max(n for n in range(1, cores + 1) if n == 1 or (cores % n == 0 and 2 * n <= pieces))


def in_parallel(workers: Sequence[Iterator[T]]) -> Iterator[T]:
    """Runs the iterators in threads and yields their results, pausing them while it yields.

    A core that has a batch to itself never waits for another, as it would after every operator.
    """
    if len(workers) == 1:
        yield from workers[0]
        return
    # Having once freed a block this large, glibc stops handing each layer's memory back to the
    # system, only to ask for it again.
    torch.empty(31 << 20, dtype=torch.uint8)
    cores, over = torch.get_num_threads(), Event()

    def advance(worker: Iterator[T], until: float) -> list[T]:
        torch.get_num_threads()  # a new thread takes the shared count at its first such call
        torch.set_num_threads(max(1, cores // len(workers)))
        made = []
        with torch.no_grad():
            for result in worker:
                made.append(result)
                if over.is_set() or time.monotonic() > until:
                    break
        return made

    with ThreadPoolExecutor(len(workers)) as pool:
        while True:
            until = time.monotonic() + ROUND_SECONDS
            try:
                rounds = [pool.submit(advance, worker, until) for worker in workers]
                results = [result for one in rounds for result in one.result()]
            except BaseException:
                over.set()
                pool.shutdown()
                raise
            finally:
                torch.set_num_threads(cores)
            if not results:
                return
            yield from results
