"""Runs a stored graph on ONNX Runtime."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from neithernor.backends.hardware import thread_count

Work = TypeVar("Work")
Done = TypeVar("Done")


def open_session(path: Path, threads: int = 1) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # On a busy machine, a spinning thread takes the core from the one that it waits for.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The graphs are written in their final form, and every batch has another shape.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def on_every_core(do: Callable[[Work], Done], works: Iterable[Work]) -> Iterator[Done]:
    """Maps `do` over `works` in threads, in order, running a little ahead of the caller.

    A core that has a batch to itself never waits for another, as it would after every operator.
    """
    threads = thread_count()
    pool = ThreadPoolExecutor(threads)
    started: deque[Future[Done]] = deque()
    try:
        for work in works:
            started.append(pool.submit(do, work))
            if len(started) > 2 * threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
