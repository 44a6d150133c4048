"""A solver for Inspect, which finds it through an entry point as `neithernor/solve`."""

from dataclasses import dataclass
from threading import Lock
from typing import Any

from anyio import to_thread
from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState, solver

import neithernor
from neithernor.errors import RowError
from neithernor.records.result import Failure, Result


@solver
def solve(**settings: Any) -> Solver:
    """Answers multiple-choice samples by asking about single statements.

    Args:
        **settings: The keywords of `neithernor.Reasoner`, such as `model`, `profile` and `expect`.
    """
    answer = _Batches(neithernor.Reasoner(**settings))

    async def answered(state: TaskState, generate: Generate) -> TaskState:
        try:
            result = await to_thread.run_sync(answer, _question(state))
            if isinstance(result, Failure):
                raise RowError(result.error.removeprefix(f"question {result.id}: "))
        except RowError as error:
            raise RowError(f"{error}. To go on past such samples, add --no-fail-on-error") from None
        valid = () if result.abstained else result.valid
        for index in range(len(state.choices)):
            state.choices.mark_choice(index, index in valid)
        # Inspect scores an empty reply as no answer, rather than as a wrong one.
        reply = "" if result.abstained else f"ANSWER: {', '.join(map(_label, valid))}"
        state.output = ModelOutput.from_content("neithernor", reply)
        state.messages.append(state.output.message)
        state.metadata["neithernor"] = result.model_dump(mode="json") | {"id": state.sample_id}
        return state

    return answered


def _question(state: TaskState) -> dict[str, Any]:
    """The last user message is the question, and all other messages are its passage."""
    if not state.choices:
        raise RowError("the sample has no `choices`. Give its options there, not in its input")
    parts = (part for message in state.messages for part in message.content_list)
    if media := {part.type for part in parts} & {"image", "audio", "video", "document"}:
        raise RowError(f"the sample holds {min(media)} content, and only text can be judged")
    asked = state.user_prompt
    passage = "\n\n".join(message.text for message in state.messages if message is not asked)
    choices = [choice.value for choice in state.choices]
    return {"question": asked.text, "choices": choices, "paragraph": passage}


@dataclass
class _Waiting:
    question: dict[str, Any]
    result: Result | Failure | None = None


class _Batches:
    """Inspect runs samples side by side. Those that wait for the model are scored together."""

    def __init__(self, reasoner: "neithernor.Reasoner") -> None:
        self._solve = reasoner.batch_solver()
        self._waiting: list[_Waiting] = []
        self._turn = Lock()

    def __call__(self, question: dict[str, Any]) -> Result | Failure:
        own = _Waiting(question)
        self._waiting.append(own)
        with self._turn:
            while own.result is None:
                # If an earlier batch raised, its requests come here again, each on its own.
                batch = [self._waiting.pop(0) for _ in range(len(self._waiting))] or [own]
                results = self._solve([request.question for request in batch])
                for request, result in zip(batch, results, strict=True):
                    request.result = result
        return own.result


def _label(index: int) -> str:
    """Inspect counts A to Z, and then 1, 2, 3."""
    return chr(ord("A") + index) if index < 26 else str(index - 25)
