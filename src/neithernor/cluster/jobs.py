"""`solve` and `screen` on the chosen engine.

A worker gets the very chunks that a single process would form, so a model sees the same batches.
A dry run asks no model, and so needs no cluster.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from neithernor.calibration.profile import find_profile
from neithernor.cluster.settings import EngineSettings
from neithernor.cluster.spread import Spread
from neithernor.evidence.meter import Meter
from neithernor.files.rows import Row
from neithernor.reasoner.answering import Answerer
from neithernor.reasoner.items import chunks
from neithernor.reasoner.items import prompt_size as question_size
from neithernor.reasoner.settings import LogicSettings, ModelSettings
from neithernor.reasoner.source import EvidenceSource
from neithernor.records.question import Question
from neithernor.records.result import Failure, Result
from neithernor.screening.rows import TextRow
from neithernor.screening.screener import Screened, Screener

Answer = Callable[[Iterable[Question | Failure]], Iterator[Result | Failure]]
Screen = Callable[[Iterable[TextRow]], Iterator[Screened]]


def answering(
    engine: EngineSettings,
    model: ModelSettings,
    logic: LogicSettings,
    profile: str | None,
    meter: Meter,
) -> Answer:
    loaded = find_profile(profile)

    def open_step(model: ModelSettings, meter: Meter) -> Answer:
        return Answerer(EvidenceSource(model, loaded, meter), logic, loaded)

    here = open_step(model, meter)  # which refuses flags that contradict one another
    if engine.engine != "ray" or meter.dry:
        return here
    spread = Spread(engine, model, meter)
    return lambda rows: (result for _, result in spread(open_step, chunks(rows, question_size)))


def screening(engine: EngineSettings, screener: Screener) -> Screen:
    source = screener.score.source
    if engine.engine != "ray" or source.meter.dry:
        return screener
    rules, profile, settings = screener.rules, screener.profile, screener.settings

    def open_step(model: ModelSettings, meter: Meter) -> Screen:
        return Screener(rules, EvidenceSource(model, profile, meter), profile, settings)

    spread = Spread(engine, source.settings, source.meter)
    return lambda rows: (
        replace(screened, row=row)
        for row, screened in spread(open_step, screener.chunks(rows), _text_only)
    )


def _text_only(row: TextRow) -> TextRow:
    return TextRow(Row(row.row.origin, {}), row.text, row.error)
