"""A stronger judge gets only the atoms that are both doubtful and decisive."""

import json

import pytest

from neithernor import Failure, Reasoner, RunError

pytestmark = pytest.mark.filterwarnings("ignore::neithernor.errors.NeitherNorWarning")
OPTIONS = ["owls AND bats", "owls AND NOT bats", "NOT owls AND cows", "NEITHER owls NOR cows"]


def weak(claims):
    return [{"owls": 0.97, "bats": 0.45, "cows": 0.5}[claim.atom] for claim in claims]


def as_written(claims):
    return [json.loads(claim.passage)["abc".index(claim.atom)] for claim in claims]


class Strong:
    def __init__(self, score=0.99):
        self.score, self.batches = score, []

    def __call__(self, claims):
        self.batches.append([(claim.atom, claim.passage) for claim in claims])
        return [self.score] * len(claims)


def screen(rule, *scores, **settings):
    rows = [{"text": json.dumps(one)} for one in scores]
    return Reasoner(judge=as_written, **settings).screen(rows, rule, text="text")


def test_a_question_escalates_its_doubtful_decisive_atom_and_says_so():
    reasoner = Reasoner(judge=weak, escalate=(strong := Strong()))
    result = reasoner.ask("What can fly?", OPTIONS)
    assert (Reasoner(judge=weak).ask("What can fly?", OPTIONS).choice, result.choice) == (1, 0)
    assert strong.batches == [[("bats", "")]]
    assert [atom.judged_by for atom in result.atoms] == ["model", "stronger judge", "model"]
    assert (reasoner.usage.escalated, reasoner.usage.escalatable) == (1, 3)


def test_rows_go_in_batches_until_each_is_confident():
    scores = [[0.5, 0.7, 0.99], [0.01, 0.5, 0.5], [0.99, 0.99, 0.4], [0.99, 0.98, 0.97]]
    rows = screen("a AND b AND c", *scores, escalate=(strong := Strong()))
    assert [sorted(atom for atom, _ in batch) for batch in strong.batches] == [["a", "c"], ["b"]]
    assert [(row["decision"], row["judged_by"]) for row in rows] == [
        ("yes", "model, and stronger judge for a; b"),
        ("no", "model"),
        ("yes", "model, and stronger judge for c"),
        ("yes", "model"),
    ]


def test_the_cap_goes_to_the_most_informative_claims():
    with pytest.warns(UserWarning, match="--max-escalations was reached"):
        rows = screen("a", [0.3], [0.45], [0.35], escalate=Strong(), max_escalations=1)
    assert [row["decision"] for row in rows] == ["unsure", "yes", "unsure"]


def test_a_failure_of_the_stronger_judge_never_passes_as_confirmed():
    doubtful, clear = screen("a", [0.6], [0.99], escalate=Strong(None))
    assert (doubtful["decision"], clear["decision"]) == (None, "yes")
    assert "the stronger judge failed" in doubtful["error"]
    question = {"question": "What can fly?", "choices": OPTIONS}
    assert isinstance(Reasoner(judge=weak, escalate=Strong(None)).solve([question])[0], Failure)


def test_a_guarantee_is_refused():
    rows = [{"text": f"[{0.1 + 0.8 * (n % 2) + n / 1e4}]", "label": n % 2} for n in range(120)]
    profile = Reasoner(judge=as_written).fit_rule(rows, "a", text="text", min_recall=0.9)
    with pytest.raises(RunError, match="does not hold for --escalate"):
        screen("a", [0.5], profile=profile, escalate=Strong())


def test_the_command_estimates_counts_and_caches_a_servers_calls(run, server):
    server.score = lambda text: 0.99
    command = ("ask", "What can fly?", *OPTIONS, "--judge", f"{__file__}:weak")
    command += ("--escalate", "mock", "--escalate-url", server.url)
    assert "claims escalated" in run(*command, "--dry-run").out
    assert not server.calls
    first, second = run(*command), run(*command)
    assert "1 claims escalated (2 such calls saved)" in first.err
    assert "by the stronger judge" in first.out
    assert (len(server.calls), second.out) == (1, first.out)


def test_an_unsure_row_is_escalated_however_unlikely_it_is():
    (row,) = screen("a AND b AND c", [0.4, 0.4, 0.4], escalate=Strong())
    assert row["decision"] == "yes"


def test_lazy_mode_skips_no_atom_that_a_stronger_judge_could_make_matter():
    reasoner = Reasoner(judge=as_written, escalate=Strong(0.01))
    (row,) = reasoner.screen([{"text": "[0.55, 0.99]"}], "a OR b", text="text", lazy=True)
    assert row["decision"] == "yes"
