"""Facts, which a text may leave unsaid, and signs, which are then false."""

import json
import os
import random
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from models import T5
from strategies import formulas

from neithernor import Atom, Profile, Reasoner, RunError
from neithernor.errors import NeitherNorWarning

SHARES = {True: (0.9, 0.05, 0.05), False: (0.05, 0.9, 0.05), None: (0.1, 0.1, 0.8)}
needs_default_model = pytest.mark.skipif(not os.environ.get("CI"), reason="set CI=1")
pytestmark = pytest.mark.filterwarnings("ignore::neithernor.errors.NeitherNorWarning")


def stated(claims):
    """Each text maps the atoms that it states to their status."""
    return [
        SHARES[json.loads(claim.passage.removeprefix("Is: ")).get(claim.atom)] for claim in claims
    ]


def row_of(known):
    return {"text": f"Is: {json.dumps(known)}"}


def screen(rule, *known, judge=stated, **more):
    more = {"text": "text", "if_unstated": "unknown"} | more
    return Reasoner(judge=judge).screen(list(map(row_of, known)), rule, **more)


@settings(max_examples=40)
@given(formulas(), st.data(), st.booleans())
def test_a_row_is_decided_if_every_way_of_filling_it_in_agrees(formula, data, lazy):
    formula = formula.substitute({a: Atom(f"fact {n}") for n, a in enumerate(formula.atoms)})
    known = data.draw(st.dictionaries(st.sampled_from(formula.atoms), st.booleans()))
    rest = [atom for atom in formula.atoms if atom not in known]
    worlds = [
        known | dict(zip(rest, one, strict=True))
        for one in product([False, True], repeat=len(rest))
    ]
    values = {formula.evaluate(world) for world in worlds}
    matter = {
        a
        for w in worlds
        for a in rest
        if formula.evaluate(w | {a: not w[a]}) != formula.evaluate(w)
    }
    (row,) = screen(formula, known, lazy=lazy)
    assert row["decision"] == ("unsure" if len(values) == 2 else "yes" if values.pop() else "no")
    assert set(row["missing"].split("; ") if row["missing"] else ()) == matter


def test_the_most_useful_missing_fact_comes_first_and_its_column_is_empty():
    (row,) = screen("(owner OR tenant) AND adult AND local", {"local": True})
    assert (row["missing"], row["adult"]) == ("adult; owner; tenant", None)
    assert row["local"] == pytest.approx(0.925)


def test_silence_is_false_for_a_sign_and_a_question_is_a_fact():
    atoms = {
        "rude": "it is rude",
        "open": "Is the item open?",
        "old": {"text": "it is old", "if_unstated": "unknown"},
    }
    (row,) = screen({"atoms": atoms, "rule": "rude OR open OR old"}, {}, if_unstated=None)
    assert (row["decision"], row["missing"], row["rude"]) == ("unsure", "open; old", 0.1)


def test_a_judge_that_cannot_say_not_stated_says_so_once(run, server, tmp_path):
    (tmp_path / "t.csv").write_text("text\none\ntwo\n")
    command = (
        "screen",
        tmp_path / "t.csv",
        "--text",
        "text",
        "--rule",
        "Is it open? OR Is it old?",
    )
    done = run(*command, "--base-url", server.url, "--elicit", "independent")
    assert done.err.count('cannot say "not stated"') == 1
    with pytest.warns(NeitherNorWarning, match="returns one number"):
        (row,) = screen("Is it open?", {}, judge=lambda claims: [0.1] * len(claims))
    assert row["decision"] == "no"


def test_three_numbers_must_be_probabilities():
    (row,) = screen("open", {}, judge=lambda claims: [(0.9, 0.9, 0.9)])
    assert (row["decision"], "sum to 1" in row["error"]) == (None, True)


