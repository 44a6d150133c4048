"""The command as a process: its terminal, its output stream and its signals."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "neithernor"]
SCORED = {"question": "?", "choices": ["a", "b"], "scores": {"a": 0.9, "b": 0.2}, "label": 0}
CLEAR, TITLE = "\x1b[2J", "\x1b]0;mine\x07"


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while part := os.read(ours, 4096):
                shown += part
    os.close(ours)
    return shown.decode()


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
def test_users_control_characters_reach_a_pipe_and_never_a_terminal(run, tmp_path, flags):
    (tmp_path / "t.csv").write_text(f"text\n{CLEAR}late\x9b31m\n")
    (tmp_path / "r.yaml").write_text(
        'atoms: {late: {text: "it is \\e]0;mine\\a late", keywords: [late]}}\n'
        'rules: {"a\\e[2J": late}'
    )
    command = ("screen", tmp_path / "t.csv", "--text", "text", "--rule", tmp_path / "r.yaml")
    shown = on_a_terminal(*command, *flags)
    assert "late" in shown
    assert not any(part in shown for part in (CLEAR, TITLE, "\x9b"))
    assert CLEAR in run(*command, *flags).out


def test_a_closed_pipe_as_windows_reports_it_ends_quietly(jsonl):
    code = f"""
import errno, sys
from neithernor.cli import app
class Closed:
    write, fileno = len, sys.stdout.fileno
    def flush(self):
        sys.stdout = sys.__stdout__
        raise OSError(errno.EINVAL, "Invalid argument")
app._CLOSED_PIPE, sys.stdout = (errno.EPIPE, errno.EINVAL), Closed()
sys.exit(app.run_command(["parse", {str(jsonl([SCORED]))!r}]))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("flags", [(), ("--json",), ("--dry-run",)])
def test_a_full_standard_output_is_a_plain_error(jsonl, flags):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*COMMAND, "eval", jsonl([SCORED]), *flags], stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 2
    assert done.stderr.decode().endswith("cannot write standard output: No space left on device\n")


@pytest.mark.parametrize("module", ["cyclopts", "pydantic", "numpy"])
def test_ctrl_c_while_a_library_loads_is_no_traceback(jsonl, module):
    code = f"""
import os, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
class Interrupting:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                os.kill(os.getpid(), {int(signal.SIGINT)})
            except KeyboardInterrupt:
                raise ImportError("as a compiled module would")
sys.meta_path.insert(0, Interrupting())
from neithernor.cli import main
sys.exit(main(sys.argv[1:]))
"""
    done = subprocess.run(
        [sys.executable, "-c", code, "solve", jsonl([SCORED])], capture_output=True
    )
    assert (done.returncode, b"Traceback" in done.stderr) == (130, False)
