import pytest

from neithernor.judges.replies import read_confidence, read_label


@pytest.mark.parametrize(
    ("reply", "index"),
    [
        ("B", 1),
        ("(A)", 0),
        ("**B**", 1),
        ("A. It is correct.", 0),
        ("A cat is no dog, so the answer is B.", 1),
        ("Answer: A. No, wait. The answer is (B)", 1),
        ("<think>The answer is A?</think>\nB", 1),
        ("I would pick option B here", 1),
        ("Cats purr. Therefore, (B).", 1),
        ("So (B)", 1),
        ("Option B", 1),
        ("Option B: it purrs", 1),
        ("Option B is correct, as cats purr", 1),
        ("<reasoning>The answer is A?</reasoning>B", 1),
        ("analysisThe answer is A?assistantfinalB", 1),
        ("<reasoning>The answer is A, or", None),
        ("[THINK]The answer is A, or", None),
        ("We must compare. Option B says", None),
        ("First, (A) claims that", None),
        ("Let us look at option B", None),
        ("A cat sat.", None),
        ("Both (A) and (B)", None),
        ("The answer is Boston", None),
        ("<think>The answer is A, or", None),
        ("C", None),
        ("", None),
    ],
)
def test_a_label_is_read_or_missing(reply, index):
    assert read_label(reply, ("A", "B")) == index


@pytest.mark.parametrize(
    ("reply", "confidence"),
    [
        ("8", 0.8),
        ("10.", 1),
        ("0", 0),
        ("7.5/10", 0.75),
        ("On a scale of 0 to 10, I say 3 out of 10.", 0.3),
        ("From 0 to 10", None),
        ("85", None),
        ("90% confident", 0.9),
        ("120%", None),
        ("-3", None),
        ("2 or 9", None),
        ("very", None),
        ("8/10\n\nThe trial had 3 arms, not 2.", 0.8),
        ("I say 8 because it ran for 2 weeks", 0.8),
        ("3 out of 10 seems right", 0.3),
        ("<reasoning>Maybe 2.</reasoning> 9", 0.9),
        ("<reasoning>Maybe 2", None),
        ("They slept for 2 weeks", None),
        ("It was a 2-week trial", None),
        ("20% of patients", None),
    ],
)
def test_a_confidence_is_read_or_missing(reply, confidence):
    assert read_confidence(reply) == confidence
