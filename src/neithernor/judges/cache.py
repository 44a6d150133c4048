"""The score cache on disk. Each output is committed as it arrives, so a killed run loses none."""

import hashlib
import json
import os
import socket
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import psutil
from filelock import FileLock

from neithernor.errors import RunError, warn

VERSION = 1
_BUSY_SECONDS = 60
_NETWORK_TYPES = frozenset(
    {"nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "lustre", "gpfs", "beegfs", "ceph"}
    | {"panfs", "wekafs", "fuse.glusterfs", "fuse.ceph-fuse", "fuse.sshfs"}
)
# With these, a file lock binds only the machine that takes it.
_LOCAL_LOCKS = frozenset(
    {"nolock", "nolocks", "local_lock=all", "local_lock=posix", "localflock", "nobrl"}
    | {"afs", "fuse.sshfs"}
)


def key_of(*parts: object) -> bytes:
    """Hashes a key. Part of the cache's format: a change here loses every stored output."""
    return hashlib.sha256(json.dumps(parts).encode()).digest()


class Entry(NamedTuple):
    output: str
    """As JSON."""
    hidden: bytes | None = None


class Cache:
    """A SQLite store. With no folder, it is a private file that lasts as long as this object."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder.expanduser() / "scores.sqlite" if folder else None
        self._lock = threading.Lock()

    def get(self, key: bytes) -> Entry | None:
        with self._using() as database:
            query = "SELECT output, hidden FROM outputs WHERE key = ?"
            row = database.execute(query, (key,)).fetchone()
        return Entry(*row) if row else None

    def put(self, key: bytes, entry: Entry) -> None:
        with self._using() as database:
            database.execute(
                "INSERT INTO outputs VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE "
                "SET output = excluded.output, hidden = coalesce(excluded.hidden, hidden)",
                (key, *entry),
            )

    @contextmanager
    def _using(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock:
                yield self._database
        except (sqlite3.Error, OSError) as error:
            raise RunError(
                f"cannot use the score cache {self._path or 'in the temporary folder'}: {error}. "
                "If the disk is full, free some space and run the same command again: the scores "
                "so far are kept. Otherwise name another folder with --cache"
            ) from None

    @cached_property
    def _database(self) -> sqlite3.Connection:
        path = self._path
        if path is None:
            return _prepared("")
        if path.exists() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
            return _read_only(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        if mount := _network_mount(path.parent.resolve()):
            # All the users of a WAL file must be on one machine.
            return _prepared(_own_copy(path) if mount & _LOCAL_LOCKS else path, journal="TRUNCATE")
        # SQLite does not wait for its turn when two processes both switch a new file to WAL.
        with FileLock(path.with_suffix(".lock"), timeout=_BUSY_SECONDS):
            return _prepared(path)


def _network_mount(folder: Path) -> set[str] | None:
    """The type and the options of the folder's file system, if several machines share it."""
    if folder.drive.startswith("\\\\"):  # a Windows share, to which a mapped drive also resolves
        return {"cifs"}
    mounts = psutil.disk_partitions(all=True)
    above = [one for one in mounts if folder.is_relative_to(one.mountpoint)]
    # The deepest mount holds the folder. Of several at one place, such as autofs's, the last does.
    mount = max(reversed(above), key=lambda one: len(one.mountpoint), default=None)
    if mount is None or mount.fstype not in _NETWORK_TYPES:
        return None
    return {mount.fstype, *mount.opts.split(",")}


def _own_copy(path: Path) -> Path:
    """Makes this machine's own copy of a cache, for a shared folder with no working locks."""
    own = path.with_stem(f"{path.stem}-{socket.gethostname()}")
    with FileLock(own.with_suffix(".lock"), timeout=_BUSY_SECONDS):
        if path.exists() and not own.exists():
            with closing(sqlite3.connect(path)) as old, closing(sqlite3.connect(own)) as new:
                old.backup(new)
    return own


def _read_only(path: Path) -> sqlite3.Connection:
    """Opens a private copy of a read-only cache, which takes the new scores too."""
    # With no log beside it, SQLite opens a WAL file in a read-only folder only as immutable.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    copy = _prepared("")
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as stored:
        _version(stored, path)
        stored.backup(copy)
    warn(f"the score cache {path} is read-only, so new scores will not be kept")
    return copy


def _version(database: sqlite3.Connection, path: Path | str) -> int:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise RunError(
            f"the score cache {path} is from a newer neithernor. "
            "Upgrade, or name another folder with --cache"
        )
    return int(version)


def _prepared(path: Path | str, journal: str = "WAL") -> sqlite3.Connection:
    database = sqlite3.connect(
        path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    version = _version(database, path)
    database.execute(f"PRAGMA journal_mode = {journal}")
    database.execute("PRAGMA synchronous = NORMAL")
    if version == 0:
        database.execute(
            "CREATE TABLE IF NOT EXISTS outputs "
            "(key BLOB PRIMARY KEY, output TEXT NOT NULL, hidden BLOB)"
        )
        database.execute(f"PRAGMA user_version = {VERSION}")
    return database
