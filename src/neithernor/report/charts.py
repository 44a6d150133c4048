"""Charts as inline SVG, which take their colours and their type from the page's style."""

import io
import re
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Concatenate, ParamSpec

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from neithernor.evaluation.summary import Attribution, Scores
from neithernor.report.content import BINS, Bin, CoveragePoint

P = ParamSpec("P")

# Matplotlib knows no CSS variables, so it draws in stand-ins that are then replaced.
_VARIABLES = ("ink", "muted", "line", "accent", "second", "neutral")
INK, MUTED, LINE, ACCENT, SECOND, NEUTRAL = (f"#01020{n}" for n in range(len(_VARIABLES)))
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 12,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": LINE,
    "axes.axisbelow": True,
    "grid.color": LINE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelsize": 11,
    "ytick.labelsize": 11,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 8,
    "legend.frameon": False,
}
_POINTS_PER_INCH = 72
_CARD = (320, 240)
_LINE = 15
_POINTS_PER_LETTER = 7


def _chart(draw: Callable[Concatenate[Figure, P], None]) -> Callable[Concatenate[str, P], Markup]:
    """Turns a drawing into a function of its description, which screen readers speak."""

    @wraps(draw)
    def svg(description: str, /, *args: P.args, **kwargs: P.kwargs) -> Markup:
        text = io.StringIO()
        style = ["default", _STYLE | {"svg.hashsalt": description}]
        # The browser sets the type, so a glyph that Matplotlib's font lacks is no loss.
        with matplotlib.style.context(style), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            figure = Figure()
            draw(figure, *args, **kwargs)
            figure.savefig(text, format="svg", transparent=True)
        body = text.getvalue().partition("</metadata>")[2]
        body = re.sub(r'<g id="[^"]*"', "<g", body)
        body = re.sub(r"(?<=: )#01020(\d)", lambda m: f"var(--{_VARIABLES[int(m[1])]})", body)
        width, height = figure.get_size_inches() * _POINTS_PER_INCH
        opening = Markup('<svg viewBox="0 0 {:g} {:g}" role="img" aria-label="{}">')
        return opening.format(width, height, description) + Markup(body)

    return svg


@_chart
def methods(figure: Figure, scores: Sequence[tuple[str, Scores]], alone: bool) -> None:
    width = _CARD[0] if alone else 180
    axes, heights = _rows(figure, width, [name for name, _ in scores], below=26, right=44)
    axes.set_xticks([0, 0.5, 1], ["0", "50", "100%"])
    axes.get_xticklabels()[0].set_horizontalalignment("left")
    estimates = (one.accuracy for _, one in scores)
    for row, (y, one) in enumerate(zip(heights, estimates, strict=True)):
        axes.barh(y, 1, 12, color=LINE, alpha=0.5)
        axes.barh(y, one.value, 12, color=NEUTRAL if row else ACCENT)
        axes.plot([one.low, one.high], [y, y], "|-", color=INK, lw=1.2, ms=6, clip_on=False)
        axes.text(1 + 44 / (width - 45), y + 4, f"{100 * one.value:.1f}", ha="right", weight="bold")


@_chart
def misses(figure: Figure, found: Sequence[tuple[str, Attribution]]) -> None:
    axes, heights = _rows(figure, _CARD[0], [name for name, _ in found], below=50, right=1)
    axes.set_xticks([])
    most = max(1, *(one.evidence + one.composition for _, one in found))
    for y, (_, one) in zip(heights, found, strict=True):
        evidence, composition = one.evidence / most, one.composition / most
        axes.barh(y, evidence, 14, color=ACCENT)
        axes.barh(y, composition, 14, left=evidence, color=SECOND)
        axes.text(0, y + 22, f"{one.evidence:,} evidence", color=ACCENT)
        axes.text(1, y + 22, f"{one.composition:,} composition", color=SECOND, ha="right")


@_chart
def reliability(figure: Figure, series: Mapping[str, Sequence[Bin]]) -> None:
    axes = _card(figure, "Stated probability", "Came true")
    axes.plot([0, 1], [0, 1], color=MUTED, lw=0.8, ls=(0, (3, 3)))
    for (name, bins), color, marker in zip(series.items(), (ACCENT, SECOND), "os", strict=False):
        stated, observed, sizes = zip(*bins, strict=True)
        areas = [8 + 56 * size / max(sizes) for size in sizes]
        axes.plot(stated, observed, color=color, lw=1.4)
        axes.scatter(stated, observed, areas, color, marker=marker, lw=0, label=name, clip_on=False)
    axes.set_ylim(0, 1)
    axes.legend(loc="upper left", handletextpad=0.1, borderaxespad=0.1, borderpad=0.1)


@_chart
def error_by_share(figure: Figure, steps: Sequence[CoveragePoint]) -> None:
    axes = _card(figure, "Share answered", "Wrong")
    answered, error, _ = zip(*steps, strict=True)
    axes.fill_between(answered, error, color=ACCENT, alpha=0.1, lw=0)
    axes.plot(answered, error, "o-", color=ACCENT, lw=1.8, ms=5, markevery=[-1], clip_on=False)
    axes.set_ylim(0, min(1, max(0.05, 1.15 * max(error))))


@_chart
def spread(figure: Figure, probabilities: Sequence[float]) -> None:
    axes = _card(figure, "Probability", "Items")
    shares = [1 / len(probabilities)] * len(probabilities)
    within = [min(probability, 1) for probability in probabilities]
    axes.hist(within, 2 * BINS, range=(0, 1), weights=shares, color=ACCENT, rwidth=0.85)


def _axes(figure: Figure, width: int, height: int, left: int, right: int, bottom: int) -> Axes:
    figure.set_size_inches(width / _POINTS_PER_INCH, height / _POINTS_PER_INCH)
    figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - 8 / height)
    axes = figure.add_subplot()
    axes.set_xlim(0, 1)
    return axes


def _rows(
    figure: Figure, width: int, names: Sequence[str], below: int, right: int
) -> tuple[Axes, list[int]]:
    """Axes with each name written out in full, and where its bar goes, in points from the top."""
    lines, bars, y = [], [], 0
    for name in names:
        for line in textwrap.wrap(name, width // _POINTS_PER_LETTER, break_on_hyphens=False):
            y += _LINE
            lines.append((y, line))
        bars.append(y + 12)
        y += below
    axes = _axes(figure, width, y + 28, left=1, right=right, bottom=20)
    axes.set(ylim=(y, 0), yticks=[])
    axes.spines["bottom"].set_visible(False)
    for baseline, line in lines:
        axes.text(0, baseline, line)
    return axes, bars


def _card(figure: Figure, across: str, up: str) -> Axes:
    axes = _axes(figure, *_CARD, left=54, right=16, bottom=42)
    axes.set(xlabel=across, ylabel=up, xticks=[0, 0.25, 0.5, 0.75, 1])
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_label_coords(-0.165, 0.5)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))
    axes.grid(axis="y")
    return axes
