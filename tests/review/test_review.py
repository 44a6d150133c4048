import csv
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import pandas as pd
import pytest

from neithernor import Reasoner, RunError
from neithernor.backends.onnx.embedder import Embedder
from neithernor.errors import NeitherNorWarning
from neithernor.review.learner import LOOKAHEAD, TEACHING_ROWS

RULE = {
    "atoms": {"late": "the parcel is delayed", "angry": "the writer is furious"},
    "rule": "late AND NOT angry",
}
JUDGE = """
def judge(claims):
    cue = {"the parcel is delayed": "overdue", "the writer is furious": "furious"}
    return [0.9 if cue[claim.atom] in claim.passage else 0.1 for claim in claims]
"""
exec(JUDGE, names := {})
judge = names["judge"]


def tickets(count=120):
    """One in six is relevant. Only the first of those shares a word with the rule."""
    dice, filler = random.Random(0), [f"word{letter}" for letter in "abcdefghijklmnopqrst"]
    topics = ["overdue shipment", "invoice", "password reset", "furious refund", "sizes", "thanks"]
    texts = [f"{topics[n % 6]} {' '.join(dice.sample(filler, 3))} n{n}" for n in range(count)]
    texts[0] += " parcel delayed"
    return pd.DataFrame({"text": texts, "wanted": [int(n % 6 == 0) for n in range(count)]})


@pytest.fixture
def opened(tmp_path):
    def review(table=None, judge=judge, rule=RULE, background=False, **settings):
        table, labels = tickets() if table is None else table, tmp_path / "labels.jsonl"
        return Reasoner(judge=judge).review(
            table, rule, text="text", labels=labels, background=background, **settings
        )

    return review


def read(review, count):
    rows = []
    for _ in range(count):
        rows.append(row := review.next())
        review.label(row.number, "include" if "overdue" in row.text else "exclude")
        review.refit()
    return rows


def test_it_starts_from_the_wording_and_learns_from_the_labels_alone(opened):
    with opened() as review:
        rows = read(review, 25)
        assert rows[0].number == 0
        assert review.progress().included == 20
        assert review.progress().judged == 0


def test_a_row_stays_until_it_is_labelled_and_undo_brings_it_back(opened):
    with opened() as review:
        assert review.undo() is None
        first = review.next()
        review.judge(), review.refit()
        assert review.next().number == first.number
        review.label(first.number, "exclude")
        second = review.next()
        assert second.number != first.number
        assert review.undo().label is None
        assert review.next().number == first.number
        review.label(first.number, "skip")
        assert review.next().number == second.number
        assert review.progress().skipped == (first.number,)


def test_a_profile_does_not_calibrate_the_stronger_judges_scores():
    def hesitant(claims):
        return [0.6 if "overdue" in claim.passage else 0.4 for claim in claims]

    table, rule = tickets(), "the parcel is delayed"
    profile = Reasoner(judge=hesitant).fit_rule(table, rule, text="text", base_rate={rule: 0.3})
    reasoner = Reasoner(judge=hesitant, profile=profile, escalate=judge)
    with reasoner.review(table, rule, text="text", labels=None, background=False) as review:
        review.next()
        review.judge()
        assert review.row(0).probability == pytest.approx(0.9)


def test_a_correction_overrules_the_judge(opened):
    with opened() as review:
        assert review.next().probability is None
        assert review.next().atoms["late"].status == "not judged yet"
        review.judge()
        assert review.row(0).probability == pytest.approx(0.81)
        review.correct(0, "angry", False)
        atom = review.row(0).atoms["angry"]
        assert (atom.probability, atom.corrected) == (pytest.approx(0.1), False)
        assert review.row(0).probability == pytest.approx(0.9)
        assert review.undo().probability == pytest.approx(0.81)
        review.correct(0, "angry", True)
        assert (review.row(0).decision, review.row(0).probability) == ("no", 0)


def test_it_resumes_where_it_was(opened):
    with opened() as review:
        read(review, 7)
        review.correct(3, "late", True)
        before = review.next(), review.progress(), review.row(3)
    with opened() as review:
        assert (review.next(), review.progress(), review.row(3)) == before


def test_the_row_on_show_comes_back_though_the_judge_must_start_again(opened):
    def only_forty(claims):
        return [0.99 * ("n40" in c.passage and "delayed" in c.atom) for c in claims]

    with opened(judge=only_forty) as review:
        while review.judge(120):
            review.refit()
        review.correct(40, "late", True), review.refit()
        assert review.next().number == 40
        review.undo()
    with opened() as review:
        assert review.next().number == 40


