"""From a folder, a study.toml, files or data frames to a `Study`."""

import itertools
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from townsfolk.errors import InputError
from townsfolk.people.categories import Category, Dimension
from townsfolk.people.derived import COMMUNAL, UN_TYPES
from townsfolk.people.rules import Rules
from townsfolk.study.crosswalk import Crosswalk
from townsfolk.study.limits import MAX_POPULATION
from townsfolk.study.populationsim import is_project, read_project
from townsfolk.study.reading import TableFile, read_files, zone_codes
from townsfolk.study.sample import attach_sample, read_sample
from townsfolk.study.sample.columns import plain
from townsfolk.study.settings import Settings
from townsfolk.study.settings.attributes import declare_attributes, describe_attributes, merge_attributes
from townsfolk.study.settings.conditions import Vocabulary
from townsfolk.study.settings.json_schema import Schema, read_json_schema
from townsfolk.study.settings.rules import read_rules
from townsfolk.study.settings.tables import adjust_target, as_selection, read_selection
from townsfolk.study.sources import IGNORED, Sources, find_sources
from townsfolk.study.study import Study
from townsfolk.study.target import Target, list_sexes
from townsfolk.study.zones import Zones
from townsfolk.study.zoning import ZonedTable, Zoning, arrange_zones


@dataclass(frozen=True, kw_only=True, eq=False)
class Inventory:
    """A study, with an account of what became of each file."""

    study: Study
    files: Sequence[TableFile] = ()
    crosswalk: Crosswalk | None = None
    unread: Mapping[Path, str] = field(default_factory=dict)
    file_notes: Sequence[str] = ()  # Those of `study.notes` that repeat `files` and `unread`.


def load_study(
    source: Any,
    *,
    households: int | None = None,
    people: int | None = None,
    place: str | None = None,
    select: Mapping[str, Any] | None = None,
) -> Study:
    """Read a study. The keywords outrank its study.toml.

    `source` is a folder, a study.toml, one table, a pandas or polars frame, a list of those, a dict
    from names to them, or a `Study`. `select` maps a column to the value or values to keep.
    """
    return take_inventory(source, households=households, people=people, place=place, select=select).study


def take_inventory(
    source: Any,
    *,
    households: int | None = None,
    people: int | None = None,
    place: str | None = None,
    select: Mapping[str, Any] | None = None,
) -> Inventory:
    size = _size(households, people)
    if isinstance(source, Study) or (isinstance(source, str | Path) and is_project(Path(source))):
        if select:
            raise InputError("A selection narrows census tables, not a PopulationSim project or a Study.")
        found = Inventory(study=source if isinstance(source, Study) else read_project(Path(source)))
    else:
        found = _read(find_sources(source), as_selection(select))
    study = replace(found.study, place=place or found.study.place, **size)
    _refuse_too_many(study)
    return replace(found, study=study)


def _size(households: int | None, people: int | None) -> dict[str, Any]:
    if households is not None and people is not None:
        raise InputError("Give a number of households or of people, not both: the tables fix the other.")
    unit, size = ("people", people) if households is None else ("households", households)
    if size is None:
        return {}
    if not isinstance(size, numbers.Real) or not 1 <= size <= MAX_POPULATION or size != int(size):
        raise InputError(
            f"The number of {unit} is {size!r}. Give a whole number from 1 to {MAX_POPULATION:,}."
        )
    return {"households": None, "people": None, unit: int(size)}


def _refuse_too_many(study: Study) -> None:
    for target in () if study.households or study.people else study.targets:
        if target.measure == "count" and (total := np.nansum(target.values)) > MAX_POPULATION:
            raise InputError(
                f"{target.source} counts {total:,.0f}, and the limit is {MAX_POPULATION:,}. "
                "Ask for a smaller population with --households or --people."
            )


def _read(sources: Sources, select: Mapping[str, tuple[str, ...]]) -> Inventory:
    settings, root = sources.settings, sources.settings.root
    schema_file = root.file("schema")
    schema = read_json_schema(schema_file) if schema_file else Schema()
    declared = {a.name: a for a in (*schema.attributes, *declare_attributes(root.section("attributes")))}
    microdata = read_sample(**keywords) if (keywords := settings.sample()) else None
    sampled = microdata.attributes if microdata else []
    contents = read_files(sources, select, [*declared.values(), *sampled])
    crosswalk = contents.crosswalk(settings)
    # A table by district says where people live now, not where the sample's households came from.
    levels = {plain(name) for name in crosswalk.frame.columns} if crosswalk else set()
    if any(plain(attribute.name) in levels for attribute in sampled):
        sampled = [attribute for attribute in sampled if plain(attribute.name) not in levels]
        contents = read_files(sources, select, [*declared.values(), *sampled])
    contents.verify([*read_selection(root), *select])
    files = contents.files

    inferred = merge_attributes((str(f.source), a) for f in files for a in f.reading.attributes)
    outside = {name: share for file in files for name, share in file.reading.outside.items()}
    attributes = [replace(a, outside=outside.get(a.name)) for a in (*declared.values(), *inferred)]
    vocabulary = Vocabulary([*attributes, *sampled], list_sexes(t for f in files for t in f.reading.targets))
    attributes = describe_attributes(root.section("attributes"), attributes, vocabulary)

    zoning = _place_tables(files, vocabulary, crosswalk)
    place, place_notes = _name_place(files, zoning)
    boundaries, map_notes = _choose_boundaries(sources, zoning.zones)
    file_notes = [
        *(f"{path.name} was not read: {why}" for path, why in sources.unread.items() if why != IGNORED),
        *(f"{Path(str(file.source)).name}: {note}" for file in files for note in file.reading.notes),
    ]
    notes = [
        *file_notes,
        *zoning.notes,
        *place_notes,
        *map_notes,
        *(
            f"The schema's {name!r} is left out, as it has no `enum`, no range and no table."
            for name in schema.free
            if name not in vocabulary.units
        ),
    ]
    read = [
        root.path if root.lines else None,
        *(s.data for s in sources.tables),
        *settings.files(),
        boundaries,
    ]
    study = Study(
        targets=tuple(zoning.targets),
        zones=zoning.zones,
        households=settings.size("households"),
        people=settings.size("people"),
        types=_choose_types(settings, zoning.targets),
        attributes=tuple(attributes),
        rules=Rules((*read_rules(root.section("rules"), vocabulary), *schema.rules)),
        place=root.text("place") or place,
        context=root.text("context") or "",
        prompt=settings.prompt(),
        sampling=settings.sampling(),
        boundaries=boundaries,
        inputs=tuple(dict.fromkeys(path for path in read if isinstance(path, Path))),
        notes=tuple(notes),
    )
    if microdata:
        level = microdata.sample.seed_level
        sample = replace(microdata.sample, seed_level=zoning.levels.get(level or "", level))
        study = attach_sample(study, replace(microdata, sample=sample))
    return Inventory(
        study=study,
        files=files,
        crosswalk=crosswalk,
        unread=sources.unread,
        file_notes=file_notes,
    )


