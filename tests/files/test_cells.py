import numpy as np
import pytest

from neithernor.files.cells import SheetError, has_no_text, readable_text, truth

STAND_INS = [
    "NA",
    "n/a",
    "#N/A",
    "<NA>",
    "nan",
    "NULL",
    "None",
    "\\N",
    "[deleted]",
    "[No abstract available]",
    "(no abstract available.)",
    "NO ABSTRACT",
    "Abstract not available",
]
UNREADABLE = ["", " ", "-", "...", "?!", "—", "***", "\u200b", "\ufeff\u2060", "\u3164", "\u200bNA"]
NOT_TEXT = [
    None,
    float("nan"),
    [],
    {},
    [""],
    {"a": [None, "NA"]},
    "[]",
    '["", "-"]',
    np.array([]),
    SheetError("#DIV/0!"),
    "<jats:p/>",
    "<p>&nbsp;</p>",
    "<p>[No abstract available]</p>",
    [{"role": "user", "content": ""}],
]
TEXTS = [
    "Sleep.",
    "no",
    "0",
    0,
    False,
    "😡",
    "❤️",
    "‼️",
    "\U0001fa77",
    ":)",
    "<b>",
    "<p>a</p>",
    "睡眠",
    "Na levels",
    "deleted",
    "No abstract available, but the trial was about sleep.",
    ["", "a"],
    {"a": 1},
]


@pytest.mark.parametrize("cell", [*STAND_INS, *UNREADABLE, *NOT_TEXT], ids=ascii)
def test_a_stand_in_for_a_missing_text_is_no_text(cell):
    assert has_no_text(cell)


@pytest.mark.parametrize("cell", TEXTS, ids=ascii)
def test_short_texts_and_emoji_are_text(cell):
    assert not has_no_text(cell)


def test_a_cell_that_spells_very_deep_lists_is_judged_as_written():
    assert not has_no_text("[" * 900 + "1" + "]" * 900)


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("Crohn&#39;s &amp; Crohn&amp;#x27;s R&amp;D;", "Crohn's & Crohn's R&D;"),
        ("<jats:p><jats:italic>Crohn's</jats:italic> disease</jats:p>", "Crohn's disease"),
        (
            "<h4>Aim</h4>Sleep<br>and p <0.05 or a<b and c>d",
            "Aim\nSleep\nand p <0.05 or a<b and c>d",
        ),
        ("&lt;i&gt;E. coli&lt;/i&gt;", "E. coli"),
        ("<code>&lt;i&gt;x&lt;/i&gt;</code>", "<i>x</i>"),
        ("<style>p {color: red}</style><!-- a --><P class='a>b'>Hi</P>", "Hi"),
        ("10<sup>3</sup> of CO<sub>2</sub> in adults<sup>1</sup>", "10^3 of CO2 in adults 1"),
        ("<p>Hi <script>steal()</script></p>", "Hi <script>steal()</script>"),
        ([{"role": "user", "content": "Topic:\nsleep"}], "user: Topic:\nsleep"),
        ('[{"from": "gpt", "value": "a\\tb"}]', "gpt: a\tb"),
        ([{"role": "user", "content": [{"type": "text", "text": "Hi"}]}], "user: Hi"),
        ({"subject": "Late", "days": 3, "note": None}, "subject: Late\ndays: 3"),
        (np.array(["One.", "<b>Two</b>."]), "One.\nTwo."),
        ("\x1b[1;31merror\x1b[0m: full", "error: full"),
        ('["half \\ud800"]', "half \\ud800"),
        (np.float32(0.1), "0.1"),
    ],
)
def test_a_judge_gets_the_text_that_a_reader_sees(cell, text):
    assert readable_text(cell) == text


@pytest.mark.parametrize(
    "text",
    [
        "  Doses <5 mg and >2 mg,\r\n\n if a<b and c>d. ",
        "Use the <b> tag on List<String>, says <ann@example.org>. I <3 it ->",
        "AT&T, R&D; https://example.org/?a=1&copy=2&reg=3",
        "[1]",
        "[Sleep in 'night' nurses]",
        "{'a set'}",
        pytest.param("[" * 800 + '"deep"' + "]" * 800, id="deep"),
    ],
)
def test_plain_text_is_unchanged(text):
    assert readable_text(text) == text


@pytest.mark.parametrize("opening", ["<a ", '<a b="', "<!--", "<style>", "&a", "<a b=c "])
def test_a_long_run_of_unclosed_markup_is_kept(opening):
    text = opening * (500_000 // len(opening))
    assert readable_text(f"<p>{text}") == text.strip()


@pytest.mark.parametrize(
    ("notes", "label"),
    [
        ("Cited by: 3; ASReview_relevant", True),
        ("<p>ASReview_irrelevant</p>", False),
        ("ASReview_not_seen", None),
        ('RAYYAN-INCLUSION: {"A"=>"Excluded", "B"=>"Excluded"} | RAYYAN-LABELS: x', False),
        ('RAYYAN-INCLUSION: {"A"=>"Included", "B"=>"Excluded"}', None),
    ],
)
def test_other_programs_labels_are_read_from_notes(notes, label):
    assert truth(notes) is label


def test_a_label_may_be_typed_in_full_width():
    assert [truth(cell) for cell in ("１", "ｎｏ")] == [True, False]
