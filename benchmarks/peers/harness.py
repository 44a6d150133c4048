"""lm-evaluation-harness."""

from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from timing import WORK, Groups, measure, share
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM

config = AutoConfig.from_pretrained(WORK["model"])
kind = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
loaded = kind.from_pretrained(WORK["model"], dtype="float32")
# The harness ties the weights again, which under transformers 5 overwrites FLAN-T5's output matrix.
loaded.tie_weights = lambda: None
model = HFLM(loaded, batch_size=WORK["batch_size"])


def score(groups: Groups) -> list[float]:
    pairs = [(text, label) for group in groups for text in group for label in WORK["labels"]]
    requests = [Instance("loglikelihood", {}, pair, index) for index, pair in enumerate(pairs)]
    found = [value for value, _ in model.loglikelihood(requests, disable_tqdm=True)]
    return list(map(share, found[::2], found[1::2]))


measure(score)
