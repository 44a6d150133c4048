"""Converts a model on its first use, and keeps the result beside the score cache."""

import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
import weakref
from pathlib import Path

from platformdirs import user_cache_path

from neithernor.backends.checkpoint import Checkpoint
from neithernor.errors import RunError, first_line, warn

# Each names a conversion, on disk and in cache keys. Change it with any of its arithmetic.
T5_FORM = "t5-v1"
EMBEDDER_FORM = "bert-v1"

_MANIFEST = "manifest.json"


def default_folder() -> Path:
    return Path(os.environ.get("NEITHERNOR_CACHE") or user_cache_path("neithernor"))


def converted_model(checkpoint: Checkpoint, form: str, cache: Path | None) -> Path:
    """The folder of the model's converted files, which lasts at least as long as `checkpoint`."""
    models = os.environ.get("NEITHERNOR_MODELS") or (cache or default_folder()) / "models"
    # A folder's new weights replace its old ones, but a profile may pin any hub revision.
    source = checkpoint.revision if checkpoint.on_hub else checkpoint.folder.resolve()
    digest = hashlib.sha256(os.fsencode(source)).hexdigest()[:12]
    name = re.sub(r"[^\w-]", "", Path(checkpoint.name).name, flags=re.ASCII)[:40]
    home = Path(models).expanduser() / f"{name}-{digest}-{form}"
    try:
        if not _is_sound(home, checkpoint, form):
            _replace(home, checkpoint, form)
    except OSError as error:
        warn(
            f"cannot keep the converted model in {home.parent} ({error.strerror or error}), "
            "so every run converts it again. Set NEITHERNOR_MODELS to a writable folder with "
            "free space"
        )
        return _temporary(checkpoint)
    return home


def _is_sound(folder: Path, checkpoint: Checkpoint, form: str) -> bool:
    try:
        return (folder / _MANIFEST).read_bytes() == _manifest(folder, checkpoint, form)
    except OSError:
        return False


def _manifest(folder: Path, checkpoint: Checkpoint, form: str) -> bytes:
    import xxhash

    checksums = {}
    for path in sorted(folder.iterdir()):
        if path.name != _MANIFEST and not path.name.startswith("."):  # left by a file manager
            with path.open("rb") as file:
                checksums[path.name] = hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
    manifest = {"form": form, "revision": checkpoint.revision, "xxh3": checksums}
    return json.dumps(manifest, indent=1).encode()


def _replace(home: Path, checkpoint: Checkpoint, form: str) -> None:
    from filelock import FileLock, Timeout

    home.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(home.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another run to convert {checkpoint.name}", file=sys.stderr)
        lock.acquire()
    partial = home.with_suffix(".partial")
    try:
        if _is_sound(home, checkpoint, form):
            return
        shutil.rmtree(partial, ignore_errors=True)  # left by a killed run
        partial.mkdir()
        _convert(checkpoint, partial)
        (partial / _MANIFEST).write_bytes(_manifest(partial, checkpoint, form))
        shutil.rmtree(home, ignore_errors=True)
        partial.rename(home)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        lock.release()


def _temporary(checkpoint: Checkpoint) -> Path:
    try:
        folder = Path(tempfile.mkdtemp(prefix="neithernor-"))
        weakref.finalize(checkpoint, shutil.rmtree, folder, ignore_errors=True)
        _convert(checkpoint, folder)
    except OSError as error:
        raise RunError(
            f"cannot write the converted {checkpoint.name}: {first_line(error)}. "
            "Free some disk space, or set NEITHERNOR_MODELS to a folder on another disk"
        ) from None
    return folder


def _convert(checkpoint: Checkpoint, folder: Path) -> None:
    from neithernor.backends.onnx.conversion import convert

    checkpoint.fetch(weights=True)
    print(f"Converting {checkpoint.name} to int8 for its first use", file=sys.stderr)
    convert(checkpoint, folder)
