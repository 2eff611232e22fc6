"""From a folder, a study.toml or data frames to a `Survey`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from townsfolk.errors import InputError, suggest
from townsfolk.study.settings import check_format
from townsfolk.study.settings.conditions import Vocabulary
from townsfolk.study.settings.section import Section
from townsfolk.study.sources import settings_files
from townsfolk.study.tables.files import SUFFIXES
from townsfolk.surveys.study.records import NotSpecified
from townsfolk.surveys.study.survey import Question, Scenario, Survey, Trait
from townsfolk.surveys.study.tables import SurveyTables

Source = str | Path | Mapping[str, Any]

_FILES = ("questions", "shares", "crosstabs", "responses")
_SETTINGS = (
    "format",
    "place",
    "year",
    "context",
    "answers_from",
    "not_specified",
    "exclude",
    "scenarios",
    "attributes",
    "eligible",
)
_YEAR = re.compile(r"(?<!\d)(1[89]|2[01])\d\d(?!\d)")


def load_survey(source: Source, *, place: str | None = None, not_specified: str | None = None) -> Survey:
    """`source` is a folder, a study.toml, or a mapping from "questions", "shares"... to paths or frames."""
    survey = _read(source, not_specified)
    if not (place := (place or "").strip()):
        return survey
    if not _YEAR.search(place) and (year := _YEAR.search(survey.place or "")):
        place = f"{place}, {year[0]}"
    origin = survey.answers_from or survey.place
    borrowed = origin is not None and _words(origin) != _words(place)
    return replace(survey, place=place, answers_from=origin if borrowed else None)


def borrow(survey: Survey, place: str | None) -> Survey:
    """Marks the known answers as borrowed if they are used for a population of some other place."""
    origin = survey.answers_from or survey.place
    if origin and place and not _words(_YEAR.sub("", origin)) <= _words(place):
        return replace(survey, answers_from=origin)
    return survey


def require_place(survey: Survey) -> str:
    if not survey.place or not _YEAR.search(survey.place) or not _words(_YEAR.sub("", survey.place)):
        raise InputError(
            'A model needs to know where and when the survey is held. Give both, as in --place "Germany, '
            '2017", or set place and year in study.toml.'
        )
    return survey.place


def _words(place: str) -> set[str]:
    return set(re.findall(r"\w+", place.casefold())) - {"in", "the"}


def _read(source: Source, not_specified: str | None) -> Survey:
    files, settings = _locate(source)
    check_format(settings)
    settings.allow(_SETTINGS)
    policy: Any = not_specified or settings.choice("not_specified", get_args(NotSpecified)) or "drop"
    if policy not in get_args(NotSpecified):
        raise InputError(f"--not-specified cannot be {policy!r}. Choose drop or merge.")
    tables = SurveyTables(files["shares"], policy)
    if "crosstabs" in files:
        tables.read_crosstabs(files["crosstabs"])
    questions = tables.read_questions(files["questions"])
    if "responses" in files:
        questions = tables.read_responses(files["responses"], questions)

    notes = []
    if tables.met_not_specified:
        merged = "merged into each group's most common answer"
        notes.append(f'"Not specified" was {merged if policy == "merge" else "dropped"}.')
    tabled = {a for table in tables.demographics for a in table.of}
    if bare := [trait.name for a, trait in enumerate(tables.attributes) if a not in tabled]:
        notes.append(f"No table gives the shares of {', '.join(bare)}, so the categories are taken as even.")
    paths = [Path(file) for file in files.values() if isinstance(file, str | Path)]
    beside = () if isinstance(source, Mapping) else sorted(set(paths[0].parent.iterdir()) - set(paths))
    if unread := [path.name for path in beside if path.suffix.lower() in SUFFIXES and path.name[0].isalnum()]:
        notes.append(f"These are not among a survey's files, and were not read: {', '.join(unread[:10])}.")
    return Survey(
        attributes=tables.attributes,
        demographics=tuple(tables.demographics),
        questions=questions,
        exclusions=tuple(_exclusion(rule, tables.attributes) for rule in settings.sections("exclude")),
        scenarios=tuple(_scenario(entry, questions) for entry in settings.sections("scenarios")),
        place=", ".join(filter(None, map(settings.text, ("place", "year")))) or None,
        context=settings.text("context") or "",
        answers_from=settings.text("answers_from"),
        matching=_matching(settings, tables.attributes),
        eligible=Vocabulary().conditions(settings.section("eligible"), "person")
        if "eligible" in settings
        else None,
        inputs=(*paths, *([settings.path] if settings.lines else [])),
        notes=tuple(notes),
    )


def _locate(source: Source) -> tuple[Mapping[str, Any], Section]:
    settings = Section(Path("study.toml"), {})
    if isinstance(source, Mapping):
        for name in set(source) - set(_FILES):
            raise InputError(f"A survey has no table called {name!r}. {suggest(str(name), _FILES)}")
        files, where = {name: table for name, table in source.items() if table is not None}, "The study"
    else:
        path = Path(source).expanduser()
        tomls, folder = settings_files(path), path if path.is_dir() else path.parent
        if not (path.is_dir() or (tomls and path.is_file())):
            raise InputError(f"{path} is not a folder or a study.toml. Name the folder of questions.csv.")
        if len(tomls) > 1:
            raise InputError(f"{tomls[0]} and {tomls[1]} are both settings for the survey. Keep one.")
        settings = Section.read(tomls[0]) if tomls else settings
        files, where = dict(_find_files(folder)), str(folder)
        for other in sorted(set(folder.iterdir()) - set(files.values())):
            hint = suggest(other.stem.lower(), set(_FILES) - set(files))
            if other.suffix.lower() in SUFFIXES and hint.startswith("Did"):  # Or it would go unread.
                raise InputError(f"{other} is not one of a survey's files. {hint} Rename it, or move it.")
    for name in _FILES[:2]:
        if name not in files:
            raise InputError(
                f"{where} has no {name}.csv. A survey needs questions.csv and shares.csv; "
                "`townsfolk init DIR --example mid2017` writes a set to edit."
            )
    return files, settings


def _find_files(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        name = path.stem.lower()
        if name in _FILES and path.suffix.lower() in SUFFIXES and files.setdefault(name, path) != path:
            raise InputError(f"{files[name]} and {path} are both the survey's {name}. Move one of them.")
    return files


def _exclusion(rule: Section, attributes: tuple[Trait, ...]) -> dict[int, tuple[int, ...]]:
    rule.allow([trait.name for trait in attributes], outer=_SETTINGS)
    if not rule.data:
        raise rule.error(None, "is empty. Name the categories that cannot go together.")
    return {
        a: tuple(trait.categories.index(rule.match(trait.name, label, trait.categories)) for label in labels)
        for a, trait in enumerate(attributes)
        if trait.name in rule
        for labels in [rule.texts(trait.name)]
    }


def _scenario(entry: Section, questions: tuple[Question, ...]) -> Scenario:
    entry.allow(("text", "questions"), outer=_SETTINGS)
    entry.require("text")
    names = [question.name for question in questions]
    chosen = tuple(entry.match("questions", name, names) for name in entry.texts("questions"))
    return Scenario(entry.text("text") or "", chosen)


def _matching(settings: Section, attributes: tuple[Trait, ...]) -> Section:
    section = settings.section("attributes")
    section.allow([trait.name for trait in attributes], outer=_SETTINGS)
    for trait in attributes:
        entry = section.section(trait.name)
        entry.allow(("unit", "column", "categories"), outer=_SETTINGS)
        entry.choice("unit", ("person", "household"))
        entry.section("categories").allow(trait.categories)
    return section
