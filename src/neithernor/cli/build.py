"""The command that makes questions."""

from neithernor.api.inputs import InputFile
from neithernor.cli import flags
from neithernor.cli.flags import SOURCE
from neithernor.cli.run import running, say
from neithernor.files.output import json_line


def build(
    table: flags.File,
    /,
    *,
    output: flags.Output = None,
    settings: flags.BuildFlags = None,
    source: flags.SourceFlags = SOURCE,
) -> int:
    """Make compound questions from a multi-label table, or from questions with several answers."""
    from neithernor.api.building import build_questions

    with running(asks_model=False) as run, run.output(output, table) as stream:
        file, made = InputFile(table, source), 0
        for question in build_questions(file, on_failure=run.fail, **flags.given(settings)):
            stream.write(json_line(question))
            made += 1
        say(f"Made {made:,} questions")
    return run.status
