"""From a policy in prose to a rule file."""

from pathlib import Path
from typing import Any

from neithernor.drafting.chat import Generate, model_draft
from neithernor.drafting.prose import read_prose
from neithernor.drafting.writing import redrafted, rule_file
from neithernor.errors import RowError, RunError, warn
from neithernor.judges.settings import JudgeSettings
from neithernor.parsing.rule_files import SUFFIXES, names_a_file, read_text
from neithernor.records.text import normal_wording


def draft_rule(criteria: str | Path, question: str | None = None, **chat_model: Any) -> str:
    """The text of a YAML rule file, from prose, a file of prose, or a rule file with lists.

    `question` is what the rule is to answer. With no model, only the text's structure is read. A
    chat model, named by the keywords of `Reasoner`, writes the whole draft.
    """
    question = normal_wording(question or "")
    generate = _generator(JudgeSettings(**chat_model)) if chat_model else None
    is_file = isinstance(criteria, Path) or ("\n" not in criteria and names_a_file(criteria))
    try:
        if is_file and Path(criteria).suffix.lower() in SUFFIXES:
            if question or generate:
                warn("a rule file only has its lists split, so no question or model is used")
            return redrafted(Path(criteria))
        text = read_text(Path(criteria)) if is_file else str(criteria)
        draft = read_prose(text, question)
        return rule_file(
            model_draft(text, question, draft, generate) if generate else draft, question
        )
    except RowError as error:
        raise RunError(f"{criteria if is_file else 'the criteria'}: {error}") from None


def _generator(settings: JudgeSettings) -> Generate | None:
    from neithernor.judges.opening import Opener
    from neithernor.judges.resources import Resources

    if not (settings.model or settings.base_url or settings.judge):
        return None
    prompted = Opener(settings, None, Resources()).prompted
    if not (prompted and prompted.model.backend.chats):
        raise RunError("only a chat model can write a draft. Name one, or leave the model out")
    return lambda request: prompted.model.generate([request])[0]
