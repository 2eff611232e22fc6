"""The failures a user can meet. The command line prints each without a traceback."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class TownsfolkError(Exception):
    """Work could not be finished."""

    exit_status = 1


class InputError(TownsfolkError):
    """Bad input. The message names the file, the row, the cause and the fix."""

    exit_status = 2


class ModelError(TownsfolkError):
    """A language model could not be reached, wrote nothing usable, or met the spending cap."""


class WaitingForReplies(TownsfolkError):
    """Batch requests were written, and the same command goes on once they are answered."""

    exit_status = 3
    remarks: Sequence[str] = ()  # What the message says of replies that came, failed or matched nothing.


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, or else lists them."""
    known = list(choices)
    folded = {choice.casefold(): choice for choice in known}
    if close := get_close_matches(word.casefold(), folded, n=1):
        return f"Did you mean {folded[close[0]]!r}?"
    more = f" and {len(known) - 20} more" if len(known) > 20 else ""
    return f"Choose from: {', '.join(known[:20])}{more}."


def listed(labels: Iterable[object], most: int = 6) -> str:
    """The first few in quotes, and how many more there are."""
    shown = [repr(str(label)) for label in labels]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def refuse_later_format(file: object, found: int, known: int) -> None:
    if found > known:
        raise InputError(f"{file} was written by a later version of townsfolk. Upgrade townsfolk to open it.")


def missing_extra(feature: str, extra: str) -> InputError:
    return InputError(f"{feature} needs the {extra!r} extra. Add it with: pip install 'townsfolk[{extra}]'")
