"""The places of a table: which fields hold their codes, names and parents, with no place counted twice."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from townsfolk.errors import InputError, listed
from townsfolk.solve.arrays import Floats
from townsfolk.study.limits import MAX_ZONES
from townsfolk.study.tables.block import ROWS, Block, Field, Log, combine, joint_codes
from townsfolk.study.tables.labels.words import any_of, is_code, plain
from townsfolk.study.tables.meaning import wholes
from townsfolk.study.tables.meaning.narrow import choose
from townsfolk.study.tables.meaning.roles import PLACES, is_named
from townsfolk.study.tables.spec import TableSpec
from townsfolk.study.tables.values.figures import rough_figures

_BLOCS = any_of(r"^(european union|euro area|world$|eu \d\d|ea \d\d|efta)")
_PROFILE_CELLS = 40  # Enough to tell a true sum from a chance one.


@dataclass(frozen=True, eq=False)
class Places:
    names: dict[str, str] = field(default_factory=dict)  # By code.
    column: str | None = None
    parents: pl.DataFrame | None = None


def find_places(block: Block, spec: TableSpec, log: Log) -> tuple[Block, Places]:
    """The block with at most one field of places, whose role is "zone"."""
    fields = [field for field in block.having(*PLACES) if not _names_a_level(field)]
    rest = [field for field in block.fields if field.role not in PLACES]
    if not fields:
        return block.with_fields(rest), Places()
    said = next((field for field in fields if spec.zone and is_named(field, spec.zone)), None)
    # A name that is spelled two ways must not split the place whose code stands beside it.
    coded = {
        re.sub(r" (code|cd)$", "", plain(f.name)): f
        for f in fields
        if re.search(r" (code|cd)$", plain(f.name))
    }
    fields = [
        f for f in fields if f is said or len(f) <= len(coded.get(plain(f.name).removesuffix(" name"), f))
    ]
    finest = said or max(reversed(fields), key=len)
    twins = [f for f in fields if f is finest or (finest.determines(f) and _is_twin(f, finest))]
    code = said or max((f for f in twins if len(f) == len(finest)), key=_likeness_to_code)
    name = max(twins, key=lambda f: (f is not code, not is_code(f.texts[-1]), "name" in f.name.lower()))
    if len(code) == 1:
        return block.with_fields(rest), Places({code.texts[0]: name.texts[0]} if code.texts[0] else {})
    if len(code) > MAX_ZONES:
        raise InputError(f"{block.source}: {len(code):,} zones is past the limit of {MAX_ZONES:,}. Split it.")
    if not said and ("country" in (code.role, name.role) or _has_blocs(name) or _has_blocs(code)):
        raise choose(block, name, name.texts, f' To make them zones, set zone = "{code.name}".')
    others = [f for f in fields if f not in twins and len(f) > 1]
    if stray := next((f for f in others if f.axis != code.axis), None):
        raise choose(block, stray, stray.texts)
    for outer in reversed(others):
        if not code.determines(outer):  # A code that is unique only within its parent, as a tract's is.
            code = _join(outer, code)

    names = [text or fallback for text, fallback in zip(code.along(name), code.texts, strict=True)]
    kept = _smallest(block, code, names, _profile(block, code, rest), log)
    parents: dict[str, Field] = {}
    for parent in sorted(others, key=lambda f: (len(f), -_likeness_to_code(f))):
        labels = code.along(parent)
        if not any(parent.mirrors(f) for f in parents.values()) and all(labels[i] for i in kept):
            parents[parent.name] = parent
    table = pl.DataFrame({key: code.along(f) for key, f in parents.items()})[kept] if parents else None
    codes, names = (_leaves([texts[i] for i in kept]) for texts in (code.texts, names))
    block = block.with_fields([*rest, replace(code, role="zone")]).keep(code.axis, np.isin(code.codes, kept))
    *rest, zone = block.fields
    block = block.with_fields([*rest, replace(zone, labels=tuple(codes))] if len(kept) > 1 else rest)
    table = None if table is None else table.with_columns(zone=pl.Series(codes))
    return block, Places(dict(zip(codes, names, strict=True)), code.name or None, table)


def _smallest(block: Block, code: Field, names: list[str], profile: Floats, log: Log) -> list[int]:
    """The places that take in no others."""
    whole = wholes.by_label(code.texts, names) | wholes.by_code(code.texts, profile)
    if whole.all():
        return list(range(len(code)))
    if whole.any():
        log.left_out.append(f"These places take in others: {listed(np.array(names, object)[whole])}.")
    kept = np.flatnonzero(~whole)
    sums = wholes.by_sum([code.texts[i] for i in kept], profile[kept])
    if sums.any():
        log.notes.append(
            f"These places are sums of others, and are left out: {listed(names[i] for i in kept[sums])}."
        )
    kept, sizes = kept[~sums], profile.sum(axis=1)
    for i in np.flatnonzero(whole).tolist():
        if not names[i] and 0 < sizes[i] < 0.9 * sizes[kept].sum():
            raise block.error(
                code, i, "the place is empty, and the row is no total. Fill it in, or remove the row."
            )
        if plain(names[i]) == "total" and len(kept) == 1 and sizes[i] > 1.02 * sizes[kept[0]]:
            raise choose(block, code, [names[kept[0]], names[i]])  # Such as "Urban" alone beside "Total".
    return [int(i) for i in kept]


def _profile(block: Block, code: Field, rest: list[Field]) -> Floats:
    """For each place, its figures in some of the cells that most places have."""
    key = joint_codes(rest, code.axis, len(code.codes))
    counts = np.bincount(key)
    common = np.flatnonzero(counts == counts.max())
    common = common[:: max(1, len(common) // _PROFILE_CELLS)]
    chosen = np.isin(key, common)
    figures = rough_figures(block)
    figures = (figures if code.axis == ROWS else figures.T)[chosen]
    figures = figures[:, :: max(1, figures.shape[1] * len(common) // _PROFILE_CELLS)]
    profile = np.zeros((len(code), len(common), figures.shape[1]))
    profile[code.codes[chosen], np.searchsorted(common, key[chosen])] = np.nan_to_num(figures)
    return profile.reshape(len(code), -1)


def _leaves(paths: list[str]) -> list[str]:
    """Indented places without the larger ones above them, if that leaves them distinct."""
    leaves = [path.rpartition("!!")[2] for path in paths]
    return leaves if len(set(leaves)) == len(leaves) else paths


def _names_a_level(field: Field) -> bool:
    """Whether the labels are kinds of place, such as "Output Area"."""
    kinds = (re.search(r"(?i)(output area|authority|^ward|^region|^country)s?$", t) for t in field.texts[:20])
    return bool(re.search(r"\b(type|level|object)\b", plain(field.name))) or all(kinds)


def _is_twin(field: Field, finest: Field) -> bool:
    # Two places may share a name, so a column of names can have a few labels less than the codes.
    return len(field) == len(finest) or (len(field) > 0.8 * len(finest) and not is_code(field.texts[-1]))


def _likeness_to_code(field: Field) -> int:
    header = bool(re.search(r"\b(code|codice|id|cd|geoid|fips|mnemonic|codgeo)\b", plain(field.name)))
    is_serial = field.texts[-1].isdigit() and len(field.texts[-1]) > 8
    return (
        2 * header
        + 2 * is_code(field.texts[-1])
        - is_serial
        - 4 * bool(re.fullmatch(r"\d+\.\d+", field.texts[-1]))
    )


def _has_blocs(field: Field) -> bool:
    """Whether the places are countries, going by their two-letter codes or the groups of them."""
    if len(field) >= 500:
        return False
    by_letters = plain(field.name) in ("geo", "ref area") and all(
        re.fullmatch("[A-Z]{2}", t) for t in field.texts
    )
    return by_letters or any(_BLOCS.search(plain(text)) for text in field.texts)


def _join(outer: Field, inner: Field) -> Field:
    codes = combine(outer.codes, inner.codes)
    joined = replace(inner, codes=codes, labels=("",) * (int(codes.max()) + 1))
    pairs = list(zip(joined.along(outer), joined.along(inner), strict=True))
    named = [label for _, label in pairs if label]
    unique = len(set(named)) == len(named)  # Then only the larger places, whose cells are empty, clash.
    labels = (f"Total {a}" if not b else b if unique else f"{a}-{b}" for a, b in pairs)
    return replace(joined, labels=tuple(labels))
