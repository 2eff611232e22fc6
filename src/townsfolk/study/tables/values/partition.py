"""Which labels of a variable are its categories, and which only repeat them as totals or wider bands."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from townsfolk.errors import listed, suggest
from townsfolk.people.categories import Category, Condition, Dimension
from townsfolk.study.tables.block import Block, Field, Log
from townsfolk.study.tables.labels import household_types, words
from townsfolk.study.tables.labels.bands import Band, parse_band
from townsfolk.study.tables.labels.facets import BANDED, OUTSIDE, TOTAL, UNKNOWN
from townsfolk.study.tables.labels.words import plain
from townsfolk.study.tables.meaning.interpret import find_scheme
from townsfolk.study.tables.spec import TableSpec
from townsfolk.study.tables.values import said
from townsfolk.study.tables.values.axis import Partition
from townsfolk.study.tables.values.cube import Margin
from townsfolk.study.tables.values.tiling import Bands


def partition(block: Block, margin: Margin, spec: TableSpec, log: Log) -> Partition:
    field = margin.field
    labels = {i: label for i, label in enumerate(field.labels) if label not in (TOTAL, UNKNOWN, OUTSIDE)}
    if not labels:
        raise block.error(
            field, 0, f"{field.name or field.role!r} has no categories. Add them, or remove the file."
        )
    texts = {i: str(label) for i, label in labels.items()}
    if field.role in BANDED:
        bands = {i: band for i, band in labels.items() if isinstance(band, Band)}
        return Bands(block, field, margin, log).partition(bands)
    if field.role == "type":
        return _partition_types(block, field, texts, margin, log)
    if field.role == "scheme" and (scheme := find_scheme(field.labels, spec)):
        return Partition(name=scheme.name, categories=_look_up(block, field, texts, scheme))
    if field.role in ("attribute", "summed"):
        texts = _drop_total(block, _drop_headings(block, texts, margin, log), margin, log)
        return _partition_attribute(block, field, _drop_subtotals(texts, margin, log), spec)
    categories = Dimension.of_values(field.role, texts.values()).categories
    return Partition(name=field.role, categories=dict(zip(texts, categories, strict=True)))


def _look_up(block: Block, field: Field, texts: dict[int, str], known: Dimension) -> dict[int, Category]:
    by_label = {plain(category.label): category for category in known.categories}
    for i, text in texts.items():
        if plain(text) not in by_label:
            raise block.error(
                field, i, f"{text!r} is not a category of {known.name}. {suggest(text, known.labels)}"
            )
    return {i: by_label[plain(text)] for i, text in texts.items()}


def _partition_attribute(block: Block, field: Field, texts: dict[int, str], spec: TableSpec) -> Partition:
    declared = next((attribute for attribute in spec.attributes if attribute.name == field.name), None)
    if declared is None or declared.values:
        known = Dimension.of_values(field.name, declared.values if declared else texts.values())
        categories = (
            _look_up(block, field, texts, known)
            if declared
            else dict(zip(texts, known.categories, strict=True))
        )
        return Partition(name=field.name, categories=categories)
    bands = {}
    for i, text in texts.items():
        figures = plain(text.replace(",", "").replace("$", "")).replace(plain(field.name), "")
        if not (found := parse_band(" ".join(figures.split()))):
            raise block.error(
                field, i, f"{field.name} is a number, but {text!r} is no range. Write it like '10 to 19'."
            )
        bands[i] = found[0]
    # A number may have a fraction, so each band runs right up to the one that follows on from it.
    starts = sorted(band.low for band in bands.values() if band.low is not None)
    categories = {}
    for i, band in bands.items():
        high: float | None = band.high
        if high is not None and (after := [s for s in starts if s != band.low and high <= s <= high + 1]):
            high = math.nextafter(after[0], -math.inf)
        categories[i] = Category(texts[i], (Condition(field.name, band.low, high),))
    return Partition(name=field.name, categories=categories)


def _drop_headings(block: Block, texts: dict[int, str], margin: Margin, log: Log) -> dict[int, str]:
    """Without the labels that others begin with, as "Owned: Outright" begins with "Owned"."""

    def heads(a: int, b: int) -> bool:
        return texts[b].startswith(f"{texts[a]}: ")

    if not any(": " in text for text in texts.values()):
        return texts
    kept = _unnest(texts, heads, margin, log)
    for outer in (outer for outer in kept if any(heads(outer, inner) for inner in kept)):
        message = (
            f"the figure of {texts[outer]!r} is less than the sum of those under it. Correct one of them."
        )
        raise block.error(margin.field, outer, message)
    return kept


def _drop_total(block: Block, texts: dict[int, str], margin: Margin, log: Log) -> dict[int, str]:
    """Without a total under a name of its own. Round figures, such as 500, 325 and 175, add up by chance."""
    order, totals = list(texts), margin.totals
    in_percent = margin.step < 1 or said.label(block, "measure") == "share"
    for end in (order[0], order[-1]) if margin.total is None and len(order) > 2 else ():
        others, text = [i for i in order if i != end], plain(texts[end])
        worded = any(pattern.search(text) for pattern in (words.TOTAL, *words.UNITS.values()))
        uneven = totals[end] > 100 and (totals[order] % 10).any() and (worded or totals[end] % 50)
        telling = (uneven or (totals[end] == 100 and (worded or in_percent))) and not parse_band(text)
        if (
            telling
            and np.count_nonzero(totals[others]) > 1
            and math.isclose(totals[end], totals[others].sum())
        ):
            log.notes.append(f"{texts[end]!r} is the sum of the others, and is left out.")
            return {i: texts[i] for i in others}
    return texts


def _drop_subtotals(texts: dict[int, str], margin: Margin, log: Log) -> dict[int, str]:
    """Without the labels whose figures are the sums of others."""
    kept, order, totals = dict(texts), list(texts), margin.totals
    excess = margin.total is not None and np.nansum(totals[order]) > 1.02 * totals[margin.total]
    for at in reversed(range(len(order) - 2)):
        later = [i for i in order[at + 1 :] if i in kept]
        count = int(np.searchsorted(np.nancumsum(totals[later]), totals[order[at]] * 0.998)) + 1
        run, first = later[:count], plain(texts[order[at]]).partition(" ")[0]
        worded = all(first in plain(texts[i]).split() for i in run) and not first.isdigit()
        if (
            len(run) > 1
            and totals[order[at]] > 0
            and (excess or worded)
            and margin.adds_up(order[at], run, 0.002)
        ):
            log.left_out.append(f"{kept.pop(order[at])!r} is the sum of {listed(texts[i] for i in run)}.")
    return kept


def _unnest(
    texts: dict[int, str], holds: Callable[[int, int], bool], margin: Margin, log: Log
) -> dict[int, str]:
    """Keep a label's parts where they make it up, and the label itself where they are only some of it."""
    inside = {a: [b for b in texts if b != a and holds(a, b)] for a in texts}
    kept, sums = dict(texts), []
    for outer in sorted(filter(inside.get, texts), key=lambda a: len(inside[a])):
        parts = [i for i in inside[outer] if i in kept]
        if not parts or outer not in kept:
            continue
        unknown = np.isnan(margin.totals[parts]).any()
        if np.isnan(margin.totals[outer]) or (not unknown and margin.adds_up(outer, parts)):
            sums.append(kept.pop(outer))
        elif unknown or margin.totals[parts].sum() < margin.totals[outer]:
            log.left_out.append(f"{listed(kept.pop(i) for i in parts)}: part of {texts[outer]!r}.")
    if sums:
        log.left_out.append(f"These subtotals agree with their parts: {listed(sums)}.")
    return kept


