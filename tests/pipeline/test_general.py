"""The default model's general calibration, and a probe's way back to it."""

import os

import invented
import numpy as np
import pandas as pd
import pytest
from models import T5

from neithernor import Profile, Reasoner
from neithernor.calibration.calibrators import Centred, sigmoid
from neithernor.calibration.profile import general_profile
from neithernor.judges.settings import DEFAULT_MODEL
from neithernor.judges.wording import default_templates
from neithernor.pipeline.calibrating import UNFAMILIAR

FRIDGE = "What do people keep in a refrigerator?"
TABLE = pd.DataFrame({"text": ["a red ant", "a big bus"]})
on_the_default_model = pytest.mark.skipif(
    not os.environ.get("CI"), reason="needs the 3 GB default model; set CI=1"
)


def test_it_was_fitted_with_todays_default_model_and_prompts():
    setup = general_profile().setup
    templates = default_templates(chats=False).items()
    of_signs = {name: text for name, text in templates if not name.startswith("fact.")}
    assert (setup.model, setup.wording) == (DEFAULT_MODEL, of_signs)


@pytest.mark.parametrize("form", ["answer", "passage", "plain", "exam", "statements", "text"])
@pytest.mark.parametrize("others", [[], [0.0], [-1.0, 1.0, -3.0, 0.5]])
def test_a_higher_score_never_gives_a_lower_probability(form, others):
    calibrate = general_profile().forms[form]
    found = [calibrate(sigmoid(np.array([own, *others])))[0] for own in np.linspace(-8, 8, 33)]
    assert found == sorted(found)
    assert found[0] < 0.1 < 0.85 < found[-1]


def test_a_usual_shift_is_taken_off_and_an_extreme_one_is_not():
    centred = Centred(shifts=(-2, 0, 2), logit=1, shift=-1, intercept=0)
    spread = np.array([-1, -0.5, 0, 0.5, 1])
    assert centred(sigmoid(spread - 1.5)) == pytest.approx(sigmoid(spread))
    assert centred(sigmoid(spread - 5)) == pytest.approx(sigmoid(spread - 3))


@pytest.mark.parametrize("atom", ["owls", "the rate at which money changes hands in a year"])
def test_an_exam_atom_rises_with_its_score_whatever_its_length(atom):
    calibrate = general_profile().forms["exam"]
    for others in ([], [0.0, 0.0], [-3.0, 2.0]):
        scores = (sigmoid(np.array([own, *others])) for own in np.linspace(-8, 8, 65))
        found = [calibrate(one, atoms=[atom] * len(one))[0] for one in scores]
        assert found == sorted(found)


def test_in_exam_form_clear_scores_on_short_answers_are_trusted_and_mild_ones_are_not():
    calibrate = general_profile().forms["exam"]
    clear, mild = sigmoid(np.array([2.0, -3.0, -2.5])), sigmoid(np.array([-0.6, -0.3, -1.2]))
    assert calibrate(clear, atoms=["owls", "cows", "pigs"]) == pytest.approx(clear, abs=0.02)
    assert calibrate(mild, atoms=["a fall in the real rate of interest"] * 3).min() > 0.6


@on_the_default_model
def test_the_default_answers_easy_questions_in_exam_form():
    closing = ["All of the above", "None of the above"]
    asked = {
        ("hammers", "bricks", "shoes"): 4,
        ("apples", "bricks", "shoes"): 0,
        ("apples", "pears", "plums"): 3,
    }
    for answers, right in asked.items():
        assert Reasoner().ask("Which of these are fruits?", [*answers, *closing]).choice == right


def test_another_model_is_left_as_it_is():
    assert all(a.probability == a.score for a in Reasoner(T5).ask(FRIDGE, ["milk", "shoes"]).atoms)


@on_the_default_model
def test_it_applies_with_no_flags_and_only_to_its_own_model_and_prompt():
    def is_calibrated(**settings):
        atoms = Reasoner(**settings).ask(FRIDGE, ["milk AND shoes", "NOT shoes"]).atoms
        return atoms[0].probability != atoms[0].score

    assert (
        is_calibrated() and is_calibrated(model=DEFAULT_MODEL) and is_calibrated(profile="general")
    )
    assert not is_calibrated(profile="none")
    assert not is_calibrated(wording={"answer": "$question $atom?"})
    raw, calibrated = (
        Reasoner(profile=profile).screen(TABLE, "it is red", text="text")["it is red"].to_numpy()
        for profile in ("none", None)
    )
    assert calibrated == pytest.approx(general_profile().forms["text"](raw))


@on_the_default_model
def test_an_atom_that_a_profile_lacks_is_scored_as_with_none():
    rule = {"atoms": {"red": "it is red"}, "rule": "red", "if_unstated": False}
    table = pd.DataFrame({"text": ["a red ant", "a big bus"], "label": [0, 1]})
    plain = Reasoner(reading="separate")
    profile = plain.fit_rule(table, rule | {"atoms": {"red": "it is big"}}, text="text")
    with pytest.warns(UserWarning, match="no calibration for"):
        lacking = Reasoner(profile=profile).screen(TABLE, rule, text="text")
    assert list(lacking["red"]) == list(plain.screen(TABLE, rule, text="text")["red"])


@on_the_default_model
def test_the_default_is_right_for_the_right_reasons_and_says_when_nothing_fits():
    reasoner = Reasoner()
    result = reasoner.ask(FRIDGE, ["milk AND cheese", "NEITHER milk NOR butter", "books OR shoes"])
    assert {a.text for a in result.atoms if a.probability > 0.5} == {"milk", "cheese", "butter"}
    assert (result.choice, result.notes) == (0, ())
    assert "No option" in reasoner.ask("Which can fly?", ["cows", "horses", "bricks"]).notes[0]


def test_a_probe_falls_back_on_claims_unlike_its_own():
    profile = Reasoner(T5).fit(invented.questions(12, scores=False), calibrator="probe")
    reasoner = Reasoner(profile=Profile.model_validate_json(profile.to_json()))
    familiar = reasoner.solve(invented.questions(12, scores=False))
    assert sum(UNFAMILIAR in result.notes for result in familiar) < len(familiar) / 4
    strange = reasoner.ask(FRIDGE, ["milk AND cheese", "books OR shoes"])
    fallback = profile.calibrator.familiarity.fallback(np.array([a.score for a in strange.atoms]))
    assert UNFAMILIAR in strange.notes
    assert [atom.probability for atom in strange.atoms] == pytest.approx(fallback)


def test_a_supplied_score_leaves_a_probes_other_probabilities_as_they_were():
    rows = invented.questions(12, scores=False)
    reasoner = Reasoner(profile=Reasoner(T5).fit(rows, calibrator="probe"))
    (before,) = reasoner.solve(rows[:1])
    (after,) = reasoner.solve([rows[0] | {"scores": {before.atoms[0].text: 0.99}}])
    expected = [0.99, *(atom.probability for atom in before.atoms[1:])]
    assert [atom.probability for atom in after.atoms] == expected
