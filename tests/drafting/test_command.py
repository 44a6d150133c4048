import yaml

import neithernor

CRITERIA = "Inclusion criteria:\n- Tests yoga or pilates\n\nExclusion criteria:\n- Reviews\n"


def test_a_draft_screens_a_table(run, tmp_path):
    (tmp_path / "criteria.txt").write_text("\ufeff" + CRITERIA, newline="\r\n")
    done = run("draft-rule", tmp_path / "criteria.txt", "-o", tmp_path / "rule.yaml")
    assert (done.status, done.out) == (0, "")
    assert (tmp_path / "rule.yaml").read_text() == neithernor.draft_rule(CRITERIA)

    def names_it(claims):
        return [0.999 if c.atom.split()[-1] in c.passage else 0.001 for c in claims]

    rows = [{"text": text} for text in ("on pilates", "a review of yoga", "on running")]
    screened = neithernor.Reasoner(judge=names_it).screen(rows, tmp_path / "rule.yaml", text="text")
    assert [row["decision"] for row in screened] == ["yes", "no", "no"]


def test_the_criteria_are_never_written_over(run, tmp_path):
    (criteria := tmp_path / "criteria.txt").write_text(CRITERIA)
    assert run("draft-rule", criteria, "-o", criteria).status == 2
    assert "YAML" in run("draft-rule", criteria, "-o", tmp_path / "rule.toml").err
    assert criteria.read_text() == CRITERIA


def test_the_question_sets_what_yes_means(run, tmp_path):
    (policy := tmp_path / "policy.txt").write_text("You are exempt if you are a student.")
    assert yaml.safe_load(run("draft-rule", policy).out)["include"] == ["student"]
    asked = run("draft-rule", policy, "--question", "Do I have to pay?")
    assert yaml.safe_load(asked.out)["exclude"] == ["student"]
    assert "1 line marked CHECK" in asked.err
