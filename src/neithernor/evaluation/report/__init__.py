"""One self-contained HTML page of an evaluation, or of saved results."""

from neithernor.evaluation.report.questions import evaluation_page
from neithernor.evaluation.report.screenings import screening_page

__all__ = ["evaluation_page", "screening_page"]
