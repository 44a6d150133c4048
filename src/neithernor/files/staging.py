"""Atomic output: a file is written under another name, and renamed when it is complete."""

import errno
import glob
import os
import re
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from neithernor.errors import RunError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+")
_PARTIAL = ".partial"
# On Windows a file inherits a private folder's permissions, and keeps them when it is moved out.
_FOLDER_MODE = 0o777 if os.name == "nt" else 0o700


def is_stdout(path: Path | None) -> bool:
    return path is None or str(path) in ("-", "/dev/stdout")


@contextmanager
def open_binary(
    path: Path | None, inputs: Sequence[str | Path]
) -> Iterator[tuple[BinaryIO, Path | None]]:
    """The stream and, for a real file, a folder for scratch files that goes away with it."""
    if path is None or is_stdout(path):
        with _explaining_full_disk("standard output"), _stdout(inputs) as stream:
            yield stream, None
        return
    with _explaining_errors(path):
        existing = path.stat() if path.exists() else None
    if existing:
        _refuse_inputs(str(path), existing, inputs)
    with _explaining_full_disk(path):
        if existing and (not stat.S_ISREG(existing.st_mode) or _DESCRIPTOR.fullmatch(str(path))):
            with _explaining_errors(path):
                device = path.open("ab")
            with _closing(device):
                yield device, None
        else:
            with _staged(path) as staged:
                yield staged


@contextmanager
def _stdout(inputs: Sequence[str | Path]) -> Iterator[BinaryIO]:
    sys.stdout.flush()
    try:
        descriptor = sys.stdout.fileno()
    except OSError:
        yield sys.stdout.buffer
        return
    _refuse_inputs("standard output", os.fstat(descriptor), inputs)
    # A buffer of our own, so that Python does not try again at exit what could not be written.
    with _closing(stream := open(descriptor, "wb", closefd=False)):
        yield stream


@contextmanager
def _staged(path: Path) -> Iterator[tuple[BinaryIO, Path]]:
    from filelock import FileLock

    with _explaining_errors(path):
        target = Path(os.path.realpath(path))
        with _explaining_locks(path), suppress(FileNotFoundError):
            target.open("r+b").close()
        prefix = f".{target.name[:50]}."
        folder = target.with_name(f"{prefix}{secrets.token_hex(8)}{_PARTIAL}")
        folder.mkdir(_FOLDER_MODE)
    try:
        # The lock dies with the process, which tells a killed run's folder from a live one's.
        with FileLock(folder / "lock"), _closing((folder / "data").open("wb")) as stream:
            _remove_abandoned(target.parent.glob(f"{glob.escape(prefix)}*{_PARTIAL}"), folder)
            yield stream, folder
            with _explaining_errors(path):
                stream.flush()
                os.fsync(stream.fileno())
                stream.close()
                with suppress(OSError):
                    shutil.copymode(target, folder / "data")
                with _explaining_locks(path):
                    (folder / "data").replace(target)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned(folders: Iterator[Path], own: Path) -> None:
    from filelock import FileLock

    for folder in folders:
        with suppress(OSError):
            # A run makes its data file only once it holds its lock.
            if folder != own and (folder / "data").exists():
                with FileLock(folder / "lock", blocking=False):
                    pass
                shutil.rmtree(folder)


def _refuse_inputs(name: str, output: os.stat_result, inputs: Sequence[str | Path]) -> None:
    for source in inputs if stat.S_ISREG(output.st_mode) else ():
        with suppress(OSError, ValueError):
            read = os.fstat(sys.stdin.fileno()) if str(source) == "-" else Path(source).stat()
            if os.path.samestat(read, output):
                raise RunError(f"{name} would overwrite the input; choose another output")


@contextmanager
def _closing(stream: BinaryIO) -> Iterator[BinaryIO]:
    """Closes the stream, without letting a failure to close hide an earlier error or Ctrl-C."""
    try:
        yield stream
    except BaseException:
        with suppress(OSError):
            stream.close()
        raise
    stream.close()


@contextmanager
def _explaining_full_disk(name: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise RunError(
            f"cannot write {name}: {os.strerror(error.errno)}; free some space or choose another "
            "output, then run the same command again"
        ) from None


@contextmanager
def _explaining_locks(path: Path) -> Iterator[None]:
    """Windows refuses to change a file that a program such as Excel holds open."""
    try:
        yield
    except PermissionError:
        raise RunError(
            f"cannot write {path}: it is read-only, or open in another program; "
            "close it there, or choose another output"
        ) from None


@contextmanager
def _explaining_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise RunError(f"cannot write {path}: there is no folder {path.parent}; make it") from None
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise
        raise RunError(f"cannot write {path}: {error.strerror}; choose another output") from None
