"""Turns HTML and JATS markup into the text that a reader sees.

An HTML parser would take "a <b and c> d" for a tag, so only well-formed, known tags count.
"""

import html
import html.entities
import re

_BLOCKS = (
    "p|br|hr|div|h[1-6]|ul|ol|li|dl|dt|dd|table|thead|tbody|tr|td|th|blockquote|pre|html|head|body|"
    "title|section|article|header|footer|center|sec|abstract|abstracttext|list|list-item|label"
)
_INLINE = (
    "a|b|i|u|s|em|strong|span|font|small|big|mark|code|sub|sup|inf|img|meta|link|wbr|abbr|cite|"
    "italic|bold|underline|sc|scp|xref|ext-link"
)
_ATTRIBUTE = r"""\s++[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>"']++)"""
_TAG = re.compile(
    rf"<(?P<closing>/)?(?:(?:\w+:)?(?P<block>{_BLOCKS})|{_INLINE}|(?:jats|mml|o|ns\d):[\w-]+)"
    rf"(?P<attributes>(?:{_ATTRIBUTE})*+)\s*+(?P<empty>/)?>",
    re.IGNORECASE,
)
_UNSEEN = re.compile(
    r"<style\b[^<>]*+>[^<]*+</style>|<!--(?:(?!<!--).)*?-->|<(?:!doctype|\?xml)[^<>]*+>",
    re.IGNORECASE | re.DOTALL,
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_EXPONENT = re.compile(r"(?<=\d)<(?:jats:)?sup>(?=[-−+]?\d)")
_FOOTNOTE = re.compile(r"(?<=[a-z]{4})(?=<(?:jats:)?sup>)")
# Only with its semicolon, as a link may hold "&copy=1". Some exports escape twice.
_ENTITY = re.compile(r"&(?:amp;)?(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});")


def without_markup(text: str) -> str:
    """Resolves tags, entities and a log's colour codes. Other text comes back unchanged."""
    text = _COLOUR.sub("", text)
    if _has_tags(text):
        return _ENTITY.sub(_character, _without_tags(text))
    # The tags may themselves be escaped.
    text = _ENTITY.sub(_character, text)
    return _without_tags(text) if _has_tags(text) else text


def _has_tags(text: str) -> bool:
    """A bare opening tag such as <b> may be ordinary text, unless HTML never closes it."""
    return any(
        tag["closing"] or tag["empty"] or tag["attributes"] or tag[0].lower() in ("<br>", "<p>")
        for tag in _TAG.finditer(text)
    )


def _without_tags(text: str) -> str:
    text = _UNSEEN.sub("", text)
    # Joined to what precedes it, a superscript would make 103 of a thousand.
    text = _FOOTNOTE.sub(" ", _EXPONENT.sub("^", text))
    text = _TAG.sub(lambda tag: "\n" if tag["block"] else "", text)
    return "\n".join(filter(None, map(str.strip, text.splitlines())))


def _character(entity: re.Match[str]) -> str:
    name = f"{entity[1]};"
    is_known = name.startswith("#") or name in html.entities.html5
    return html.unescape(f"&{name}") if is_known else entity[0].replace("&amp;", "&")
