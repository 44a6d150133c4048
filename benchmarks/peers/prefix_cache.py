"""CAPPr, with each group's shared text in its cache."""

from os.path import commonprefix

from cappr.huggingface.classify import cache, log_probs_conditional
from timing import WORK, Groups, measure, share
from transformers import AutoModelForCausalLM, AutoTokenizer

model = AutoModelForCausalLM.from_pretrained(WORK["model"], dtype="float32")
tokenizer = AutoTokenizer.from_pretrained(WORK["model"])


def score(groups: Groups) -> list[float]:
    scores = []
    for group in groups:
        # CAPPr puts a space between the two.
        prefix = commonprefix(group).rpartition(" ")[0]  # noqa: RUF071
        tails = [text[len(prefix) + 1 :] for text in group]
        with cache((model, tokenizer), prefix, logits_all=False) as cached:
            found = log_probs_conditional(
                tails,
                WORK["labels"],
                cached,
                end_of_prompt="",
                batch_size=len(tails),
                show_progress_bar=False,
            )
        scores += [share(sum(yes), sum(no)) for yes, no in found]
    return scores


measure(score)
