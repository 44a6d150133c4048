"""How a setting is declared. Its flag, its keyword and its key in `--compare` follow from this."""

from dataclasses import field, fields
from typing import Any, Literal, TypeVar, get_args, get_origin

from neithernor.errors import RunError

T = TypeVar("T")


def setting(
    default: T, about: str | None, *, flag: Any = None, compared: bool = False, served: bool = False
) -> T:
    """`about` is the flag's help, or None for no flag. `flag` is its type, where that is narrower
    than the keyword's. A request to the service may give one that is `served`."""
    return field(
        default=default,
        metadata={"about": about, "flag": flag, "compared": compared, "served": served},
    )


class Checked:
    """Refuses a value that is not among a field's choices, as the command line does."""

    def __post_init__(self) -> None:
        for one in fields(self):  # type: ignore[arg-type]
            kinds = (one.type, *get_args(one.type))
            allowed = [v for kind in kinds if get_origin(kind) is Literal for v in get_args(kind)]
            value = getattr(self, one.name)
            if allowed and value is not None and value not in allowed:
                raise RunError(f"{one.name} cannot be {value!r}. Use one of: {', '.join(allowed)}")


def values_of(group: type, source: object) -> dict[str, Any]:
    """What `source` has for each setting of `group`."""
    return {one.name: getattr(source, one.name, one.default) for one in fields(group)}
