"""Zone codes and ids, as they differ between files that have been through a spreadsheet or pandas."""

import polars as pl


def respell(codes: pl.Series, known: pl.Series) -> pl.Series:
    """The codes as `known` writes them, where that is plain. Any other code is left as it is."""
    known = known.drop_nulls().unique()
    exact = codes.is_in(known.implode())
    if exact.all():
        return codes
    loose = _loosely(known)
    plain = loose.is_unique()  # If 01 and 1 are both known, 001 could be either.
    matched = _loosely(codes).replace_strict(
        loose.filter(plain), known.filter(plain), default=codes, return_dtype=pl.String
    )
    return matched.alias(codes.name)


def _loosely(codes: pl.Series) -> pl.Series:
    """0600, 600 and 600.0 are one code, as are those that differ only in letter case or kind of space."""
    return codes.str.normalize("NFKC").str.to_lowercase().str.replace(r"^0*(\d+)(\.0*)?$", "${1}")
