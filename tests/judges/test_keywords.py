import json

import pytest

from neithernor import Reasoner
from neithernor.errors import NeitherNorError
from neithernor.judges.pattern import Keywords
from neithernor.review.keys import digest


def find(keyword, text):
    return Keywords([keyword]).find(text, timeout=60)


def decisions(keywords, rows, text="text"):
    rule = {"atoms": {"it": {"keywords": keywords}}, "rule": "it"}
    return [row["decision"] for row in Reasoner().screen(rows, rule, text=text)]


@pytest.mark.parametrize(
    "forms",
    [
        [
            "Crohn's disease",
            "CROHN’S\xa0disease",
            "Crohnʼs disease",
            "Crohn´s\ndisease",
            "Crohn`s disease",
        ],
        ["double-blind", "double\u2010blind", "double–blind", "double blind", "double\u2011blind"],
        ["fibrosis", "ﬁbrosis", "fi\xadbro\xadsis", "fibro\u200bsis", "ＦＩＢＲＯＳＩＳ"],
        ["Straße", "STRASSE"],
        ["CO2", "CO₂"],
        ["μg", "µg"],
        ["İzmir", "izmir"],
    ],
)
def test_any_form_of_a_keyword_finds_any_other_and_quotes_it(forms):
    for keyword in forms:
        for form in forms:
            assert find(keyword, f"Ofﬁce no\xadtes… {form}, they say.") == form


@pytest.mark.parametrize(
    ("keyword", "text", "found"),
    [
        ("退款", "订单123退款了", "退款"),
        ("退款", "iPhone退款2", "退款"),
        ("환불", "환불을 원합니다", "환불"),
        ("サーバー", "Webサーバー2台", "サーバー"),
        ("iPhone", "iPhone을 샀다", "iPhone"),
        ("reimburs*", "Not Reimbursed.", "Reimbursed"),
        ("*itis", "with colitis", "colitis"),
        ("*退款", "全额退款", "退款"),
        pytest.param("*itis", "退" * 500_000, None, id="a long text without spaces"),
        ("fibrosis", "liver fibro-\nsis", "fibrosis"),
        ("double-blind", "double-\nblind", "double-\nblind"),
        ("Botox", "Botox™ works¹", "Botox"),
        ("works", "Botox™ works¹", "works"),
        ("cat", "category, bobcat, cat5", None),
        ("ano", "un año", None),
        ("HER2-", "HER2 positive", None),
    ],
)
def test_words_end_where_their_script_ends_them(keyword, text, found):
    assert find(keyword, text) == found


@pytest.mark.filterwarnings("ignore:'text' is empty")
def test_keywords_are_found_through_markup_and_messages():
    texts = ["Crohn&#39;s disease", "<p><i>Crohn's</i> disease</p>", "<p>&nbsp;</p>"]
    texts += [[{"role": "user", "content": "Topic:\nCrohn's\tdisease"}], "<p title='x'>Gout</p>"]
    found = decisions(["Crohn's disease", "title"], [{"text": text} for text in texts])
    assert found == ["yes", "yes", "unsure", "yes", "no"]


@pytest.mark.parametrize("atom", [{"keywords": ["heart failure"]}, {"regex": r"heart\sfailure"}])
def test_a_match_crosses_a_line_break_but_not_two_columns(atom):
    rows = [{"a": "On the heart", "b": "failure to enrol"}, {"a": "A", "b": "In heart\nfailure"}]
    found = Reasoner().screen(rows, {"atoms": {"it": atom}, "rule": "it"}, text=["a", "b"])
    assert [row["decision"] for row in found] == ["no", "yes"]


@pytest.mark.parametrize(
    ("atom", "quote"),
    [({"regex": "ordered.*late"}, "ordered it. It came late"), ({"keywords": ["café"]}, "Café")],
)
def test_the_quote_is_the_matching_text(atom, quote):
    rows = [{"text": "Hello there. We ordered it. It came late. Cafe\u0301 closed."}]
    rule = {"atoms": {"it": atom}, "rule": "it"}
    (row,) = Reasoner().screen(rows, rule, text="text", quotes=True)
    assert row["quotes"] == f'it: "{quote}"'


@pytest.mark.parametrize(
    "keyword",
    [
        "a OR b",
        "HIV AND TB",
        "cat NOT dog",
        "a adj2 b",
        "wom?n",
        "random$",
        '"a b"',
        "a|b",
        "a[tiab]",
    ],
)
def test_search_syntax_is_refused_with_ours(keyword):
    with pytest.raises(NeitherNorError, match=r"search syntax.*\[refund, money back"):
        decisions([keyword], [{"text": "a"}])


def test_keywords_that_only_resemble_search_syntax_are_found():
    words = ["why?", "C#", "US$", "DO NOT RESUSCITATE", "salt and pepper", "watch?v=", "OR nurse"]
    assert decisions(words, [{"text": word} for word in words]) == ["yes"] * len(words)


def test_profiles_name_keywords_as_release_d210dd7_did():
    edge = r"[^\W\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
    stored = rf"(?i)(?<!{edge})a\-b[\s-]+c\w*(?!{edge})|(?<!{edge})退款(?!{edge})"
    assert Keywords(["a-b c*", "退款"]).setup.pattern == stored


@pytest.mark.filterwarnings("ignore:.* is empty in")
@pytest.mark.parametrize(
    ("name", "table", "content"),
    [
        ("a.csv", "abstract,n\n<p>Naps &amp; tea</p>,1\nTea,2\n", "<p>Naps &amp; tea</p>"),
        ("a.csv", "abstract,n\n<p/>,1\nTea,2\n", "<p/>"),
        ("a.jsonl", '{"abstract": ["Naps"]}\n{"abstract": "Tea"}\n', '["Naps"]'),
        (
            "a.nbib",
            "PMID- 1\nTI  - Naps\nIS  - a\nIS  - b\nAID - 10.1/x [doi]\n\nPMID- 2\nAB  - Tea\n",
            "Naps 1 a b 10.1/x [doi]",
        ),
    ],
)
def test_stored_labels_still_know_a_row_by_its_text_as_written(run, tmp_path, name, table, content):
    (tmp_path / name).write_text(table)
    (tmp_path / "r.yaml").write_text("atoms: {it: {keywords: [naps]}}\nrule: it")
    events = [
        {"format": "neithernor-labels", "version": 1},
        {"event": "label", "row": digest(content, 0), "label": "include", "reason": "chosen"},
    ]
    (tmp_path / "l.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    flags = ["--text", "abstract", "--rule", tmp_path / "r.yaml", "--labels", tmp_path / "l.jsonl"]
    assert run("review", tmp_path / name, *flags, "--export", tmp_path / "o.jsonl").status == 0
    exported = map(json.loads, (tmp_path / "o.jsonl").read_text().splitlines())
    assert [row["label"] for row in exported] == ["1", None]
