"""Labels that are ranges of whole numbers, such as age bands and household sizes."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from townsfolk.study.tables.labels.words import HOUSEHOLD, MONTHS, Words, any_of, plain


@dataclass(frozen=True)
class Band:
    """An inclusive range. None is open-ended, and a band with neither end is all above the others."""

    low: int | None
    high: int | None
    label: str = field(default="", compare=False)
    over: bool = False  # Written "over 65", which may or may not take in 65.

    def __str__(self) -> str:
        if self.label:
            return self.label
        if self.low is None or self.high is None:
            return f"{self.low}+" if self.high is None else f"{self.high} or less"
        return str(self.low) if self.low == self.high else f"{self.low} to {self.high}"


_SPELLED = (
    "no none zero",
    "one single ein eine einer un une uno una",
    "two zwei deux dos",
    "three drei trois tres",
    "four vier quatre cuatro",
    "five funf cinq cinco",
    "six sechs seis",
    "seven sieben sept siete",
    "eight acht huit ocho",
    "nine neun neuf nueve",
    "ten zehn dix diez",
)
_NUMBERS = {word: str(number) for number, words in enumerate(_SPELLED) for word in words.split()}
_KINDS = {
    "size": any_of(
        r"persons?|people|members?|(usual )?residents?|personen(haushalte?)?|personnes?|personas?|miembros?",
        r"persoon",
    ),
    "age": any_of(r"aged?s?|olds?|ja?e?hrige?n?|alt|^y"),
    "years": any_of(r"years?|yrs?|jahr(en?)?|jaar|ans?|anos?|ann[io]|ar|y$"),
}
_NOISE = any_of(
    r"in|the|of(?! (ouder|meer))|with|de|da|von|mit|con|avec|from|between|entre|size|particuliere",
    r"(dependent )?child(ren)?|(young |older )?adults?",
    r"infants|kids|teen(ager)?s|youth|working|seniors|elderly",
    HOUSEHOLD,
)

_N = r"((?:- )?\d{1,9})"
_TO = r"(?:-|to|bis|a|al|through|thru|and|or|et|ou|y|o|e|of|und|oder|u|t|tot en met|t m)"
_UP = r"(?:over|older|more|above|up|upwards|higher|mehr|a?e?lter|daruber|plus|mas|mais|oltre|ouder|meer|\+)"
_DOWN = r"(?:under|younger|less|fewer|below|weniger|junger|moins|menos)"
# The words that make a bound of the number after them.
_BEFORE = {
    "below": r"under|(?:less|fewer|younger) than|below|<|lt|u|unter|weniger als|moins|menos|menor(?:es)?|tot"
    r"|jonger dan",
    "up to": r"up to|at most|not? more than|<=|le|bis(?: zu)?|hasta|jusqu a",
    "at least": r">=|\+|ge|ab|at least|not? (?:less|fewer) than|mindestens|au moins|al menos|a partir",
    "over": r"over|more than|older than|above|>|gt|uber|mehr als|plus|mas|mayores",
}
_BOUND = any_of(*(f"({words})" for words in _BEFORE.values()))
_AFTER = {"up to": any_of(f"{_TO} {_DOWN}"), "at least": any_of(f"{_TO} {_UP}", "plus", r"\+")}
_FORMS = {
    "single": Words(_N),
    "range": Words(rf"{_N} (?:{_TO} )?{_N}"),
    "short range": Words(rf"{_N} (?:{_TO} |but )?(?:{_BEFORE['below']}) {_N}"),
    "below": Words(rf"(?:{_BEFORE['below']}) {_N}"),
    "up to": Words(rf"(?:{_BEFORE['up to']}) {_N}|{_N} {_TO} {_DOWN}"),
    "at least": Words(rf"(?:{_BEFORE['at least']}) {_N}|{_N} (?:(?:{_TO} )?{_UP}|ov|mo|p|-|>)"),
    "over": Words(rf"(?:{_BEFORE['over']}) {_N}"),
}


def bound_in_words(before: str, after: str = "") -> str | None:
    """What any `plain` words around a number make of it: "below", "up to", "at least" or "over"."""
    if found := list(_BOUND.finditer(before)):
        return next(form for form, words in zip(_BEFORE, found[-1].groups(), strict=True) if words)
    return next((form for form, words in _AFTER.items() if words.search(after)), None)


def parse_band(text: str) -> tuple[Band, str] | None:
    """The band in `plain` text, and what its words say it measures: "age", "years", "size" or ""."""
    if re.fullmatch(r"open ended( age)?( class| group)?|y open", text):
        return Band(None, None), "age"
    text = re.sub(r"(0 (-|to) 11|under 12) months", "0 years", text)
    if not re.search(r"\d", text):
        text = re.sub(r"\b(ein|zwei|drei|vier|funf|sechs)(?=personen)", r"\1 ", text)
        text = " ".join(_NUMBERS.get(word, word) for word in text.split())
        if not re.search(r"\d", text):
            return None
    kinds = [name for name, words in _KINDS.items() if words.search(text)]
    kind = "age" if len(kinds) > 1 else "".join(kinds)  # "Persons aged 16 and over" is of age.
    for words in (*_KINDS.values(), _NOISE):
        text = words.strike(text)
    text = re.sub(r"(?<=\d)\.0+\b", "", text)
    for form, pattern in _FORMS.items():
        if match := pattern.fullmatch(text):
            band = _make(form, [int(number.replace(" ", "")) for number in match.groups() if number])
            return (band, kind) if band else None
    return None


def _make(form: str, numbers: list[int]) -> Band | None:
    first, last = numbers[0], numbers[-1]
    if form in ("below", "up to"):
        return Band(None, last - (form == "below"))
    if form in ("at least", "over"):
        return Band(first + (form == "over"), None, over=form == "over")
    last -= form == "short range"
    return Band(first, last) if first <= last else None


def first_numbers(labels: Sequence[str]) -> list[int]:
    """The first number in each label that has one, which is where it would start as a band."""
    return [int(found[0]) for label in labels if (found := re.search(r"\d{1,9}", label))]


def parse_gap(text: str) -> Band | None:
    """A partner age gap in words, such as "female older 3 years", as the man's age less the woman's."""
    if re.fullmatch(r"(partners |both )?(the )?same age|no (age )?(gap|difference)", text):
        return Band(0, 0)
    who, way = r"\b(male|man|husband|female|woman|wife)( partner)?\b", r"\b(older|younger)\b"
    person, direction = re.search(who, text), re.search(way, text)
    found = parse_band(" ".join(re.sub(rf"{who}|{way}|\b(is|by)\b", "", text).split()))
    if not (person and direction and found):
        return None
    band = Band(1 if found[0].low is None else found[0].low, found[0].high)
    if (person[1] in ("male", "man", "husband")) == (direction[1] == "older"):
        return band
    return Band(None if band.high is None else -band.high, -(band.low or 0))


def band_behind_date(label: str) -> list[Band]:
    """The bands that a spreadsheet may have turned into this date: 5-9 becomes 9 May, or 5 September."""
    text = plain(label.replace(".", " "))
    numbers = [int(number) for number in re.findall(r"\d{1,9}", text)]
    months = [number for number, month in enumerate(MONTHS, start=1) if month.search(text)]
    if len(months) != len(re.findall(r"[a-z]+", text)):
        return []
    if re.fullmatch(r"[34]\d{4}", text):  # The date, shown as days since 1900.
        date = datetime.date(1899, 12, 30) + datetime.timedelta(numbers[0])
        numbers = [date.year, date.month, date.day]
    elif len(months + numbers) != 3 and not (len(months) == len(numbers) == 1):
        return []
    parts = [number % 100 for number in months + numbers]
    return sorted({Band(a, b) for a in parts for b in parts if a < b and a <= 31}, key=str)


def recover_band(candidates: Sequence[Band], neighbors: Sequence[Band], least: int) -> Band | None:
    """The one candidate that adjoins a band below and another above."""
    ends = {least - 1, *(band.high for band in neighbors)}
    starts = {band.low for band in neighbors}
    fits = [b for b in candidates if (b.low or 0) - 1 in ends and (b.high or 0) + 1 in starts]
    return fits[0] if len(fits) == 1 else None
