"""One reasoner for many callers at once, some of whom may be strangers."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from neithernor.api.reasoner import Reasoner
from neithernor.checking.examples import example_table
from neithernor.drafting.lists import split_list
from neithernor.errors import RunError
from neithernor.files.cells import fold_name, listing, readable_text
from neithernor.judges.meter import Meter
from neithernor.judges.pooled import Pool
from neithernor.judges.resources import Resources
from neithernor.judges.wrappers import PART_CHARACTERS
from neithernor.parsing.rule_files import names_a_file
from neithernor.parsing.rules import Rules, read_rules
from neithernor.records.claim import Claim
from neithernor.sentences import split_sentences
from neithernor.tables.columns import AddedCells
from neithernor.tables.settings import ScreenSettings


class SharedReasoner(Reasoner):
    def __init__(self, rules: Mapping[str, str] | None = None, **keywords: Any) -> None:
        """`rules` are the owner's, by name: texts or files. The keywords are `Reasoner`'s."""
        pool = Pool()
        self.turn = pool.turn
        """Each thread works within a turn. Its claims are judged with those of the others."""
        super().__init__(**keywords, resources=Resources(Meter(is_shared=True), pool))
        self._rules = {name: read_rules(source) for name, source in (rules or {}).items()}

    def load(self) -> None:
        """Loads the local models now, by a claim that no cache holds, and checks the rules."""
        settings, passage = self._session.judge, f"The code is {secrets.token_hex(4)}."
        with self.turn():
            if not (settings.judge or settings.base_url):
                self._session.panel().judge([Claim("it has a code", passage=passage, kind="text")])
            for rules in self._rules.values():
                # A table with the columns that the rule names stands in for the requests' rows.
                AddedCells(self._session.screener(rules, ScreenSettings(), example_table(rules)))

    def rules(self, given: str | Mapping[str, Any]) -> Rules:
        """A caller's rule, which can name no file, model or code."""
        if isinstance(given, str):
            if given in self._rules:
                return self._rules[given]
            # As a statement, a file's name or a misspelt rule's would get an answer all the same.
            if names_a_file(given) or (self._rules and len(given.split()) == 1):
                known = f", or one of the names {listing(list(self._rules))}" if self._rules else ""
                raise RunError(
                    f"{given[:100]!r} is no rule's name, and a request cannot name a file. "
                    f"Give the rule's text or a mapping{known}"
                )
        rules = read_rules(given, files=False)
        if rules.judges:
            raise RunError(
                f"the atom {next(iter(rules.judges))!r} has a judge of its own, which a request "
                "cannot give. Start the service with that rule: --rule NAME=FILE"
            )
        return rules


def estimate_claims(
    rows: Sequence[Mapping[str, Any]], rules: Rules, text: Sequence[str], settings: ScreenSettings
) -> int:
    """Each atom, item of a list and value, on each part of a text and each sentence to quote."""
    lists = (split_list(spec.statement) for spec in rules.specs.values())
    asked = len(rules.values) + sum(1 if one is None else len(one.atoms) for one in lists)
    judged = set(map(fold_name, (*text, *rules.columns.values())))
    step = (settings.chunk_size or PART_CHARACTERS) * 3 // 4  # since parts overlap
    passages = 0
    for row in rows:
        texts = [readable_text(cell) for name, cell in row.items() if fold_name(name) in judged]
        passages += max(1, sum(map(len, texts)) // step)
        passages += sum(len(split_sentences(one)) for one in texts if settings.quotes)
    return passages * asked
