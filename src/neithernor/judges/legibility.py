"""Marks the evidence on a text that the model cannot read: its script, or its language."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from neithernor.backends.local.speller import OTHER_MODEL
from neithernor.judges.base import UNKNOWN, Evidence, Findings, Scorer
from neithernor.records.claim import Claim
from neithernor.records.setup import Setup

_FLAN_LANGUAGES = ("en", "de", "fr", "ro")
"""Those that T5's vocabulary was made from."""
_LIKE_ENGLISH = ("zxx", "pcm", "la")  # what slang, emoji and medical terms are taken for
_LEAST_LOG_ODDS = 15
"""For another language over the known ones. A few words of English slang reach about 12."""
_ENGLISH_WORD = re.compile(r"(?i)\b(?:the|and|with|that|this|what|which|where|you|have|from)\b")
_CHARACTERS_PER_ENGLISH_WORD = 150


def unreadable_cause(backend: object, model: str, text: str) -> str | None:
    """Why the model cannot be trusted on the text, with the remedy. None if it can."""
    lost_in = getattr(backend, "lost_in", None)
    if lost := lost_in and lost_in(text):
        return f"the model has no tokens for a part of the text ({lost}). Use {OTHER_MODEL}"
    if model.startswith("google/flan-t5") and (language := foreign_language(text)):
        return f"the model does not know the text's language ({language}). Use {OTHER_MODEL}"
    return None


@lru_cache(maxsize=256)
def foreign_language(text: str) -> str | None:
    """The ISO 639 code of the text's language, if that is clearly not one of FLAN-T5's."""
    if len(_ENGLISH_WORD.findall(text)) * _CHARACTERS_PER_ENGLISH_WORD >= len(text):
        return None  # The identifier takes a second to load, and most runs need none.
    import py3langid

    words = re.sub(r"(?<!\S)[^\s/@_\d]*+[/@_\d]\S*+", "", text)  # not addresses, codes or figures
    scores = dict(py3langid.rank(words.lower()))
    best = max(scores, key=scores.__getitem__)
    known = max(scores[language] for language in (*_FLAN_LANGUAGES, *_LIKE_ENGLISH))
    return best if scores[best] - known >= _LEAST_LOG_ODDS else None


@dataclass(frozen=True)
class Legible:
    """Wraps a judge, so that a row whose text the model cannot read gets unknown evidence.

    A question needs an answer, so it is judged all the same, and its evidence carries the cause.
    """

    judge: Scorer
    setup: Setup
    cause: Callable[[str], str | None]

    def __call__(self, claims: Sequence[Claim]) -> Findings:
        texts = [f"{claim.passage}\n{claim.question}".strip() for claim in claims]
        causes = {text: self.cause(text) for text in set(texts)}
        skipped = [
            causes[text] and claim.kind in ("text", "value")
            for claim, text in zip(claims, texts, strict=True)
        ]
        asked = [claim for claim, skip in zip(claims, skipped, strict=True) if not skip]
        answers = iter(self.judge(asked) if asked else ())
        findings = [UNKNOWN if skip else next(answers) for skip in skipped]
        return [
            one._replace(unreadable=cause) if cause and isinstance(one, Evidence) else one
            for one, cause in zip(findings, map(causes.get, texts), strict=True)
        ]
