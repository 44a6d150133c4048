"""The command line. This module imports almost nothing, so that an early Ctrl-C is heard here."""

import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command. Returns 0, 1 if some rows failed, or 2 if nothing could be done."""
    heard = []

    def interrupt(*_: object) -> None:
        heard.append(True)
        raise KeyboardInterrupt

    usual = signal.getsignal(signal.SIGINT)
    try:
        if usual is signal.default_int_handler:
            with suppress(ValueError):  # not the main thread
                signal.signal(signal.SIGINT, interrupt)
        from neithernor.cli.app import run_command

        return run_command(arguments)
    except BaseException as error:  # a library that is interrupted as it loads raises its own
        if not (heard or isinstance(error, KeyboardInterrupt)):
            raise
        print(
            "\nInterrupted. Run the same command again to go on: scores in the cache are kept.",
            file=sys.stderr,
        )
        return INTERRUPTED
    finally:
        if signal.getsignal(signal.SIGINT) is interrupt:
            signal.signal(signal.SIGINT, usual)
