"""The evaluation that the Python API returns, which can write its own page and results."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from neithernor.evaluation.summary import Evaluation
from neithernor.evaluation.text_tables import as_latex, as_markdown
from neithernor.files.output import open_output
from neithernor.files.results import write_saved


class ReportableEvaluation(Evaluation):
    @classmethod
    def of(cls, evaluation: Evaluation, warnings: Iterable[str]) -> Self:
        heard = tuple(dict.fromkeys(warnings))
        return cls.model_construct(**dict(evaluation.model_copy(update={"warnings": heard})))

    def to_markdown(self) -> str:
        """What `eval --table markdown` prints."""
        return as_markdown(self)

    def to_latex(self) -> str:
        """What `eval --table latex` prints."""
        return as_latex(self)

    def save(self, path: str | Path) -> None:
        """Writes each method's result for each item, as `eval -o` does."""
        write_saved(Path(path), self.saved, (), list(self.warnings))

    def report(self, path: str | Path) -> None:
        """Writes the page that `eval --report` writes."""
        from neithernor.report.questions import evaluation_page  # Matplotlib is slow to load.

        with open_output(Path(path), ()) as page:
            page.write(evaluation_page(self))