def test_what_the_judge_says_of_a_sample_moves_rows_that_it_never_read(opened):
    def billing(claims):
        return [0.05 + 0.9 * ("invoice" in c.passage and "delayed" in c.atom) for c in claims]

    with opened(tickets(240), judge=billing) as review:
        while review.embed():
            pass
        review.judge(TEACHING_ROWS), review.refit()
        rows = []
        for _ in range(30):
            rows.append(review.next())
            review.label(rows[-1].number, "skip")
    unread = ["invoice" in row.text for row in rows if row.probability is None]
    assert sum(unread) > 0.75 * len(unread) > 0


def test_without_the_embedder_it_goes_by_words(opened, monkeypatch):
    def offline(*_, **__):
        raise RunError("no network")

    monkeypatch.setattr(Embedder, "__call__", offline)
    with opened() as review:
        with pytest.warns(NeitherNorWarning, match="without their meaning: no network"):
            assert not review.embed()
        assert read(review, 3)[0].number == 0


def test_rows_that_a_condition_excludes_come_last_and_need_not_be_read(opened):
    rule = RULE | {"rule": "year >= 2010 AND late"}
    with opened(tickets(30).assign(year=[2000] * 20 + [2020] * 9 + [None]), rule=rule) as review:
        assert {row.number for row in read(review, 10)} == set(range(20, 30))
        assert review.progress().advice.stop
        assert (review.next().decision, review.next().probability) == ("no", 0)
        assert review.next().atoms["late"].status == "not needed"


def test_keywords_are_known_on_every_row_from_the_start(opened):
    rule = {"atoms": {"bill": {"text": "about money", "keywords": ["invoice"]}}, "rule": "bill"}
    with opened(rule=rule) as review:
        assert "invoice" in review.next().text
        assert [review.row(number).probability for number in (0, 1)] == [0, 1]


def test_the_row_on_show_gets_quotes_for_its_true_atoms(opened):
    table = pd.DataFrame({"text": ["Hello there. My order is overdue. Please look into it."]})
    with opened(table, background=True) as review:
        review.next(), review.wait()
        quotes = {name: atom.quote for name, atom in review.next().atoms.items()}
    assert quotes == {"late": "My order is overdue.", "angry": None}


def test_labels_follow_their_rows_through_a_changed_table(opened):
    with opened() as review:
        review.label(0, "include"), review.label(1, "exclude")
    with opened(tickets()[::-1].assign(note="new")) as review:
        assert (review.row(119).label, review.row(0).label) == ("include", None)
    with (
        pytest.warns(NeitherNorWarning, match="1 of its 2 labels"),
        opened(tickets()[1:]) as review,
    ):
        assert (review.progress().included, review.progress().excluded) == (0, 1)
    with pytest.raises(RunError, match="none of the 2 labels"):
        opened(tickets()[2:])
    with pytest.warns(NeitherNorWarning, match="2 of its 2 labels"), opened() as review:
        assert review.row(0).label == "include"
    with pytest.warns(NeitherNorWarning, match="another rule"):
        opened(rule="it is late").close()


@pytest.mark.parametrize("texts", [["a"], ["", "one", "two"], ["延迟的包裹", "包裹到了", "x"]])
def test_odd_tables_are_read_to_the_end_with_empty_rows_last(opened, texts):
    with opened(pd.DataFrame({"text": texts})) as review:
        for label in ["include", "exclude", "exclude"][: len(texts)]:
            row = review.next()
            review.judge(), review.label(row.number, label), review.refit()
        assert (row.text == "") == ("" in texts)
        assert review.next() is None
        assert review.progress().advice.stop
        assert review.progress().random == len(texts)


def test_texts_with_no_spaces_are_matched_by_their_characters(opened):
    texts = [f"请问第{n}号鞋子有没有别的颜色" for n in range(20)] + ["我的包裹已经延迟三天了"]
    with opened(pd.DataFrame({"text": texts}), rule="包裹延迟") as review:
        assert review.next().number == 20


