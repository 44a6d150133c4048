"""The commands. They are thin, and import what is heavy only when they run."""

import errno
import io
import os
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, Parameter

from neithernor.cli import pages, questions, rules
from neithernor.cli.run import printed_warnings, say
from neithernor.errors import NeitherNorError

PIPE_CLOSED = 141
# Windows reports a closed pipe as an invalid argument.
_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)
_UNWRITABLE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF)

app = App(
    name="neithernor",
    help="Ask a language model about single statements, and leave the logic to an exact solver.",
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_value",
)
_PAPERS = "papers.csv --text title --text abstract --rule rule.yaml"
EXAMPLES: dict[Callable[..., int], str] = {
    questions.ask: 'ask "What can fly?" "owls AND cows" "NEITHER cows NOR pigs"',
    questions.solve: "solve questions.jsonl -o answers.xlsx",
    questions.parse: "parse questions.jsonl",
    questions.fit: "fit questions.jsonl -o profile.json",
    questions.eval: "eval questions.jsonl --compare direct --report report.html",
    questions.build: 'build meals.csv --question "What did they eat?" -o built.jsonl',
    rules.draft_rule: "draft-rule criteria.txt -o rule.yaml",
    rules.check_rule: "check-rule rule.yaml --against old.yaml",
    rules.screen: f"screen {_PAPERS} -o screened.csv",
    rules.fit_rule: f"fit-rule {_PAPERS} --label keep -o profile.json",
    rules.eval_rule: f"eval-rule {_PAPERS} --label keep",
    pages.review: f"review {_PAPERS}",
    pages.report: "report answers.jsonl -o answers.html",
    pages.serve: "serve --port 8000 --rule refunds=rules.yaml",
}
for order, (command, example) in enumerate(EXAMPLES.items()):
    app.command(sort_key=order, help_prologue=f"Example: `neithernor {example}`")(command)


def run_command(arguments: Sequence[str] | None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # as our files are
    try:
        command, bound, _ = app.parse_args(arguments, exit_on_error=False)
        with printed_warnings():
            status = int(command(*bound.args, **bound.kwargs) or 0)
        sys.stdout.flush()
        return status
    except CycloptsError:
        return 2
    except NeitherNorError as error:
        say(f"error: {error}")
        return 2
    except OSError as error:
        if error.errno not in (*_CLOSED_PIPE, *_UNWRITABLE) or error.filename:
            raise
        # Python would otherwise complain when it flushes the same stream at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno in _CLOSED_PIPE:
            return PIPE_CLOSED
        say(f"error: cannot write standard output: {error.strerror}")
        return 2