def test_a_server_answers_a_fact_in_one_call_and_a_dry_run_shows_the_kinds(run, server, tmp_path):
    server.score = lambda text: [0.1, 0.8, 0.1] if "unknown" in text else 0.9
    (tmp_path / "t.jsonl").write_text('{"text": "Hello"}')
    rule = "Is it open? AND it is about cats or dogs"
    command = (
        "screen",
        tmp_path / "t.jsonl",
        "--text",
        "text",
        "--rule",
        rule,
        "--base-url",
        server.url,
        "--model",
        "mock",
    )
    plan = run(*command, "--dry-run").out
    assert "Is it open? [fact]" in plan
    assert "[sign, any of: it is about cats; it is about dogs]" in plan
    (row,) = run(*command).rows
    assert (row["decision"], row["missing"], len(server.calls)) == ("unsure", "Is it open?", 3)


@pytest.mark.parametrize(
    ("cats", "dogs", "decision"),
    [(True, None, "yes"), (False, None, "unsure"), (False, False, "no")],
)
def test_a_list_in_an_atom_is_judged_item_by_item(cats, dogs, decision):
    (row,) = screen(
        "it is about cats or dogs", {"it is about cats": cats, "it is about dogs": dogs}
    )
    assert (row["decision"], "it is about cats or dogs" in row) == (decision, True)


@pytest.mark.parametrize(
    ("words", "decision"), [("", "unsure"), ("yes", "yes"), ("nay", "no"), ("yes nay", "unsure")]
)
def test_a_fact_takes_the_parts_that_state_it(words, decision):
    def judge(claims):
        return [
            SHARES[True if "yes" in c.passage else False if "nay" in c.passage else None]
            for c in claims
        ]

    text = ("word " * 100).join(["", *words.split(), ""])
    (row,) = Reasoner(judge=judge).screen([{"text": text}], "Is it?", text="text", chunk_size=200)
    assert row["decision"] == decision


def test_a_hesitant_no_from_a_silent_part_does_not_outweigh_a_clear_yes():
    def judge(claims):
        return [(0.97, 0.01, 0.02) if "yes" in c.passage else (0.01, 0.7, 0.29) for c in claims]

    rows = [{"text": "word " * 100 + "yes"}]
    (row,) = Reasoner(judge=judge).screen(rows, "Is it?", text="text", chunk_size=200)
    assert row["decision"] == "yes"


def applications(count, seed=0):
    """An unstated fact is as often true as false. The label is the truth."""
    draw, rows = random.Random(seed), []
    for number in range(count):
        truth = {"adult": draw.random() < 0.7, "local": draw.random() < 0.5}
        known = {atom: holds for atom, holds in truth.items() if draw.random() < 0.8}
        rows.append(row_of(known | {"number": number}) | {"label": all(truth.values())})
    return rows


def test_a_profile_keeps_the_kinds_and_its_guarantee_leaves_unknown_rows_unsure(tmp_path):
    rule, facts = "adult AND local", {"text": "text", "if_unstated": "unknown"}
    Reasoner(judge=stated).fit_rule(applications(300), rule, max_error=0.05, **facts).save(
        tmp_path / "p"
    )
    reasoner = Reasoner(judge=stated, profile=Profile.load(tmp_path / "p"))
    rows = reasoner.screen(applications(100, seed=1), rule, text="text")
    assert {row["decision"] for row in rows if row["missing"]} == {"unsure"}
    assert {(row["decision"], row["label"]) for row in rows if not row["missing"]} == {
        ("yes", True),
        ("no", False),
    }
    with pytest.raises(RunError, match="fitted as a fact"):
        reasoner.screen(rows[:1], rule, text="text", prefix="x", if_unstated="false")


def test_a_student_learns_what_is_not_stated(tmp_path):
    def judge(claims):
        return [
            SHARES[True if "glasgow" in c.passage else False if "paris" in c.passage else None]
            for c in claims
        ]

    cues = {"from glasgow": "yes", "from paris": "no", "hello there": "unsure"}
    rows = [
        {"text": f"{cue} {n}", "right": right} for n in range(60) for cue, right in cues.items()
    ]
    rule, file = "Do you live in Scotland?", tmp_path / "student"
    Reasoner(judge=judge).screen(rows, rule, text="text", budget=60, save_student=file)
    found = Reasoner("no/such-model").screen(rows, rule, text="text", student=file)
    assert [row["decision"] for row in found] == [row["right"] for row in found]


