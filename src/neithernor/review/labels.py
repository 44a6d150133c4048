"""The events in a file of labels, and the state that they add up to."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

Label = Literal["include", "exclude", "skip"]
Reason = Literal["likeliest", "doubtful", "random", "textless", "chosen"]
"""Why a row came up. It is `chosen` if the person picked it."""


class Opened(BaseModel):
    """The table and the rule that the following events are about."""

    event: Literal["open"] = "open"
    table: str
    rule: str
    seed: int
    columns: tuple[str, ...] = ()
    keys: dict[str, str] = {}
    """For each row's key, a digest of its cells in those columns."""


class Shown(BaseModel):
    event: Literal["show"] = "show"
    row: str
    reason: Reason


class Labelled(BaseModel):
    event: Literal["label"] = "label"
    row: str
    label: Label
    reason: Reason
    by: str = ""


class Corrected(BaseModel):
    event: Literal["atom"] = "atom"
    row: str
    atom: str
    """Its wording, which outlasts a change of name."""
    holds: bool | None
    by: str = ""


class Drawn(BaseModel):
    event: Literal["draw"] = "draw"
    row: str


class Undone(BaseModel):
    event: Literal["undo"] = "undo"
    by: str | None = None


Action = Labelled | Corrected
Event = Opened | Shown | Action | Drawn | Undone


@dataclass
class History:
    """The state after the events so far. Rows go by their keys."""

    opened: Opened | None = None
    shown: dict[str, Reason] = field(default_factory=dict)
    """Rows that were shown and have no label, the latest last. An undo leaves several."""
    actions: list[Action] = field(default_factory=list)
    labels: dict[str, Labelled] = field(default_factory=dict)
    """In the order in which the rows were read."""
    corrections: dict[str, dict[str, bool]] = field(default_factory=dict)
    drawn: list[str] = field(default_factory=list)

    def done_by(self, by: str | None) -> list[Action]:
        """The actions that one person or tab has not undone. With None, everyone's."""
        return [action for action in self.actions if by in (None, action.by)]

    def apply(self, event: Event) -> None:
        if isinstance(event, Opened):
            if self.opened and self.opened.table != event.table:
                self.drawn = []  # a sample of one table is no sample of another
            self.opened = event
        elif isinstance(event, Shown):
            self.shown.pop(event.row, None)
            self.shown[event.row] = event.reason
        elif isinstance(event, Drawn):
            self.drawn.append(event.row)
        elif isinstance(event, Undone):
            for action in self.done_by(event.by)[-1:]:
                self._undo(action)
        else:
            self.actions.append(event)
            if isinstance(event, Labelled):
                self.labels[event.row] = event
                self.shown.pop(event.row, None)
            elif event.holds is None:
                self.corrections.get(event.row, {}).pop(event.atom, None)
            else:
                self.corrections.setdefault(event.row, {})[event.atom] = event.holds

    def _undo(self, undone: Action) -> None:
        kept = [action for action in self.actions if action is not undone]
        self.actions, self.labels, self.corrections = [], {}, {}
        for action in kept:
            self.apply(action)
        if isinstance(undone, Labelled) and undone.row not in self.labels:
            self.shown[undone.row] = undone.reason
