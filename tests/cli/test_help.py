"""Each command's help, as a terminal shows it, and the reference that is made of it."""

import re
import runpy
from pathlib import Path

import pytest

from neithernor.cli.app import app

COMMANDS = [name for name in app if not name.startswith("-")]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_lists_and_explains_every_flag_that_the_command_takes(run, command):
    arguments = app[command].assemble_argument_collection(
        default_parameter=app.default_parameter, parse_docstring=True
    )
    taken = [one for one in arguments if one.parse and not one.children]
    flags = {name for one in taken for name in one.names if name.startswith("--")}
    listed = re.findall(
        r"^[│|] [* ] *(--[\w-]+)|^[│|] (--[\w-]+)", run(command, "--help").out, re.M
    )
    assert flags and flags - {"".join(groups) for groups in listed} == set()
    assert [one.name for one in taken if not one.parameter.help] == []


def test_the_command_reference_is_up_to_date():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "command_reference.py"))
    is_current = script["PAGE"].read_text("utf-8") == script["reference"]()
    assert is_current, "docs/commands.md is stale. Run: python scripts/command_reference.py"
