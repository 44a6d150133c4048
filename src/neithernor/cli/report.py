"""The command that makes a page of saved results."""

from neithernor.api.inputs import InputFile
from neithernor.cli import flags
from neithernor.cli.flags import SOURCE
from neithernor.cli.run import running
from neithernor.cli.tables import Labels


def report(
    results: flags.File,
    /,
    *,
    output: flags.Output = None,
    rule: str | None = None,
    text: tuple[str, ...] = (),
    label: Labels = (),
    id: str | None = None,
    prefix: str | None = None,
    source: flags.SourceFlags = SOURCE,
) -> int:
    """Make one HTML page of what `solve`, `eval` or `screen` saved, with no model.

    Parameters
    ----------
    rule
        The rule that the table was screened with, to draw it and say what would change a decision.
        Parquet and xlsx files record it.
    text
        The column of a screened table to show. May be repeated. By default those that it records
        as judged, or else all that hold prose.
    id
        The column that names each row. By default one named like `id`, or else its number.
    prefix
        The prefix of the screening to show, if the table holds several.
    """
    from neithernor.api.reporting import write_report

    with running(asks_model=False) as run:
        write_report(
            InputFile(results, source),
            output,
            rule=rule or None,
            text=text,
            label=label,
            id=id,
            prefix=prefix,
            on_failure=run.fail,
        )
    return run.status