def test_no_stop_is_advised_until_skipped_rows_and_those_with_no_text_are_decided(opened):
    with opened(pd.concat([tickets(180), pd.DataFrame({"text": [""] * 5})])) as review:
        review.label(174, "skip")
        rows = read(review, 25)
        while rows[-1].text:
            assert not review.progress().advice.stop
            review.label(
                (row := review.next()).number, "include" if "overdue" in row.text else "exclude"
            )
            rows.append(row)
        assert [row.reason for row in read(review, 4)] == ["textless"] * 4
        assert review.progress().unread > 0
        assert "decide 1 more" in review.progress().advice.message
        assert not review.progress().advice.stop
        review.label(174, "include")
        assert review.progress().advice.stop


def test_an_unsure_row_names_what_is_missing_until_a_person_says_it(opened):
    rule = {
        "atoms": {"new": "year >= 2010", "late": "the parcel is delayed"},
        "rule": "new AND late",
    }
    with opened(tickets(2).assign(year=[None, 2020]), rule=rule) as review:
        review.judge()
        row = review.row(0)
        assert (row.decision, row.missing) == ("unsure", ("new",))
        assert (row.atoms["new"].status, row.atoms["new"].probability) == ("not stated", None)
        review.correct(0, "new", True)
        assert (review.row(0).decision, review.row(0).missing) == ("yes", ())


def test_a_value_that_the_text_does_not_state_is_missing_by_its_name(opened):
    def reader(claims):
        return [c.passage.partition("aged ")[2] or None for c in claims]

    reader.reads_values = True
    rule = {"values": {"age": {"ask": "How old is she?", "type": "number"}}, "rule": "age >= 18"}
    with opened([{"text": "She is a nurse"}, {"text": "aged 40"}], reader, rule) as review:
        assert review.row(0).decision is None
        review.judge()
        assert (review.row(0).decision, review.row(0).missing) == ("unsure", ("age",))
        assert review.row(1).decision == "yes"


def test_equal_texts_are_no_duplicates_if_an_atom_reads_another_column(opened):
    rule = {
        "atoms": {"angry": {"text": "the writer is furious", "column": "reply"}},
        "rule": "angry",
    }
    with opened([{"text": "Hi", "reply": one} for one in ("a", "b", "a")], rule=rule) as review:
        assert review.row(0).duplicates == (2,)


def test_outcomes_are_refused(opened, tmp_path):
    rule = {"atoms": RULE["atoms"], "outcomes": {"refund": "late AND angry", "close": "otherwise"}}
    with pytest.raises(RunError, match="by one rule, and this file has `outcomes`"):
        opened(rule=rule)
    assert not (tmp_path / "labels.jsonl").exists()


