"""Text that the model cannot read, on a real FLAN-T5."""

import pytest
from models import T5

from neithernor import Reasoner
from neithernor.errors import NeitherNorWarning
from neithernor.judges.legibility import foreign_language

SPANISH = "El paquete llegó roto y quiero un reembolso."


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (SPANISH, "es"),
        ("Barangnya rusak dan saya minta uang kembali.", "id"),
        ("Das Paket kam beschädigt an.", None),
        ("Lmao bro. 😎😎", None),
        ("Staphylococcus aureus in vitro, ad libitum", None),
        ("https://ejemplo.es/el-paquete-esta-roto", None),
    ],
)
def test_only_a_clearly_unknown_language_is_caught(text, language):
    assert foreign_language(text) == language


@pytest.mark.parametrize("more", [{}, {"decide": "likelier"}, {"budget": 5}])
def test_an_unreadable_row_is_unsure_unless_a_condition_settles_it(more):
    texts = [SPANISH, "The parcel came late, and it was 坏的.", "包裹到了就坏了", SPANISH]
    rows = [{"text": text, "paid": paid} for text, paid in zip(texts, (9, 9, 9, 0), strict=True)]
    rule = "paid > 0 AND the parcel is broken"
    with pytest.warns(NeitherNorWarning, match="3 rows could not be read"):
        found = Reasoner(T5).screen(rows, rule, text="text", **more)
    assert [row["decision"] for row in found] == ["unsure", "unsure", "unsure", "no"]
    assert {(row["error"], row["missing"]) for row in found} == {(None, None)}
    assert "language (es). Use a multilingual model" in found[0]["decided_by"]
    assert "no tokens for a part of the text (坏 的)" in found[1]["decided_by"]


def test_a_stronger_judge_reads_what_the_model_cannot():
    reasoner = Reasoner(T5, escalate=lambda claims: [0.99] * len(claims))
    (row,) = reasoner.screen([{"text": SPANISH}], "the parcel is broken", text="text")
    assert row["decision"] == "yes"


def test_a_question_is_answered_with_a_note():
    result = Reasoner(T5).ask("¿Qué animales pueden volar por el cielo?", ["águilas", "vacas"])
    assert any("language (es)" in note for note in result.notes)
