"""Optional dependencies, and the message that names the one to install."""

from importlib.util import find_spec
from typing import Literal

from neithernor.errors import RunError

Extra = Literal["torch", "parquet", "datasets", "ray"]
_MODULES: dict[Extra, tuple[str, ...]] = {
    "torch": ("torch", "transformers"),
    "parquet": ("pyarrow",),
    "datasets": ("datasets",),
    "ray": ("ray",),
}


def has_extra(extra: Extra) -> bool:
    """Imports nothing."""
    return all(find_spec(module) for module in _MODULES[extra])


def require_extra(extra: Extra, purpose: str) -> None:
    if not has_extra(extra):
        raise RunError(f"{purpose} needs the extra `{extra}`: pip install 'neithernor[{extra}]'")
