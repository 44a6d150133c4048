"""Keywords or a regular expression as the judge of one atom."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import regex

from neithernor.errors import RowError
from neithernor.files.cells import tidy
from neithernor.judges.base import Evidence, Findings
from neithernor.judges.keywords import Keywords
from neithernor.records.claim import Claim
from neithernor.records.setup import PatternSetup

SECONDS_A_TEXT = 1.0


@dataclass(frozen=True)
class Pattern:
    setup: PatternSetup
    keywords: Keywords | None = field(default=None, compare=False)

    @classmethod
    def of_keywords(cls, keywords: Sequence[str]) -> Self:
        return cls(PatternSetup(pattern=_stored_form(keywords)), Keywords(keywords))

    def __call__(self, claims: Sequence[Claim], *, hidden: bool = False) -> Findings:
        return [self._search(claim) for claim in claims]

    def _search(self, claim: Claim) -> Evidence | RowError:
        """Searches each column apart, so that no match runs from one into the next."""
        texts = [tidy(column) for column in claim.columns if column] or [claim.passage]
        try:
            quotes = (self._find(text) for text in texts)
            quote = next((quote for quote in quotes if quote is not None), None)
        except TimeoutError:
            return RowError(
                f"the regular expression of {claim.atom!r} took over {SECONDS_A_TEXT:g} s on this "
                "text. Simplify it: a repeat inside a repeat, as in (a+)+, is the usual cause"
            )
        return Evidence(float(quote is not None), quote=quote)

    def _find(self, text: str) -> str | None:
        if self.keywords:
            return self.keywords.find(text, SECONDS_A_TEXT)
        found = regex.search(self.setup.pattern, text, timeout=SECONDS_A_TEXT)
        return found[0] if found else None


def _stored_form(keywords: Sequence[str]) -> str:
    """How profiles name these keywords. It is never searched for, and must not change."""
    edge = r"[^\W\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
    forms = []
    for keyword in keywords:
        words = (r"\w*".join(map(regex.escape, word.split("*"))) for word in keyword.split())
        forms.append(rf"(?<!{edge})" + r"[\s-]+".join(words) + rf"(?!{edge})")
    return f"(?i){'|'.join(forms)}"
