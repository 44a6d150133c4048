import json
from pathlib import Path

import invented
import numpy as np
import pytest

from neithernor import Profile, Reasoner, RunError

STORED = Path(__file__).parent / "version-1.json"


@pytest.mark.parametrize("calibrator", ["platt", "isotonic", "relative"])
def test_a_profile_comes_back_as_it_was_saved(tmp_path, calibrator):
    profile = Reasoner().fit(invented.questions(5), calibrator=calibrator)
    profile.save(tmp_path / "profile.json")
    assert Profile.load(tmp_path / "profile.json") == profile


def test_a_version_1_profile_still_means_the_same(server):
    server.score = lambda text: 0.5 if "pear" in text else 0.2
    result = Reasoner(base_url=server.url, profile=STORED).ask("Fruit?", ["pear", "brick"])
    assert sorted(call.text for call in server.calls) == ["Fruit? | brick", "Fruit? | pear"]
    # From the weights by hand: 0 + 0.5 - 0 + 0 - 1, and -1.386 - 0.5 - 1 + 0.6 - 1.
    logits = np.array([-0.5, -3.286])
    assert [a.probability for a in result.atoms] == pytest.approx(
        1 / (1 + np.exp(-logits)), abs=1e-4
    )
    assert (result.abstained, result.choice, result.valid) == (True, None, (0,))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "version 4"),
        ({"calibrator": {"kind": "platt", "slope": float("nan"), "intercept": 0}}, "slope"),
        ({"calibrator": {"kind": "isotonic", "points": [[1, 1], [0, 0]]}}, "rising"),
        ({"surprise": 1}, "surprise"),
    ],
)
def test_a_damaged_profile_is_refused_with_its_fault(tmp_path, change, message):
    (tmp_path / "p.json").write_text(json.dumps(json.loads(STORED.read_text()) | change))
    with pytest.raises(RunError, match=message):
        Profile.load(tmp_path / "p.json")


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(RunError, match="shipped name: commonsense"):
        Profile.load("common-sense")


def test_the_shipped_profile_is_for_the_default_model_and_never_abstains():
    profile = Profile.load("commonsense")
    assert (profile.setup.model, profile.abstention) == ("google/flan-t5-large", None)


@pytest.mark.parametrize(
    "flags",
    [{"model": "other"}, {"elicit": "paired"}, {"api": "systemone"}, {"base_url": None}],
)
def test_a_flag_that_contradicts_the_profile_is_refused(server, flags):
    with pytest.raises(RunError, match="the profile was fitted"):
        Reasoner(**{"base_url": server.url, "profile": STORED} | flags)


@pytest.mark.parametrize("flags", [{"inference": "marginal"}, {"expect": "any"}])
def test_a_guarantee_is_not_carried_over_to_other_logic(server, flags):
    with pytest.raises(RunError, match="limit on errors"):
        Reasoner(base_url=server.url, profile=STORED, **flags).ask("Fruit?", ["pear"])
