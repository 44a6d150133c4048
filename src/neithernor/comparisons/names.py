"""The columns and values that a comparison can name."""

import difflib
import re
from collections.abc import Iterable, Mapping

from neithernor.comparisons.conventions import PERCENT, Convention, conventions_of
from neithernor.comparisons.expressions import (
    Name,
)
from neithernor.comparisons.grammar import (
    operands_of,
    unquoted,
)
from neithernor.errors import RowError
from neithernor.files.cells import fold_name, listing
from neithernor.files.rows import Table
from neithernor.quantities.amounts import unit_in
from neithernor.records.value_types import unit_of
from neithernor.records.values import ValueQuestion

AS_STATEMENT = (
    "If it is a statement about the text, write it in words, such as `p is under 0.05`, "
    "in the rule or under `atoms`"
)


def possible_names(side: str) -> list[str]:
    """`a-b` may be one name or a subtraction."""
    operands = operands_of(side)
    return [side, *operands, *(part for one in operands for part in re.split("[-/]", one))]


class Names:
    """A value goes before a column of the same name. Where `is_open`, any name may be a column."""

    def __init__(
        self, table: Table | None, values: Mapping[str, ValueQuestion], *, is_open: bool
    ) -> None:
        self.table, self.is_open = table, is_open
        self._values = {fold_name(name): _value(name, one) for name, one in values.items()}
        self._columns = (
            {*map(fold_name, (*table.header, *table.columns))} - {""} if table else set()
        )
        self._all = [*values, *(table.columns if table else ())]
        self._conventions: dict[str, Convention] = {}

    def survey(self, texts: Iterable[str]) -> None:
        if self.table:
            used = {self.table.find(text) for text in texts if fold_name(text) in self._columns}
            self._conventions = conventions_of(self.table, used)

    def find(self, side: str) -> Name | None:
        text = unquoted(side)
        if re.search(r"^-|\s-|-\s", text) and text.casefold() not in map(str.casefold, self._all):
            return None  # `total - cost` is not the column `total_cost`.
        if fold_name(text) in self._values:
            return self._values[fold_name(text)]
        if not self.table or fold_name(text) not in self._columns:
            return None
        column = self.table.find(text)
        return Name(column, False, self._conventions.get(column, Convention()), unit_in(column))

    def are_in(self, side: str) -> bool:
        """Whether a side, or an operand of it, is a known name."""
        return any(map(self.find, possible_names(side)))

    def require(self, side: str) -> Name:
        text = unquoted(side)
        if name := self.find(side):
            return name
        if self.is_open and not self.nearest(text):
            return Name(text, False, unit=unit_in(text))
        absent = f"{self.table.name} has no column" if self.table else "there is no column"
        hint = f"; there are {listing(self._all)}."
        if nearest := self.nearest(text):
            hint = f". Did you mean {' or '.join(map(repr, nearest))}?"
        raise RowError(
            f"{absent} {text!r}, and no value has that name{hint} To read it from the text, "
            f"declare it under `values`. {AS_STATEMENT}"
        )

    def nearest(self, text: str, cutoff: float = 0.75) -> list[str]:
        by_words = {_sorted_words(name): name for name in self._all}
        close = difflib.get_close_matches(_sorted_words(text), by_words, 3, cutoff)
        return [by_words[words] for words in close] if len(text) > 2 else []


def _value(name: str, question: ValueQuestion) -> Name:
    convention = Convention(
        decimal_sign=".",
        percent="points" if PERCENT.search(f"{name} {question.ask}") else None,
        kinds=frozenset([question.type]),
    )
    return Name(name, True, convention, unit_of(question, name))


def _sorted_words(name: str) -> str:
    """Equal for `year of publication` and `Publication Year`."""
    words = re.findall(r"[^\W_]+", name[:200].casefold())
    return "".join(sorted(word for word in words if word not in ("the", "of", "in", "a")))
