import asyncio

from neithernor.cluster.feed import ATTEMPTS, ChunkFeed
from neithernor.errors import RunError


def test_a_reader_waits_until_a_chunk_comes_or_the_input_ends():
    async def play():
        feed = ChunkFeed()
        first, second = (asyncio.create_task(feed.has(number)) for number in (0, 1))
        await asyncio.sleep(0)
        assert not first.done()
        await feed.add(b"rows")
        assert await first and not second.done()
        await feed.add(None)
        assert not await second

    asyncio.run(play())


def test_a_chunk_is_handed_out_again_but_not_for_ever():
    async def play():
        feed = ChunkFeed()
        await feed.add(b"rows")
        return [await feed.get(0) for _ in range(ATTEMPTS + 1)]

    *again, last = asyncio.run(play())
    assert again == [b"rows"] * ATTEMPTS
    assert isinstance(last, RunError) and "--workers" in str(last)