def test_unsure_is_a_label_with_a_macro_accuracy_and_a_floor(run, tmp_path):
    cases = [({"a": True}, "Yes"), ({"a": False}, "no"), ({}, "unsure"), ({"a": True}, "UNSURE")]
    lines = (json.dumps(row_of(known) | {"label": label}) for known, label in cases)
    (tmp_path / "t.jsonl").write_text("\n".join(lines))
    command = (
        "eval-rule",
        tmp_path / "t.jsonl",
        "--text",
        "text",
        "--rule",
        "a",
        "--if-unstated",
        "unknown",
        "--judge",
        f"{__file__}:stated",
    )
    (summary,) = json.loads(run(*command, "--json", "--wrong").out)["rules"]
    assert summary["macro_accuracy"] == pytest.approx(2.5 / 3)
    assert summary["confusions"]["unsure"] == {"yes": 1, "unsure": 1, "no": 0}
    assert [(row["origin"][-6:], list(row["atoms"])) for row in summary["wrong"]] == [
        ("line 4", ["a"])
    ]
    assert "yes, labelled unsure" in run(*command, "--wrong").out
    assert [run(*command, "--at-least", floor).status for floor in (0.8, 0.9)] == [0, 1]


def test_a_real_model_reads_a_text_once_and_a_row_does_not_depend_on_the_others():
    rows = [{"text": "I live in Leeds, and I own a small dog. " * 16}, {"text": "I hate rain."}]
    atoms = ["Do you own a pet?", "the writer is angry", "it is about weather"]

    def screened(rows, atoms, **settings):
        reasoner = Reasoner(T5, cache=False, **settings)
        first = reasoner.screen(rows, " OR ".join(atoms), text="text")[0]
        return first["probability"], reasoner.usage.tokens

    together, alone = screened(rows, atoms), screened(rows[:1], atoms[::-1])
    assert together[0] == pytest.approx(alone[0], abs=1e-4)
    assert alone[1] < 0.6 * screened(rows[:1], atoms, reading="separate")[1]


@needs_default_model
def test_the_default_model_tells_facts_from_signs_with_no_flags():
    rule = "the applicant lives in Scotland AND NOT the applicant was convicted of fraud"
    rule += " AND NOT the writer is angry"
    texts = [
        "I live in Glasgow, and have never been convicted of fraud.",
        "I live in Paris.",
        "I live in Glasgow.",
    ]
    rows = Reasoner().screen([{"text": text} for text in texts], rule, text="text")
    assert [(row["decision"], row["missing"]) for row in rows] == [
        ("yes", None),
        ("no", None),
        ("unsure", "the applicant was convicted of fraud"),
    ]


def test_a_fit_with_no_labels_leaves_facts_as_they_are():
    rows = [row_of({"n": n} | ({} if n > 40 else {"adult": n > 20})) for n in range(100)]
    profile = Reasoner(judge=stated).fit_rule(rows, "adult", text="text", if_unstated="unknown")
    found = Reasoner(judge=stated, profile=profile).screen(rows, "adult", text="text")
    assert [found[n]["probability"] for n in (0, 30, 60)] == pytest.approx(
        [0.075, 0.925, 0.5], abs=0.01
    )


def test_a_fact_is_missing_where_it_could_move_the_probability_past_the_cut():
    def judge(claims):
        return [{"a": (0.6, 0.4, 0), "b": (0.7, 0.3, 0), "c": SHARES[None]}[c.atom] for c in claims]

    (row,) = screen("a AND (b OR c)", {}, judge=judge, decide="likelier")
    assert (row["decision"], row["missing"]) == ("unsure", "c")


def test_a_denied_fact_is_quoted_by_the_sentence_that_denies_it():
    def judge(claims):
        return [SHARES[False if "not" in claim.passage else None] for claim in claims]

    rows = [{"text": "I like cake. I do not live there. Bye."}]
    (row,) = Reasoner(judge=judge).screen(rows, "Do you live there?", text="text", quotes=True)
    assert row["quotes"] == 'NOT Do you live there?: "I do not live there."'
