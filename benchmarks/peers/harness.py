"""lm-evaluation-harness."""

from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from timing import WORK, Groups, measure, share

model = HFLM(WORK["model"], device="cpu", dtype="float32", batch_size=WORK["batch_size"])


def score(groups: Groups) -> list[float]:
    pairs = [(text, label) for group in groups for text in group for label in WORK["labels"]]
    requests = [Instance("loglikelihood", {}, pair, index) for index, pair in enumerate(pairs)]
    found = [value for value, _ in model.loglikelihood(requests, disable_tqdm=True)]
    return list(map(share, found[::2], found[1::2]))


measure(score)
