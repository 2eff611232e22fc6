"""Titled blocks of plain text, for a terminal."""

import textwrap
from collections.abc import Iterable

_WRAP = textwrap.TextWrapper(100, "  ", "      ", break_long_words=False, break_on_hyphens=False)


def blocks(titled: Iterable[tuple[str, Iterable[str]]]) -> str:
    """Each title above its lines. A title with no lines is left out."""
    wrapped = ([title, *map(_WRAP.fill, lines)] for title, lines in titled)
    return "\n\n".join("\n".join(block) for block in wrapped if len(block) > 1)