def test_duplicates_are_shown_once_and_share_their_label(opened, tmp_path):
    papers = [
        {"text": "Naps in clerks", "DOI": "10.1/a", "year": 2020},
        {"text": "NAPS  in clerks", "DOI": "", "year": 2021},
        {"text": "Naps in clerks.", "DOI": "https://doi.org/10.1/A", "year": 2020},
        {"text": "Another abstract of that meeting", "DOI": "10.1/a", "year": 2020},
        {"text": "Naps in clerks", "DOI": "", "year": 1998},
    ]
    with opened(papers, rule='year >= 2010 AND "the parcel is delayed"') as review:
        assert review.row(0).duplicates == (1, 2)
        for _ in range(3):
            row = review.next()
            review.label(row.number, "include" if row.number < 3 else "exclude")
        assert review.next() is None
        done = review.progress()
        assert (done.rows, done.duplicates, done.included) == (3, 2, 1)
        review.export(tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["label"].tolist() == [1, 1, 1, 0, 0]


PAPERS = [
    {"year": 1998, "text": "Sleep in nurses"},
    {"year": 2021, "text": "Sleep in nurses"},
    {"year": 2005, "text": ""},
    {"year": 2010, "text": "Diet in <i>cafés</i>"},
    {"year": 2012, "text": "Naps"},
]
# As the last release wrote it for those rows.
RELEASED = """\
{"format": "neithernor-labels", "version": 1}
{"event":"open","table":"8375bc6caf3d3568e1769c77","rule":"it is about sleep","seed":0}
{"event":"draw","row":"920bff3a68fcbba735a81a0f"}
{"event":"show","row":"920bff3a68fcbba735a81a0f","reason":"random"}
{"event":"label","row":"819f349c6b8d7b93cd3aa85d","label":"exclude","reason":"chosen"}
{"event":"label","row":"5423aeeb25c97b0f6771b3a6","label":"include","reason":"chosen"}
{"event":"label","row":"fb5c94c5cf3d4fac67460f0f","label":"include","reason":"chosen"}
{"event":"label","row":"637d4a3902899f6ac62bcc9d","label":"exclude","reason":"chosen"}
{"event":"atom","row":"637d4a3902899f6ac62bcc9d","atom":"it is about sleep","holds":false}
{"event":"label","row":"920bff3a68fcbba735a81a0f","label":"skip","reason":"random"}
{"event":"undo"}
"""


@pytest.mark.filterwarnings("ignore:'text' is empty", "ignore:the table has changed")
def test_released_labels_open_whole_and_then_stay_with_equal_and_empty_rows(opened, tmp_path):
    def labels(papers):
        with opened(papers, rule="it is about sleep") as review:
            rows = list(map(review.row, range(len(papers))))
            assert (review.next().text, review.next().reason) == ("Naps", "random")
        corrected = [
            row.cells["year"] for row in rows if row.atoms["it is about sleep"].corrected is False
        ]
        assert corrected == ["2010"]
        return {int(row.cells["year"]): row.label for row in rows if row.label}

    (tmp_path / "labels.jsonl").write_text(RELEASED)
    given = {1998: "exclude", 2021: "include", 2005: "include", 2010: "exclude"}
    assert labels(PAPERS) == given
    changed = [paper | {"source": "search"} for paper in PAPERS[::-1]]
    assert labels(changed) == given
    assert labels([{"year": 1990, "text": ""}, *changed]) == given
    with pytest.warns(NeitherNorWarning, match="go by their order"):
        labels(PAPERS)


REFERENCES = {
    "a.ris": """\
TY  - JOUR\nTI  - Naps\nAB  - On sleep.\nER  - \n
TY  - JOUR\nAU  - Ng\nN1  - neithernor: decision: unsure; probability: 0.5\nER  - \n
TY  - JOUR\nAU  - Ng\nN1  - neithernor: decision: unsure; probability: 0.5\nER  - \n
TY  - JOUR\nAB  - \nN2  - On rest.\nER  - \n
AU  - Oz\nTY  - JOUR\nER  - \n
""",
    "ovid.ris": """\
C1  - Database: Embase\nSearch Strategy:\n1 nap.mp. (2)\n
1.\nTY  - JOUR\nT1  - Naps\nER  - \n
2.\nTY  - JOUR\nT1  - Rest\nN2  - On sleep.\nER  - \n
""",
    "a.nbib": """\
PMID- 1\nTI  - Naps\nAB  - On sleep.\n
PMID- 2\nSB  - IM\nSB  - X\nLID - 10.1/a [doi]\n
PMID- 3\nGR  - A long\n      grant\nMH  - A long\n      term\n
""",
}
# The keys that version 1 gave those records.
RELEASED_KEYS = {
    "a.ris": [
        "cb3c7339536f05ac65c5dc3a",
        "057dc8adb1c6379a657fe578",
        "eb66dcd07afcb9e92429fcfd",
        "da268906996d751348290d02",
        "fc5095575dd930778643217a",
    ],
    "ovid.ris": ["231e63cc43ff10500f18bf78", "cb3c7339536f05ac65c5dc3a"],
    "a.nbib": ["cb3c7339536f05ac65c5dc3a", "10dd6f668b3df09688245f03", "0f074db5f6057c75c8607e89"],
}


@pytest.mark.filterwarnings("ignore:'abstract' is empty", "ignore:the table has changed")
@pytest.mark.parametrize("opened_since", [False, True])
@pytest.mark.parametrize("name", REFERENCES)
def test_released_labels_stay_with_references_that_had_no_text(tmp_path, name, opened_since):
    given = dict(zip(RELEASED_KEYS[name], cycle(["include", "exclude", "skip"])))
    opening = {"event": "open", "table": "t", "rule": "it is about sleep", "seed": 0}
    events = [{"format": "neithernor-labels", "version": 1}, opening]
    events += [{"event": "label", "row": k, "label": given[k], "reason": "chosen"} for k in given]
    if opened_since:  # by a release that did not find them
        events.append(opening | {"keys": {"another key": "its cells"}})
    (labels := tmp_path / "labels.jsonl").write_text("".join(f"{json.dumps(e)}\n" for e in events))
    (tmp_path / name).write_text(REFERENCES[name])
    options = {"text": "abstract", "labels": labels, "background": False}
    for _ in range(2):
        with Reasoner(judge=judge).review(tmp_path / name, opening["rule"], **options) as review:
            assert review.labels() == dict(enumerate(given.values()))


@pytest.mark.parametrize(("name", "atom"), [("spam", "spam"), ("label", "Label")])
def test_an_atom_with_the_name_of_the_labels_gets_another_column(opened, tmp_path, name, atom):
    atoms = {atom: "it is spam", "rude": "it is rude"}
    logic = {"rule": f"{atom} OR rude"} if name == "label" else {"rules": {name: f"{atom} OR rude"}}
    with opened(tickets(2), rule={"atoms": atoms} | logic) as review:
        review.label(0, "include"), review.correct(0, atom, False)
        review.export(tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").loc[0, [name, f"{atom}.atom"]].tolist() == [1, 0]


def test_labels_are_listed_and_searched_in_every_column(opened):
    rows = [{"text": "Café don’t", "by": "Ng"}, {"text": "Tea", "by": "Ng"}, {"text": "Cafe"}]
    with opened(rows) as review:
        review.label(0, "include"), review.label(1, "skip")
        assert list(review.labels().items()) == [(1, "skip"), (0, "include")]
        assert review.labels("NG cafe don't") == {0: "include"}


def test_a_repeated_label_is_undone_and_each_undoes_their_own(opened):
    with opened() as review:
        review.label(0, "exclude", by="a"), review.label(1, "include", by="b")
        review.label(0, "exclude", by="a"), review.label(2, "skip", by="b")
    with opened() as review:
        assert review.undo(by="a").label == "exclude"
        assert review.undo(by="a").label is None
        assert review.undo(by="a") is None
    with opened() as review:
        assert review.labels() == {1: "include", 2: "skip"}


def test_the_row_in_view_comes_back_after_an_undo_and_a_restart(opened):
    with opened() as review:
        read(review, 1), review.next()
        review.label(review.undo().number, "exclude"), review.refit()
        in_view = review.next().number
    with opened() as review:
        assert review.next().number == in_view


def test_labelling_never_waits_for_the_judge_which_then_keeps_ahead(opened):
    release = threading.Event()

    def slow(claims):
        release.wait()
        return judge(claims)

    with opened(tickets(600), judge=slow, background=True) as review:
        try:
            for _ in range(3):
                review.label(review.next().number, "exclude")
            assert review.next().probability is None
            assert review.progress().working
        finally:
            release.set()
        review.wait()
        assert review.next().probability is not None
        assert LOOKAHEAD <= review.progress().judged < 600


def test_a_judge_that_fails_is_reported_and_tried_again(opened):
    down = [True]

    def flaky(claims):
        if down:
            raise RunError("the server is down")
        return judge(claims)

    with opened(tickets(12), judge=flaky, background=True) as review:
        review.wait()
        assert "the server is down" in review.progress().error
        assert review.next().probability is None
        down.clear()
        review.label(review.next().number, "include")
        review.wait()
        assert review.progress().error is None
        assert review.next().probability is not None


def test_threads_lose_no_label(opened):
    with opened(background=True) as review, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: (review.next(), review.label(n, "exclude")), range(60)))
    with opened() as review:
        assert review.progress().excluded == 60


