"""A calibrator and a guarantee belong to the judge that they were fitted on."""

import json
from pathlib import Path

import invented
import numpy as np
import pandas as pd
import pytest

from neithernor import Failure, Profile, Reasoner, RunError
from neithernor.calibration.calibrators import Isotonic

RELEASED = Path(__file__).parents[1] / "calibration" / "released"
PLAIN = {"question": "Fruit?", "choices": ["pear", "brick"]}
SUPPLIED = PLAIN | {"scores": {"pear": 0.95, "brick": 0.6}}


def even(claims):
    return [0.6] * len(claims)


def odd(claims):
    return [0.7 if int(claim.passage) % 2 else 0.2 for claim in claims]


def test_a_profile_from_supplied_scores_calibrates_those_and_no_others():
    profile = Reasoner().fit(invented.questions(30), calibrator="platt")
    found, lacking = Reasoner(judge=even, profile=profile).solve([SUPPLIED, PLAIN])
    assert found.atoms[1].probability < 0.1 < found.atoms[1].score == 0.6
    assert isinstance(lacking, Failure) and "fitted on supplied scores" in lacking.error


def test_a_released_profile_from_supplied_scores_calibrates_those_and_no_others():
    found, lacking = Reasoner(judge=even, profile=RELEASED / "supplied.json").solve(
        [SUPPLIED, PLAIN]
    )
    assert found.atoms[1].probability < 0.1
    assert "fitted on supplied scores" in lacking.error


def without_new_keys(now, stored):
    if isinstance(now, dict) and isinstance(stored, dict):
        return {key: without_new_keys(now[key], value) for key, value in stored.items()}
    return now


def test_a_released_profile_opens_whole_and_survives_being_saved_again(tmp_path):
    for file in RELEASED.glob("*.json"):
        stored, profile = json.loads(file.read_text()), Profile.load(file)
        now = json.loads(profile.to_json())
        assert (stored.pop("version"), now["version"]) == (1, 3)
        assert without_new_keys(now, stored) == stored
        profile.save(tmp_path / "again.json")
        assert Profile.load(tmp_path / "again.json") == profile


def test_a_released_rule_profile_refuses_another_judge():
    with pytest.raises(RunError, match="holds for no other judge"):
        Reasoner(judge=even, profile=RELEASED / "rule.json")


def test_a_new_profile_refuses_another_judge():
    profile = Reasoner(judge=even).fit(invented.questions(3, scores=False))
    for other in ({"judge": odd}, {"model": "google/flan-t5-small"}, {"judge": [even, odd]}, {}):
        with pytest.raises(RunError, match="holds for no other judge"):
            Reasoner(profile=profile, **other)
    with pytest.raises(RunError, match="holds for no other judge"):
        Reasoner(profile="commonsense", judge=even)


def test_partly_supplied_scores_do_not_shape_the_judges_calibrator():
    def fitted(score):
        rows = [PLAIN | {"question": str(n), "scores": {"pear": score}} for n in range(20)]
        labels = ({"atom_labels": {"pear": True, "brick": n < 5}} for n in range(20))
        with pytest.warns(UserWarning, match="judge's scores alone"):
            return Reasoner(judge=even).fit(
                list(map(dict.__or__, rows, labels)), calibrator="platt"
            )

    for score in (0.1, 0.6):
        assert fitted(score).calibrator(np.array([0.6]))[0] == pytest.approx(0.25, abs=0.01)


def test_comparing_without_the_calibrator_keeps_the_profiles_judge(server):
    server.write = lambda call: "A"
    rows, wording = [PLAIN | {"label": 0}], {"paired": "$positive $negative"}
    own = Reasoner(base_url=server.url, elicit="sampled", temperature=1.3, wording=wording)
    reasoner = Reasoner(base_url=server.url, profile=own.fit(rows))
    with pytest.warns(UserWarning, match="fitted on these rows"):
        reasoner.evaluate(rows, compare="calibrator=none")
    assert reasoner.usage.calls == 0


def test_evaluating_on_the_fitted_rows_is_pointed_out(recwarn):
    table = pd.DataFrame({"text": map(str, range(1, 41)), "label": [1, 0] * 20})
    profile = Reasoner(judge=odd).fit_rule(table[:20], "it is odd", text="text")
    reasoner = Reasoner(judge=odd, profile=profile)
    reasoner.evaluate_rule(table[20:], "it is odd", text="text")
    assert not recwarn
    with pytest.warns(UserWarning, match="fitted on these rows"):
        reasoner.evaluate_rule(table[::-1], "it is odd", text="text")


@pytest.mark.parametrize("labels", [[1, None] * 60, [1, None] * 58 + [1, 0, 1, 0]])
def test_a_guarantee_from_labels_that_are_no_random_sample_is_refused(labels):
    table = pd.DataFrame({"text": map(str, range(1, 121)), "label": labels})
    with pytest.raises(RunError, match="no random sample"):
        Reasoner(judge=odd).fit_rule(table, "it is odd", text="text", min_recall=0.9)


@pytest.mark.filterwarnings("error")
def test_an_isotonic_map_is_finite_between_the_smallest_numbers():
    found = Isotonic(points=((1e-320, 0.1), (2e-320, 0.9), (1, 0.9)))(np.array([0, 1.5e-320, 0.5]))
    assert ((found >= 0.0999) & (found <= 0.9001)).all()
