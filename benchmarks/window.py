"""Whether one sentence is found in a text that is past the default model's window, with no flags.

    python benchmarks/window.py DATA --words 900 6000

Twelve sentences are planted at random places among abstracts. The rule has an atom for each, and
one for each of three sentences that are not there.
"""

import argparse
import csv
import random
import warnings
from pathlib import Path

from neithernor import Reasoner

PLANTED = {
    "the study took place in Oslo": "The study was carried out in Oslo.",
    "a charity paid for the work": "The work was funded by a charity.",
    "the authors thank their nurses": "We thank our nurses for their help.",
    "a freezer broke down": "One freezer failed during the summer.",
    "the data are public": "All data are openly available online.",
    "a patient sued the hospital": "One patient filed a lawsuit against the hospital.",
    "the lab was flooded": "A flood damaged our laboratory in May.",
    "the authors apologise": "We apologise for the delay in publishing.",
    "volunteers got free meals": "Volunteers were given free lunches.",
    "a robot handled the samples": "The samples were handled by a robot.",
    "the paper won a prize": "This paper received the society's annual award.",
    "the text mentions a violin": "The first author also plays the violin.",
}
ABSENT = ("the study took place in Lima", "a fire broke out", "the text mentions a horse")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--words", type=int, nargs="+", default=[900, 6000])
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    with (given.data / "hallmarks" / "abstracts.csv").open(encoding="utf-8") as file:
        filler = " ".join(row["abstract"] for row in csv.DictReader(file)).split()
    for count in given.words:
        draw = random.Random(given.seed)
        start = draw.randrange(len(filler) - count)
        sentences = [f"{one}." for one in " ".join(filler[start : start + count]).split(" . ")]
        for sentence in PLANTED.values():
            sentences.insert(draw.randrange(len(sentences)), sentence)
        rule = " AND ".join([*PLANTED, *ABSENT])
        (row,) = Reasoner().screen([{"text": " ".join(sentences)}], rule, text="text")
        missed = [f"{atom} ({row[atom]})" for atom in PLANTED if (row[atom] or 0) < 0.5]
        invented = [atom for atom in ABSENT if (row[atom] or 0) >= 0.5]
        print(f"{count:,} words: {len(PLANTED) - len(missed)} of {len(PLANTED)} found", *missed)
        print(f"  {len(invented)} of {len(ABSENT)} absent ones found", *invented)


if __name__ == "__main__":
    main()
