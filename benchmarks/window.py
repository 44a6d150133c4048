"""How far past its nominal 512 tokens the default model's evidence holds.

    python benchmarks/window.py DATA

One sentence that settles a statement is put at a random place among abstracts. Each text is asked
about a true and a false statement.
"""

import csv
import random
import sys
from pathlib import Path
from statistics import fmean

from neithernor import Claim
from neithernor.backends.local import tokens
from neithernor.judges.opening import Opener
from neithernor.judges.resources import Resources
from neithernor.judges.settings import JudgeSettings

CITIES = ["Oslo", "Lima", "Cairo", "Tokyo", "Dublin", "Madrid"]
WORDS = (230, 480, 900)


def main(data: Path) -> None:
    tokens.T5_WINDOW = 4096
    with (data / "hallmarks" / "abstracts.csv").open(encoding="utf-8") as file:
        filler = " ".join(row["abstract"] for row in csv.DictReader(file)).split()
    resources = Resources()
    judge = Opener(JudgeSettings(no_cache=True), None, resources).judge
    for count in WORDS:
        draw, claims = random.Random(0), []
        for city, other in zip(CITIES, reversed(CITIES), strict=True):
            start = draw.randrange(len(filler) - count)
            sentences = " ".join(filler[start : start + count]).split(" . ")
            place = int(draw.random() * len(sentences))
            sentences.insert(place, f"The study was carried out in {city}")
            text = ". ".join(sentences)
            claims += [
                Claim(f"the study took place in {c}", passage=text, kind="text")
                for c in (city, other)
            ]
        resources.meter.usage.tokens = 0
        scores = [evidence.score for evidence in judge(claims)]
        right = sum((score >= 0.5) == (n % 2 == 0) for n, score in enumerate(scores))
        print(
            f"{resources.meter.usage.tokens // len(claims):,} tokens: "
            f"{right} of {len(claims)} right, "
            f"mean score {fmean(scores[::2]):.2f} if true and {fmean(scores[1::2]):.2f} if false"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
