"""A table's distinct texts in a seeded random order, on disk, so that memory stays flat."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from neithernor.backends.onnx.embedder import WIDTH, Embedder
from neithernor.judges.student.features import BUCKETS, Scaling, TextFeatures, read_texts

_BATCH = 512


class Corpus:
    """The first `limit` texts in that order, each known by its position."""

    def __init__(self, texts: Iterable[str], seed: int, limit: int, embed: Embedder) -> None:
        self._seed, self._embed = seed, embed
        self._database = database = sqlite3.connect("", check_same_thread=False)
        database.execute("CREATE TABLE every (key BLOB PRIMARY KEY, text BLOB)")
        rows = ((self._key(text), _encoded(text)) for text in texts)
        database.executemany("INSERT OR IGNORE INTO every VALUES (?, ?)", rows)
        (self.distinct,) = database.execute("SELECT count(*) FROM every").fetchone()
        self.size: int = min(self.distinct, limit)
        database.execute("CREATE TABLE corpus (key BLOB UNIQUE, text BLOB)")
        database.execute("INSERT INTO corpus SELECT * FROM every ORDER BY key LIMIT ?", (limit,))
        database.execute("DROP TABLE every")
        database.execute("CREATE TABLE read (key BLOB PRIMARY KEY, terms, counts, vector)")

    def texts(self, places: Iterable[int]) -> list[str]:
        query = "SELECT text FROM corpus WHERE rowid = ?"
        found = (self._database.execute(query, (int(at) + 1,)).fetchone()[0] for at in places)
        return [text.decode("utf-8", "surrogatepass") for text in found]

    def batches(self) -> Iterator[TextFeatures]:
        for start in range(0, self.size, _BATCH):
            yield self.read(self.texts(range(start, min(start + _BATCH, self.size))), keep=True)

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.fit(self.batches(), self.size)

    def read(self, texts: Sequence[str], *, keep: bool = False) -> TextFeatures:
        """The texts' features. With `keep` they are stored, so that none is computed twice."""
        keys, query = list(map(self._key, texts)), "SELECT * FROM read WHERE key = ?"
        rows: list[Any] = [self._database.execute(query, (key,)).fetchone() for key in keys]
        if new := [at for at, row in enumerate(rows) if not row]:
            counts, vectors = read_texts([texts[at] for at in new], self._embed)
            indices = np.split(counts.indices.astype(np.int32), counts.indptr[1:-1])
            parts = zip(indices, np.split(counts.data, counts.indptr[1:-1]), vectors, strict=True)
            for at, arrays in zip(new, parts, strict=True):
                rows[at] = (keys[at], *(array.tobytes() for array in arrays))
            kept = (rows[at] for at in new if keep)
            self._database.executemany("INSERT OR IGNORE INTO read VALUES (?, ?, ?, ?)", kept)
        _, terms, numbers, joined = map(b"".join, zip(*rows, strict=True))
        ends = np.cumsum([0, *(len(row[1]) // 4 for row in rows)])
        arrays = np.frombuffer(numbers, np.float32), np.frombuffer(terms, np.int32), ends
        return TextFeatures(
            sparse.csr_matrix(arrays, shape=(len(rows), 2 * BUCKETS)),
            np.frombuffer(joined, np.float32).reshape(len(rows), WIDTH),
        )

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(b"%d %b" % (self._seed, _encoded(text))).digest()[:16]


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
