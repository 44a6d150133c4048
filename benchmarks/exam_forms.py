"""How many pointing options resolve, and whether parsing time grows with length alone.

Usage: python benchmarks/exam_forms.py DATA_FOLDER

Which options point, and at what, is decided here by patterns that share no code with the parser.
They miss some wordings; the options that they do flag are checked for their meaning.
"""

import json
import re
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import product
from pathlib import Path

from neithernor.errors import RowError
from neithernor.parsing.question import read_question
from neithernor.parsing.reading import Reading
from neithernor.records.question import Question

ROMANS = ["i", "ii", "iii", "iv", "v"]
LETTERS = ["a", "b", "c", "d", "e"]
DIGITS = ["1", "2", "3", "4", "5"]
LABELS = {"roman_ref": ROMANS, "letter_ref": LETTERS, "digit_ref": DIGITS}
GLUE = {"and", "or", "nor", "only", "both", "either", "neither", "not", "but", "above", "options"}
GLUE |= {"is", "are", "true", "correct"}
ASKS_WHAT_IS_NOT = re.compile(r"which[^.?]* not [^.?]*\?", re.IGNORECASE)
WHOLE_LIST = re.compile(
    r"(all|none|any|both|neither|either)(\.?$|( of)?( the)? (above|these|them|options))"
)


def expectation(option: str, row: dict) -> set[int] | str | None:
    """The places that an option names, or a word for what it should mean. None if it is plain."""
    text = option.strip().lower()
    words = re.findall(r"\w+", text)
    if row["family"] in ("tf_tuple", "wrong_pair"):
        return {n for n, cell in enumerate(text.split(", ")) if cell in ("true", "wrong")}
    if found := WHOLE_LIST.match(text):
        return "none" if found[1] in ("none", "neither") else "several"
    labels = LABELS.get(row["family"], [])
    named = {labels.index(word) for word in words if word in labels}
    if named and set(words) <= GLUE.union(labels):
        return "none" if "nor" in words else named
    others = [re.sub(r" (only|alone)$", "", c.strip(". ").lower()) for c in row["choices"]]
    repeats_two = sum(other in text for other in others if other != text.strip(". ")) > 1
    if repeats_two and words[0] in ("both", "either", "neither"):
        return "none" if words[0] == "neither" else "several"
    return None


def resolves(index: int, expected: set[int] | str, reading: Reading, row: dict) -> bool:
    """Whether picking just what the option names makes it the one valid option."""
    if row["choices"][index].strip() in reading.atoms:
        return False
    if row["family"] == "letter_ref":
        order = [choice.strip() for choice in row["choices"]]
    else:
        text = " ".join(row["question"].split())
        order = sorted(reading.atoms, key=lambda atom: place_in(text, atom))
    is_negative = bool(ASKS_WHAT_IS_NOT.search(row["question"])) and " not " not in reading.stem
    for values in product([True, False], repeat=len(reading.atoms)):
        holds = dict(zip(reading.atoms, values, strict=True))
        valid = [n for n, option in enumerate(reading.options) if option.evaluate(holds)]
        picked = {n for n, atom in enumerate(order) if holds.get(atom, is_negative) != is_negative}
        wanted = {"none": not picked, "several": len(picked) > 1}
        if valid == [index] and wanted.get(str(expected), picked == expected):
            return True
    return False


def place_in(text: str, atom: str) -> int:
    """Where a statement stands: after a label, and not as the start of a longer one."""
    found = list(re.finditer(rf"[.)|] ?{re.escape(' '.join(atom.split()))}(?![\w,])", text))
    return found[-1].start() if found else len(text)


def print_resolved(path: Path) -> None:
    pointing, resolved, missed = Counter(), Counter(), []
    for line in path.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        reading = read_question(Question(question=row["question"], choices=row["choices"]))
        for index, option in enumerate(row["choices"]):
            if (expected := expectation(option, row)) is not None:
                pointing.update([row["family"], "all"])
                if resolves(index, expected, reading, row):
                    resolved.update([row["family"], "all"])
                else:
                    missed.append(f"{row['id']}: {option}")
    print("| Family | Pointing options | Resolved | Share |\n|---|---|---|---|")
    for family in [*sorted(pointing.keys() - {"all"}), "all"]:
        count, total = resolved[family], pointing[family]
        print(f"| {family} | {total} | {count} | {count / total:.1%} |")
    print("\nNot resolved:", *missed, sep="\n  ")


def print_growth() -> None:
    print("\n| Repeated text | Place | 100,000 characters | 990,000 |\n|---|---|---|---|")
    for piece in ("1. ", "I. x II. y ", "a ", " ", "\n", "(", "not ", "a AND ", "Which of. ", "9"):
        for place in ("question", "last statement", "option"):
            seconds = []
            for size in (100_000, 990_000):
                filler = piece * (size // len(piece))
                text = {"question": f"{filler} 1. x 2. y", "last statement": f"1. x 2. y {filler}."}
                choices = (f"x{filler}x" if place == "option" else "1 only", "2 only", "Both")
                question = Question(question=text.get(place, "Which?"), choices=choices)
                start = time.process_time()
                with suppress(RowError):
                    read_question(question)
                seconds.append(f"{time.process_time() - start:.2f} s")
            print(f"| `{piece!r}` | {place} | {' | '.join(seconds)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print_resolved(Path(sys.argv[1]) / "exams" / "mmlu-compound.jsonl")
    print_growth()