def _partition_types(
    block: Block, field: Field, texts: dict[int, str], margin: Margin, log: Log
) -> Partition:
    nested = _drop_headings(block, texts, margin, log)
    parsed, notes = household_types.parse_types(list(nested.values()))
    read = dict(zip(nested, parsed, strict=True))

    def holds(a: int, b: int) -> bool:
        return (
            read[a].rank == 1 == read[b].rank
            and household_types.contains(read[a], read[b])
            and not household_types.contains(read[b], read[a])
        )

    kept = _unnest(nested, holds, margin, log)
    # A type with fewer households than those within it, as "Non-family" beside "Living alone", is their rest.
    categories = {i: replace(read[i], rank=2) if any(holds(i, j) for j in kept) else read[i] for i in kept}
    log.notes += notes
    for (_, first), (i, second) in itertools.combinations(categories.items(), 2):
        if set(first.conditions) == set(second.conditions):
            message = (
                f"{second.label!r} and {first.label!r} are the same type, as townsfolk "
                "reads them. Merge them, "
                "or say what each means under `labels` in study.toml."
            )
            raise block.error(field, i, message)
    families = [
        next((c.values for c in category.conditions if c.variable == "family"), None)
        for category in categories.values()
    ]
    covered = tuple(dict.fromkeys(family for values in families for family in values or ()))
    if all(families) and household_types.ALONE not in covered:
        log.notes.append(f"It has no one-person households, so it is taken to cover only {listed(covered)}.")
        return Partition(
            name="type", categories=categories, universe=(Condition("family", values=covered),), partial=True
        )
    return Partition(name="type", categories=categories)
