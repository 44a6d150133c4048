"""Holds the numbered chunks that are under way, for any worker to fetch."""

import asyncio
from collections import Counter

from neithernor.errors import RunError

# Ray would hand out a chunk for ever, even one that kills every worker that it meets.
ATTEMPTS = 4


class ChunkFeed:
    """An actor on the command's node. It keeps a chunk until the command has its result, so that
    whatever Ray does again after a fault finds the same chunk."""

    def __init__(self) -> None:
        self._chunks: dict[int, bytes] = {}
        self._attempts: Counter[int] = Counter()
        self._count = 0
        self._closed = False
        self._changed = asyncio.Condition()

    async def add(self, chunk: bytes | None) -> None:
        """None marks the end."""
        async with self._changed:
            if chunk is None:
                self._closed = True
            else:
                self._chunks[self._count] = chunk
                self._count += 1
            self._changed.notify_all()

    async def has(self, number: int) -> bool:
        """Waits until it is known whether the input reaches this chunk."""
        async with self._changed:
            await self._changed.wait_for(lambda: number < self._count or self._closed)
            return number < self._count

    async def get(self, number: int) -> bytes | RunError:
        self._attempts[number] += 1
        if self._attempts[number] > ATTEMPTS:
            return RunError(
                f"{ATTEMPTS} Ray workers died on the same rows, most likely for lack of memory. "
                "Lower --workers or use a smaller --model: the scores so far are kept"
            )
        return self._chunks[number]

    async def drop(self, number: int) -> None:
        del self._chunks[number], self._attempts[number]
