"""Labels of a known variable that did not read cleanly: mended where only one way fits, or else refused."""

import re
from collections import Counter

from townsfolk.errors import InputError, listed
from townsfolk.study.tables.block import COLUMNS, Block, Field, Log
from townsfolk.study.tables.labels.bands import Band, band_behind_date, recover_band
from townsfolk.study.tables.labels.facets import BANDED, Facets
from townsfolk.study.tables.labels.words import plain
from townsfolk.study.tables.meaning.roles import KNOWN

_EXAMPLES = {
    "sex": "'Male' or 'Female'",
    "head_sex": "'Male' or 'Female'",
    "size": "'1', '2-3' or '6+'",
    "type": "'One-person', 'Couple with children' or 'Lone parent'",
    "partner_gap": "'-2', '3 to 5' or 'Male older: 2 years'",
}


def recover_dates(block: Block, field: Field, facets: list[Facets], variable: str, log: Log) -> list[Facets]:
    """Undo a spreadsheet's turning of bands into dates, where the other bands leave only one way."""
    options = {
        i: bands
        for i, text in enumerate(field.texts)
        if (variable not in facets[i] or re.fullmatch(r"\d{5}", text)) and (bands := band_behind_date(text))
    }
    bands_of = ((i, found.get(variable)) for i, found in enumerate(facets))
    sound = [band for i, band in bands_of if i not in options and isinstance(band, Band)]
    taken = {end for band in sound for end in (band.low, band.high)}
    options = {i: [b for b in bands if not taken & {b.low, b.high}] for i, bands in options.items()}
    facets = list(facets)
    for i, bands in options.items():
        neighbors = sound + [band for j, others in options.items() if j != i for band in others]
        label = field.texts[i]
        if not (band := recover_band(bands, neighbors, BANDED[variable] or 0)):
            message = (
                f"the label {label!r} is a date, most likely a band such as 5-9 that a spreadsheet has "
                "converted. Type the band again as '5 to 9'."
            )
            raise block.error(field, i, message)
        log.notes.append(f"The label {label!r} is the band {band}, which a spreadsheet made a date.")
        facets[i] = {variable: band}
    return facets


def settle_rest(block: Block, field: Field, facets: list[Facets], variable: str, log: Log) -> list[Facets]:
    """Words left over in a known variable's labels are a second variable if they recur, or else a mistake."""
    recurring = Counter(f["rest"] for f in facets if "rest" in f and any(name in KNOWN for name in f))
    recurring = Counter({rest: count for rest, count in recurring.items() if count > 1})
    known = {found[variable] for found in facets if variable in found and "rest" not in found}
    bands = [band for band in known if isinstance(band, Band)]
    is_whole = any((b.low or 0) <= (BANDED.get(variable) or 0) for b in bands) and any(
        b.high is None for b in bands
    )
    settled, strays = list(facets), []
    for i, (text, found) in enumerate(zip(field.texts, facets, strict=True)):
        if "statistic" in found or (text and "rest" not in found):
            continue
        if not text:  # A sum under the last row, or a total in a bulk file.
            if field.axis == COLUMNS or len(block.fields) > 5 or (field.codes[-1] == i and len(known) > 1):
                continue
        elif any(str(rest).startswith(str(found["rest"])) for rest in recurring):
            continue
        if field.axis != COLUMNS or len(known) < 2 or (re.search(r"\d", text) and not is_whole):
            raise unknown_label(block, field, i, variable)
        settled[i] = {"statistic": text}  # One more column beside a whole table.
        strays.append(text)
    if strays:
        log.notes.append(f"These columns are not understood, and are left out: {listed(strays)}.")
    if any(plain(str(rest)).startswith(("family h", "nonfamily h")) for rest in recurring):
        log.notes.append(f"{listed(recurring)} are added together.")
        return [{("summed" if name == "rest" else name): label for name, label in f.items()} for f in settled]
    return settled


def unknown_label(block: Block, field: Field, label: int, variable: str) -> InputError:
    text, examples = field.texts[label], _EXAMPLES.get(variable, "'0-4', '5 to 9' or '85+'")
    if not text:
        return block.error(field, label, f"the {variable} is empty. Fill it in, or remove the row.")
    message = (
        f"{text[:100]!r} is not a known label for {variable}. Write it like {examples}, or say what it means "
        "under `labels` in study.toml."
    )
    return block.error(field, label, message)
