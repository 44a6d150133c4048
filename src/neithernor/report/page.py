"""Renders a report from the HTML template."""

from importlib.resources import files
from itertools import islice

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from neithernor.errors import counted
from neithernor.evaluation.summary import FEW_GROUPS, scores_by_operator
from neithernor.report import charts
from neithernor.report.content import Content, error_by_share, reliability

MAX_LISTED = 50_000
"""Beyond this a browser is slow to open the page. The figures still cover every item."""
MAX_PANELS = 20


def render(content: Content) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {
        "counted": counted,
        "grouped": "{:,}".format,
        "percent": lambda share: f"{100 * share:.1f}",
    }
    forecasts = {"answers": content.answers, "atoms": content.atoms}
    return environment.from_string(_asset("page.html")).render(
        content=content,
        items=list(islice(content.items, MAX_LISTED)),
        panels=list(scores_by_operator(content.methods)),
        few_groups=FEW_GROUPS,
        max_panels=MAX_PANELS,
        bins={name: reliability(own) for name, own in forecasts.items() if own},
        steps=error_by_share(content.answers) if content.answers else [],
        misses=[(one.name, one.attribution) for one in content.methods if one.attribution],
        charts=charts,
        style=Markup(_asset("page.css")),
        script=Markup(_asset("page.js")),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