def test_calibrating_takes_turns_between_doubtful_and_random_rows(opened):
    def unsure(claims):
        return [0.5 if " n7" in f"{c.passage}" else float("delayed" in c.atom) for c in claims]

    with opened(tickets(40), judge=unsure, aim="calibrate") as review:
        review.judge(40), review.refit()
        rows = read(review, 4)
        assert rows[0].number == 7
        assert [row.reason for row in rows[:3]] == ["doubtful", "random", "doubtful"]
        assert review.progress().random == 2  # a draw may fall on a row already read
        assert review.progress().advice is None


def test_the_random_sample_is_of_the_whole_table_whatever_was_read_first(opened, tmp_path):
    def sample(review):
        read(review, 30)
        review.export(tmp_path / "out.csv")
        return set(pd.read_csv(tmp_path / "out.csv").query("drawn_at_random == 1").index)

    with opened(random_share=1) as review:
        plain = sample(review)
    (tmp_path / "labels.jsonl").unlink()
    with opened() as review:
        read(review, 25)
        assert review.progress().random == 0
    with opened(random_share=1) as review:
        assert plain < sample(review)
    assert any(number % 6 == 0 for number in plain)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda review: review.label(-1, "include"), "no row -1"),
        (lambda review: review.label(0, "yes"), "no label 'yes'"),
        (lambda review: review.correct(0, "lat", True), "no atom 'lat'"),
        (lambda review: (review.close(), review.label(0, "skip")), "closed"),
    ],
)
def test_a_wrong_call_is_refused(opened, call, message):
    with opened() as review, pytest.raises(RunError, match=message):
        call(review)


