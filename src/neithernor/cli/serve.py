"""The command that offers `ask` and `screen` over HTTP."""

import os
import re
from pathlib import Path

from neithernor.cli import flags
from neithernor.cli.run import say
from neithernor.errors import RunError

MAX_QUEUE = 1_024
_NAMED = re.compile(r"([\w-]+)=(.+)", re.DOTALL)


def serve(
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    token: str | None = None,
    rule: tuple[str, ...] = (),
    queue: int = 128,
    profile: flags.ProfileFlag = None,
    model: flags.ModelFlags = None,
    logic: flags.LogicFlags = None,
) -> int:
    """Answer POST /v1/ask and /v1/screen, with the model loaded once.

    Parameters
    ----------
    port
        By default 8000. With 0, any free one.
    host
        The address to listen on. Any but the default, loopback, needs a token.
    token
        What requests must send as a bearer token. NEITHERNOR_TOKEN keeps it off the command line.
    rule
        A rule that requests may name: NAME=FILE, NAME=TEXT, or a file, which goes by its name
        without the suffix. May be repeated.
    queue
        How many requests may be under way, by default 128. Further ones get a 429.
    """
    from neithernor.api.sharing import SharedReasoner
    from neithernor.web.hosting import TOKEN_VARIABLE, Site
    from neithernor.web.service import OPEN_PATHS, service

    if not 1 <= queue <= MAX_QUEUE:
        raise RunError(f"--queue is from 1 to {MAX_QUEUE:,}, not {queue}")
    with Site(host, port, token or os.environ.get(TOKEN_VARIABLE)) as site:
        shared = SharedReasoner(_by_name(rule), **flags.given(model, logic), profile=profile)
        shared.load()
        site.serve(
            service(shared, queue, has_token=site.has_token),
            on_ready=lambda: say(f"Serving on {site.url}. Stop with Ctrl-C"),
            open_paths=OPEN_PATHS,
        )
    return 0


def _by_name(rules: tuple[str, ...]) -> dict[str, str]:
    from neithernor.parsing.rule_files import names_a_file

    named: dict[str, str] = {}
    for rule in rules:
        if found := _NAMED.fullmatch(rule):
            name, source = found.groups()
        elif names_a_file(rule):
            name, source = Path(rule).stem, rule
        else:
            raise RunError(f"--rule {rule!r} needs a name for requests to use: --rule NAME=RULE")
        if name in named:
            raise RunError(f"two rules are named {name!r}. Name one otherwise: --rule NAME=RULE")
        named[name] = source
    return named
