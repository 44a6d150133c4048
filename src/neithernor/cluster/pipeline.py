"""Sends chunks through one Ray Data pipeline, whose workers last for the whole run.

Ray Data cannot read from a generator of the driver's. So its source counts the chunks that the
driver has put in a feed, and a worker fetches each by its number.
"""

import pickle
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, count
from typing import Any, TypeVar

import pyarrow as pa
import ray
import ray.data
from ray.data.block import BlockMetadata

from neithernor.cluster.feed import ChunkFeed
from neithernor.cluster.placement import Placement
from neithernor.errors import RunError

Chunk = TypeVar("Chunk")
Reply = TypeVar("Reply")
CHUNKS_PER_WORKER = 3


def map_chunks(
    chunks: Iterator[Chunk],
    pack: Callable[[Chunk], Any],
    open_worker: Callable[[], Callable[[Any], Reply]],
    placement: Placement,
) -> Iterator[tuple[Chunk, Reply]]:
    """Each chunk with a worker's reply to its packed form, in order. Few are read ahead."""
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    feed: Any = ray.remote(ChunkFeed).options(num_cpus=0, label_selector=here).remote()
    under_way: deque[Chunk] = deque()

    def add_each() -> Iterator[None]:
        for chunk in chunks:
            under_way.append(chunk)
            yield ray.get(feed.add.remote(pickle.dumps(pack(chunk))))
        ray.get(feed.add.remote(None))

    adding = add_each()
    for _ in range(CHUNKS_PER_WORKER * placement.workers):
        next(adding, None)
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.target_max_block_size = 1  # so that no number waits for others to fill its block
    context.execution_no_progress_timeout_s = -1  # on a CPU, one chunk may take an hour
    context.enable_progress_bars = context.print_on_execution_start = False
    dataset = ray.data.read_datasource(
        _Numbers(feed), override_num_blocks=1, num_cpus=0, label_selector=here
    ).map_batches(
        _Worker,
        fn_constructor_args=(feed, open_worker),
        batch_size=None,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(size=placement.workers, max_tasks_in_flight_per_actor=1),
        num_cpus=placement.cpus,
        num_gpus=placement.gpus,
    )
    batches = dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)
    for done in chain.from_iterable(batch.to_pylist() for batch in batches):
        if isinstance(reply := pickle.loads(done["reply"]), RunError):
            raise reply
        feed.drop.remote(done["number"])
        next(adding, None)
        yield under_way.popleft(), reply


class _Numbers(ray.data.Datasource):
    def __init__(self, feed: Any) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._feed = feed

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(self, *_: Any, **__: Any) -> list[ray.data.ReadTask]:
        unknown = BlockMetadata(num_rows=None, size_bytes=None, input_files=None, exec_stats=None)
        return [ray.data.ReadTask(self._read, unknown)]

    def _read(self) -> Iterator[pa.Table]:
        for number in count():
            if not ray.get(self._feed.has.remote(number)):
                return
            yield pa.table({"number": [number]})


class _Worker:
    def __init__(self, feed: Any, open_worker: Callable[[], Callable[[Any], Any]]) -> None:
        self._feed, self._work = feed, open_worker()

    def __call__(self, batch: pa.Table) -> pa.Table:
        replies = [pickle.dumps(self._reply(number)) for number in batch["number"].to_pylist()]
        return batch.append_column("reply", pa.array(replies, pa.large_binary()))

    def _reply(self, number: int) -> object:
        """Runs the step on a chunk. A RunError is returned, since Ray would add a traceback."""
        chunk = ray.get(self._feed.get.remote(number))
        try:
            return chunk if isinstance(chunk, RunError) else self._work(pickle.loads(chunk))
        except RunError as error:
            return RunError(str(error))
