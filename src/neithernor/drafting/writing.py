"""Writes a draft as a YAML rule file, with each atom under the sentence that it came from."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import yaml

from neithernor.drafting import old_vocabulary as v
from neithernor.drafting.sources import Source, Sources
from neithernor.parsing.rule_files import NOTHING, TOP_KEYS

CHECK = "CHECK"
# A result's own columns, and those that tables to screen often have.
_TAKEN = {"decision", "probability", "decided_by", "error", "quotes", *TOP_KEYS, *NOTHING} | {
    *("id", "title", "abstract", "text", "body", "year", "date", "label", "included", "language"),
    *("author", "authors", "keywords", "status", "type", "url", "doi", "subject", "notes", "note"),
}
_EMPTY = (v.DETERMINERS | v.PREPOSITIONS | v.FINITE_AUXILIARIES | v.BE | v.RELATIVES) | (
    v.CONJUNCTIONS | v.PRONOUNS | {"study", "involves", "contains", "participants", "done"}
)


def names_for(wordings: Sequence[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """A short name for each wording, from the words that set it apart from the others."""
    bare = {
        text: re.sub(r"\(.*?(?:\)|$)|,? (?:such as|e\.g\.).*", "", text.lower())
        for text in wordings
    }
    words = {
        text: [w for w in re.findall(r"[^\W_]+", bare[text]) if w not in _EMPTY]
        for text in wordings
    }
    uses = Counter(word for own in words.values() for word in set(own))
    used = {str(name).casefold() for name in (*taken, *_TAKEN)}
    names = {}
    for text, own in words.items():
        own = list(
            dict.fromkeys(own[text.startswith("the ") and len(own) > 2 and uses[own[0]] > 1 :])
        )
        rarest = min((uses[word] for word in own), default=0)
        chosen = [word for word in own if uses[word] == rarest][-3:]
        if rarest > 1 or "_".join(chosen) in used or "".join(chosen).isdecimal():
            chosen = sorted(sorted(own, key=uses.__getitem__, reverse=True)[-3:], key=own.index)
        stem = "_".join(chosen)[:40] or "atom"
        numbered = (f"{stem}_{number}" for number in range(2, len(used) + 3))
        names[text] = stem if stem not in used else next(n for n in numbered if n not in used)
        used.add(names[text])
    return names


def comment(text: str, indent: str = "") -> list[str]:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return [f"{indent}# {line}" for line in textwrap.wrap(printable, 10_000)]


def entry(data: Mapping[str, Any], indent: str = "") -> list[str]:
    text = yaml.safe_dump(dict(data), allow_unicode=True, sort_keys=False, width=10**9)
    return [
        indent + ("  " + line if line.startswith("- ") else line) for line in text.split("\n")[:-1]
    ]


def atom_lines(
    specs: Mapping[str, Any], wordings: Mapping[str, str], sources: Sources
) -> list[str]:
    """`specs` and `wordings` are by name. A sentence that gave no atom is still shown, in place."""
    by_source: dict[Source | None, list[str]] = {}
    for name in specs:
        found = sources.of_atom.get(wordings.get(name, ""), [])
        by_source.setdefault(found[0] if found else None, []).append(name)
    lines = ["atoms:"]
    lines += [line for name in by_source.get(None, []) for line in entry({name: specs[name]}, "  ")]
    for source in sources.read:
        lines += [""] * (len(lines) > 1 and not lines[-1].lstrip().startswith("#"))
        lines += comment(source.text, "  ")
        lines += [line for doubt in source.doubts for line in comment(f"{CHECK}: {doubt}.", "  ")]
        for name in by_source.get(source, []):
            lines += entry({name: specs[name]}, "  ")
    return lines
