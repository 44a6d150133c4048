"""Separates a reasoning model's thinking from its answer."""

import re

_TAG = "(?:think|thinking|thought|reasoning)"
# A chat template may write the opening tag itself, so the closing one is enough.
_END = rf"</{_TAG}>|\[/THINK\]|<\|channel\|>final<\|message\|>|assistantfinal"
_START = rf"<{_TAG}>|\[THINK\]|<\|channel\|>analysis"
_THINKING = re.compile(rf"\A(?:.*(?:{_END})\s*|\s*(?:{_START}).*)", re.DOTALL)


def without_thinking(reply: str) -> str:
    """What follows the thinking. Empty if the thinking never ends."""
    return _THINKING.sub("", reply)
