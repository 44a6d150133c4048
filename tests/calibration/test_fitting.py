import invented
import numpy as np
import pytest
from scipy.optimize import check_grad

from neithernor import Reasoner, parse_formula
from neithernor.calibration.calibrators import logit, relative_features, sigmoid
from neithernor.calibration.examples import Example, Examples
from neithernor.calibration.fitting import fit_isotonic, fit_platt, fit_probe, fit_relative
from neithernor.logic.inference import Problem

PROBLEM = Problem((parse_formula("a AND b"), parse_formula("NEITHER b NOR c")), expect="any")


def examples(scores, labels, hidden=None):
    return Examples(
        [
            Example(row, () if hidden is None else hidden[n], labels[n] * 1.0, n)
            for n, row in enumerate(scores)
        ]
    )


def brier(calibrator, rows):
    pairs = [(np.array(list(r["scores"].values())), list(r["atom_labels"].values())) for r in rows]
    return np.mean([((calibrator(scores) - labels) ** 2).mean() for scores, labels in pairs])


def test_the_relative_features_are_the_papers_four():
    features = relative_features(np.array([0.2, 0.8, 0.5]))
    expected = [[-1.3863, -1.2247, 1, 0.6], [1.3863, 1.2247, 0, 0], [0, 0, 0.5, 0.3]]
    assert features == pytest.approx(np.array(expected), abs=1e-4)
    assert relative_features(np.array([0.5, 0.5])).tolist() == [[0, 0, 0.5, 0]] * 2


def test_platt_recovers_a_known_distortion_despite_certain_scores():
    random = np.random.default_rng(0)
    scores = sigmoid(random.normal(0, 2, (3000, 3)))
    labels = random.random(scores.shape) < sigmoid(0.5 * logit(scores) - 1)
    scores[0], labels[0] = [0, 1, 1], [1, 0, 1]
    fitted = fit_platt(examples(scores, labels))
    assert (fitted.slope, fitted.intercept) == pytest.approx((0.5, -1), abs=0.06)


def test_isotonic_pools_violators_and_is_finite_out_of_range():
    scores, labels = np.array([[0.2, 0.3, 0.4], [0.5, 0.6, 0.7]]), np.array([[0, 0, 1], [0, 1, 1]])
    fitted = fit_isotonic(examples(scores, labels))
    assert fitted(np.array([0, 0.4, 0.5, 1])) == pytest.approx([0.125, 0.5, 0.5, 0.875])


@pytest.mark.parametrize("calibrator", ["platt", "isotonic", "relative"])
@pytest.mark.parametrize("atom_labels", [True, False])
def test_calibration_improves_new_questions_also_from_the_key_alone(calibrator, atom_labels):
    train = invented.questions(60, atom_labels=atom_labels)
    fitted = Reasoner().fit(train, calibrator=calibrator).calibrator
    new = invented.questions(60, seed=1)
    assert brier(fitted, new) < 0.4 * brier(lambda scores: scores, new)


def test_the_gradient_through_a_formula_is_exact():
    scores, labels = np.full(3, 0.5), np.array([1, np.nan, 0])
    keys = [(PROBLEM, valid, np.arange(3)) for valid in ((0,), ())]
    target = Examples([Example(scores, (), labels, n, [key]) for n, key in enumerate(keys)])
    logits = np.random.default_rng(0).normal(size=6)
    assert check_grad(lambda x: target.loss(x)[0], lambda x: target.loss(x)[1], logits) < 1e-5


@pytest.mark.parametrize(("signal", "low", "high"), [(3, 0, 0.08), (0, 0.24, 0.26)])
def test_the_probe_finds_what_the_state_holds_and_invents_nothing(signal, low, high):
    random = np.random.default_rng(0)
    labels = random.random((600, 3)) < 0.5
    scores = sigmoid(random.normal(size=labels.shape))
    hidden = random.normal(5, 1, (*labels.shape, 40)).astype(np.float32)
    hidden[..., 7] += signal * labels
    probe = fit_probe(examples(scores[:300], labels[:300], hidden[:300]))
    found = np.array([probe(s, h) for s, h in zip(scores[300:], hidden[300:], strict=True)])
    assert low <= ((found - labels[300:]) ** 2).mean() <= high


def test_labels_of_one_kind_still_give_finite_weights():
    fitted = fit_relative(examples(np.full((4, 3), 0.6), np.ones((4, 3))))
    assert 0.9 < fitted(np.full(3, 0.6))[0] < 1
