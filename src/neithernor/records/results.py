"""The results of several questions."""

from neithernor.records.result import Failure, Result


class Results(list[Result | Failure]):
    """In the order of the questions."""
