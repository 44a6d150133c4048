import asyncio

import pandas as pd
import pytest

import neithernor
from neithernor import Atom, Failure, Reasoner, RowError, RunError, neither

RAIN, SUN = Atom("rain AND wind"), Atom("sun")


def test_every_public_name_exists():
    assert all(callable(getattr(neithernor, name)) for name in neithernor.__all__)


def test_formulas_built_in_python_are_options_and_constraints():
    result = Reasoner().ask(
        "Weather?",
        [RAIN & SUN, RAIN & ~SUN, "NOT " + str(RAIN)],
        constraints=[~(RAIN & SUN)],
        scores={RAIN.text: 0.9, "sun": 0.8},
    )
    assert (result.choice, result.options[0].probability) == (1, 0)
    assert [(atom.text, atom.overruled) for atom in result.atoms] == [
        (RAIN.text, False),
        ("sun", True),
    ]


def test_several_options_or_none_can_be_valid():
    def valid(rain):
        scores = {RAIN.text: rain, "sun": 0.9}
        result = Reasoner(expect="any").ask(
            "?", [RAIN, RAIN & SUN, neither(RAIN, SUN)], scores=scores
        )
        return result.valid, result.choice

    assert (valid(0.9), valid(0.1)) == (((0, 1), 0), ((), None))


def test_ask_raises_where_solve_gives_a_failure():
    with pytest.raises(RowError, match="no choices"):
        Reasoner().ask("?", [])
    assert [type(row) for row in Reasoner().solve([{"question": "?"}, "text"])] == [Failure] * 2


def test_a_wrong_setting_is_refused_at_once():
    with pytest.raises(RunError, match="elicit cannot be 'guess'"):
        Reasoner(elicit="guess")


def test_questions_may_be_a_data_frame_inside_a_running_event_loop(server):
    server.score = lambda text: 0.9 if "pear" in text else 0.1
    frame = pd.DataFrame({"Question": ["Fruit?"], "A": ["brick"], "B": ["pear"]})

    async def notebook():
        return Reasoner(base_url=server.url).solve(frame)

    assert asyncio.run(notebook())[0].choice == 1
