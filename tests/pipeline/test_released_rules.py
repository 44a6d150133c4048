"""A profile and a student that release 0.1.0 wrote give what they gave, from the same prompts."""

import gzip
import json
from pathlib import Path

import pytest

from neithernor import Reasoner

RELEASED = Path(__file__).parent / "released"
RULE = {
    "atoms": {"pet": "it is about cats or dogs", "ill": "Is it ill?", "vet": {"keywords": ["vet"]}},
    "rule": "pet AND (ill OR vet)",
}
TEXTS = [
    f"{pet} {state} {n}"
    for n in range(5)
    for pet in ("dogs", "cars")
    for state in ("ill", "vet", "fine")
]
ROWS = [{"text": text, "label": "dogs" in text and "fine" not in text} for text in TEXTS]
pytestmark = pytest.mark.filterwarnings("ignore::neithernor.errors.NeitherNorWarning")


def score(prompt):
    text, _, query = prompt.partition("\n")
    assert "unknown" not in query and ("cats" in query) == ("dogs" in query)
    return 0.85 if ("dogs" if "dogs" in query else "ill") in text else 0.15


def test_a_profile_keeps_its_prompts_and_its_decisions(server):
    server.score = score
    reasoner = Reasoner(base_url=server.url, profile=RELEASED / "profile-2.json")
    rows, then = (
        reasoner.screen(ROWS[:6], RULE, text="text"),
        json.loads((RELEASED / "screened.json").read_text()),
    )
    assert [row["decision"] for row in rows] == [row["decision"] for row in then["profile"]]
    assert [row["probability"] for row in rows] == pytest.approx(
        [row["probability"] for row in then["profile"]]
    )


def test_a_student_gives_its_scores(tmp_path):
    (file := tmp_path / "student").write_bytes(
        gzip.decompress((RELEASED / "student-1.gz").read_bytes())
    )
    rows = Reasoner("no/such-model").screen(
        ROWS[:6], RULE, text="text", student=file, decide="likelier"
    )
    then = json.loads((RELEASED / "screened.json").read_text())["student"]
    assert [row["decision"] for row in rows] == [row["decision"] for row in then]
    assert [row["pet"] for row in rows] == pytest.approx([row["pet"] for row in then], abs=0.02)
