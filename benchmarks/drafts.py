"""What drafted rules decide: each policy of the benchmark is drafted, and its cases are screened.

python benchmarks/drafts.py DATA
python benchmarks/drafts.py DATA --base-url http://localhost:8080/v1 --policies 30
"""

import argparse
import random
import warnings
from pathlib import Path

import yaml
from policies import Pairs, benchmark_policies, macro_accuracy, reference_rule, screened

from neithernor import Reasoner, RunError, draft_rule


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--base-url", help="the server of a chat model, which writes the drafts")
    parser.add_argument("--model", help="that chat model")
    parser.add_argument("--policies", type=int, help="only the first so many, in a seeded order")
    given = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    policies = benchmark_policies(given.data)
    random.Random(0).shuffle(policies)
    policies = policies[: given.policies]

    reasoner = Reasoner()
    drafted: list[Pairs] = []
    unmarked = []
    for at, policy in enumerate(policies):
        try:
            text = draft_rule(
                policy["policy"] + "\n",
                policy["question"],
                base_url=given.base_url,
                model=given.model,
            )
        except RunError as error:
            print(f"no draft: {error}")
            drafted.append([(case["outcome"], None) for case in policy["cases"]])
            continue
        drafted.append(screened(reasoner, policy, yaml.load(text, yaml.BaseLoader)))
        if "# CHECK: " not in text:
            unmarked.append(at)
    references = [screened(reasoner, policy, reference_rule(policy)) for policy in policies]

    print(f"{len(policies)} policies, {sum(map(len, drafted))} cases")
    print(f"{len(unmarked)} drafts have no CHECK")
    for source, found in (("drafts", drafted), ("reference rules", references)):
        print(f"{source}: macro accuracy {macro_accuracy(found)}")
        # These are too few for every answer to occur, so they are counted.
        right = [label == got for at in unmarked for label, got in found[at]]
        print(f"  where the draft has no CHECK: {sum(right)} of {len(right)} cases right")


if __name__ == "__main__":
    main()
