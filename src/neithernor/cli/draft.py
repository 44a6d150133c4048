"""The command that drafts a rule file."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from neithernor.cli import flags
from neithernor.cli.run import running, say
from neithernor.errors import RunError

Criteria = Annotated[
    str,
    Parameter(
        allow_leading_hyphen=True,
        help="A text file of criteria, or a rule file to split; - for standard input.",
    ),
]
Question = Annotated[
    str | None, Parameter(help='What the rule is to answer, such as "Can I get a refund?".')
]


def draft_rule(
    criteria: Criteria,
    /,
    *,
    question: Question = None,
    output: flags.Output = None,
    model: flags.ModelFlags = None,
) -> int:
    """Turn a policy or criteria in prose into a rule file to read and edit. It needs no model."""
    from neithernor.api import drafting
    from neithernor.drafting.writing import CHECK

    if output and output.suffix.lower() == ".toml":
        raise RunError(f"a draft is YAML. Write it to {output.with_suffix('.yaml')}")
    with running(asks_model=False) as run, run.output(output, criteria) as stream:
        source = _piped() if criteria == "-" else Path(criteria)
        text = drafting.draft_rule(source, question, **flags.given(model))
        stream.write(text)
    marked = text.count(f"# {CHECK}: ")
    first = f", and first its {marked:,} {CHECK} marks" if marked else ""
    say(f"Read the draft before use{first}")
    return run.status


def _piped() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig") + "\n"  # so that it names no file
    except UnicodeDecodeError:
        raise RunError("standard input is not UTF-8. Save the criteria in that encoding") from None