def _place_tables(files: Sequence[TableFile], vocabulary: Vocabulary, crosswalk: Crosswalk | None) -> Zoning:
    """Every table under a name of its own, and those by zone with their rows in the zones' order."""
    targets: dict[str, Target] = {}
    zoned = []
    codes = zone_codes(files)
    for file in files:
        for raw in file.reading.targets:
            stem = raw.name.lstrip("_") or "table"  # A leading underscore marks the solver's own targets.
            names = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
            name = next(name for name in names if name not in targets)
            targets[name] = target = adjust_target(replace(raw, name=name), file.source.entry, vocabulary)
            listed = tuple(file.reading.places)
            if not target.level and COMMUNAL in target.universe and listed and listed[0] in codes:
                target = replace(target, level="zone", zones=listed)  # The only zone that has any residents.
            if target.level:
                zoned.append(
                    ZonedTable(
                        target=target, places=file.places(target), level=file.source.entry.text("level")
                    )
                )
    if not zoned:
        notes = [f"{Path(crosswalk.source).name} is not used, as no table is by zone."] if crosswalk else []
        return Zoning(zones=Zones(), targets=list(targets.values()), levels={}, notes=notes)
    zoning = arrange_zones(zoned, crosswalk)
    return replace(zoning, targets=list((targets | {t.name: t for t in zoning.targets}).values()))


def _name_place(files: Sequence[TableFile], zoning: Zoning) -> tuple[str | None, list[str]]:
    """The one place that the tables are of, or else a note that they are of several."""
    zones, by_zone = zoning.zones, {target.source for target in zoning.targets if target.level}
    whole = [file for file in files if not any(target.source in by_zone for target in file.reading.targets)]
    single = [(f, place) for f in whole if len(f.reading.places) == 1 for place in f.reading.places.items()]
    places = {(name or code).casefold(): (name or code, file) for file, (code, name) in single}
    if len(places) > 1 and len({code for _, (code, _) in single}) > 1:
        listed = ", ".join(f"{name} ({file.source.name})" for name, file in places.values())
        return None, [f"The tables name different places, and are taken to describe one: {listed}."]
    for file, (code, name) in single:
        if len(zones) > 1 and any(code in level and level.n_unique() > 1 for level in zones.table):
            raise InputError(
                f"{file.source} has only the zone {name or code}, and other tables have more. "
                "Add their rows to it, or select that one zone in the others."
            )
    return next((name for name, _ in places.values()), None), []


def _choose_boundaries(sources: Sources, zones: Zones) -> tuple[Path | None, list[str]]:
    named = sources.settings.zones.file("boundaries")
    maps = [named] if named else sources.maps
    if len(maps) == 1 and zones.zoned:
        return maps[0], []
    why = "Name one as `boundaries` under [zones] in study.toml." if zones.zoned else "There are no zones."
    return None, [f"{path.name} is not used for a map. {why}" for path in maps]


def _choose_types(settings: Settings, targets: Sequence[Target]) -> Dimension:
    """The scheme named in study.toml, or else the most detailed one that a table of all households has."""
    own = {scheme.name: scheme for scheme in settings.schemes()}
    tabled = {
        target.name: dimension
        for target in targets
        for dimension in target.dimensions
        if dimension.name in ("type", *own) and not target.universe
    }
    named = {"UN": UN_TYPES, **tabled, **own}
    if choice := settings.root.choice("types", named):
        scheme = named[choice]
    else:
        scheme = max([*tabled.values()] or [*own.values()][:1] or [UN_TYPES], key=lambda d: len(d.categories))
    categories = scheme.categories
    if scheme in own.values() and scheme not in tabled.values() and categories[-1].conditions:
        rest = "Other" if "Other" not in scheme.labels else "None of these"
        categories += (Category(rest, (), len(categories)),)
    return Dimension("type", categories)