@pytest.fixture
def command(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tickets(240).to_csv("tickets.csv", index=False)
    (tmp_path / "rule.yaml").write_text(json.dumps(RULE))
    (tmp_path / "cues.py").write_text(JUDGE)
    shared = ("--text", "text", "--rule", "rule.yaml", "--judge", "cues.py:judge")
    return lambda name, table, *more: run(name, table, *shared, *more)


def test_an_export_is_read_by_fit_rule_and_eval_rule(command, tmp_path):
    assert "no labels" in command("review", "tickets.csv", "--export", "out.csv").err
    labels = tmp_path / "tickets.csv.labels.jsonl"
    options = {"text": "text", "labels": labels, "background": False}
    with Reasoner(judge=judge).review("tickets.csv", RULE, **options) as review:
        read(review, 50)
        review.correct(1, "late", False)
    assert command("review", "tickets.csv", "--export", "out.csv").status == 0
    with (tmp_path / "out.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["text", "wanted", "label", "late", "drawn_at_random"]
    assert [row["label"] == row["wanted"] for row in rows if row["label"]] == [True] * 50
    assert rows[1]["late"] == "0"
    assert command("fit-rule", "out.csv").status == 0
    evaluated = command("eval-rule", "out.csv", "--json")
    assert evaluated.status == 0
    assert "not drawn at random" in evaluated.err

    # 40 rows where the rule holds would do for this guarantee, but none was drawn at random.
    refused = command("fit-rule", "out.csv", "--min-recall", "0.7")
    assert refused.status == 2
    assert "drawn at random" in refused.err
    with Reasoner(judge=judge).review("tickets.csv", RULE, random_share=1, **options) as review:
        read(review, 100)
        review.export("out.csv")
    certified = command("fit-rule", "out.csv", "--min-recall", "0.7")
    assert json.loads(certified.out)["thresholds"]
    assert "no random sample" not in certified.err


def test_a_simulation_is_repeatable_and_leaves_no_file(command, tmp_path):
    first, again = (
        command("review", "tickets.csv", "--simulate", "wanted", "--json") for _ in "12"
    )
    assert first.out == again.out
    found = json.loads(first.out)
    order, stop = found["order"], found["stop"]
    assert len(set(order)) == len(order) >= stop
    assert set(order[:45]) >= set(range(0, 240, 6))
    assert 45 < stop < 240
    assert not list(tmp_path.glob("*labels*"))


def test_a_simulation_keeps_to_the_judges_allowance(command):
    done = command("review", "tickets.csv", "--simulate", "wanted", "--judge-rows", "5")
    assert "The judge read 5 rows" in done.out


def test_a_simulation_counts_duplicates_once(command):
    pd.concat([tickets(7), tickets(1), tickets(1)]).to_csv("twice.csv", index=False)
    found = json.loads(command("review", "twice.csv", "--simulate", "wanted", "--json").out)
    assert (found["rows"], found["relevant"], found["found_at_stop"]) == (7, 2, 2)
    assert len({0, 7, 8} & set(found["order"])) == 1


def test_the_labels_can_be_exported_while_the_review_is_open(command, tmp_path):
    labels = tmp_path / "tickets.csv.labels.jsonl"
    options = {"text": "text", "labels": labels, "background": False}
    with Reasoner(judge=judge).review("tickets.csv", RULE, **options) as review:
        review.label(0, "include")
        assert command("review", "tickets.csv", "--export", "out.csv").status == 0
        review.label(1, "exclude")
        reading = Reasoner(judge=judge).review("tickets.csv", RULE, read_only=True, **options)
        with pytest.raises(RunError, match="read-only"):
            reading.label(2, "exclude")
    assert pd.read_csv("out.csv")["label"].dropna().to_dict() == {0: 1}


def test_a_simulation_needs_every_label(command):
    tickets(6).assign(wanted=[1, 0, None, 0, 0, 0]).to_csv("gap.csv", index=False)
    done = command("review", "gap.csv", "--simulate", "wanted")
    assert done.status == 2
    assert "'wanted' is empty" in done.err
