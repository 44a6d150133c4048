"""The `decision` pipeline of transformers, with a template that passes the prompt through."""

from timing import WORK, Groups, measure
from transformers import pipeline
from transformers.decision import DecisionConfig

config = DecisionConfig(
    labels={"noul": WORK["labels"]},
    chat_template="{{ state }}{{ question.instructions }}",
    sanitize_control_tokens=False,
)
decide = pipeline("decision", WORK["model"], decision_config=config, device="cpu", dtype="float32")


def score(groups: Groups) -> list[float]:
    scores = []
    for group in groups:
        questions = {str(n): {"type": "noul", "instructions": text} for n, text in enumerate(group)}
        answers = decide({"state": "", "questions": questions})
        scores += [answers[name]["noul"] for name in questions]
    return scores


measure(score)
