"""The top level of study.toml, and its smaller sections."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from townsfolk.people.categories import Category, Dimension
from townsfolk.study.limits import MAX_POPULATION
from townsfolk.study.settings.conditions import Vocabulary
from townsfolk.study.settings.section import Section, read_text

FORMAT = 1

_SECTIONS = {
    "zones": ("crosswalk", "levels", "boundaries"),
    "sampling": ("temperature", "top_p", "top_k"),
    "sample": (
        *("households", "persons", "id", "weight", "seed_area", "seed_level"),
        *("max_expansion", "fill", "columns", "codes"),
    ),
}
_OPEN_SECTIONS = ("select", "tables", "attributes", "rules", "schemes")  # Their keys are the user's own.


def check_format(root: Section) -> None:
    if (version := root.whole("format", 1) or FORMAT) > FORMAT:
        raise root.error("format", f"is {version}, and this townsfolk reads {FORMAT}. Upgrade townsfolk.")


@dataclass(frozen=True)
class Settings:
    """A study with no study.toml has empty settings."""

    KEYS = ("format", "place", "households", "people", "context", "prompt", "schema", "types", "ignore")

    root: Section

    @classmethod
    def read(cls, path: Path | None) -> Self:
        root = Section.read(path) if path else Section(Path("study.toml"), {})
        check_format(root)
        root.allow((*cls.KEYS, *_SECTIONS, *_OPEN_SECTIONS))
        for name, keys in _SECTIONS.items():
            root.section(name).allow(keys, outer=cls.KEYS)
        if "households" in root and "people" in root:
            raise root.error("people", "is given as well as households. Keep one: the tables fix the other.")
        return cls(root)

    @property
    def zones(self) -> Section:
        return self.root.section("zones")

    def size(self, unit: str) -> int | None:
        return self.root.whole(unit, 1, MAX_POPULATION)

    def files(self) -> list[Path]:
        """The files that it names, other than tables."""
        sample = self.root.section("sample")
        named = (
            *(self._prompt_file(), self.root.file("schema")),
            *(self.zones.file("crosswalk"), self.zones.file("boundaries")),
            *(sample.file("households"), sample.file("persons")),
        )
        return [path for path in named if path]

    def prompt(self) -> str | None:
        path = self._prompt_file()
        return read_text(path) if path else self.root.text("prompt")

    def _prompt_file(self) -> Path | None:
        text = self.root.text("prompt") or ""
        path = self.root.file("prompt") if text.endswith((".txt", ".md")) and "\n" not in text else None
        # Its text is sent to a model's provider, and a study may have come from a stranger.
        if path and not path.resolve().is_relative_to(self.root.path.parent.resolve()):
            raise self.root.error("prompt", "names a file outside the study's folder. Move it inside.")
        return path

    def sampling(self) -> dict[str, float]:
        section = self.root.section("sampling")
        values = {
            "temperature": section.number("temperature", 0, 2),
            "top_p": section.number("top_p", 0, 1),
            "top_k": section.whole("top_k", 1),
        }
        return {key: value for key, value in values.items() if value is not None}

    def schemes(self) -> tuple[Dimension, ...]:
        """The study's own household types. A household has the first type that it fits."""
        schemes, vocabulary, found = self.root.section("schemes"), Vocabulary(), []
        for name in schemes:
            scheme = schemes.section(name)
            types = [
                Category(label, vocabulary.conditions(scheme.section(label), "household"), rank)
                for rank, label in enumerate(scheme)
            ]
            if len(types) < 2:
                raise schemes.error(name, 'needs two types or more, each like "Alone" = { size = 1 }.')
            for category in types[:-1]:
                if not category.conditions:
                    raise scheme.error(category.label, "takes every household, so it must come last.")
            found.append(Dimension(name, tuple(types)))
        return tuple(found)

    def sample(self) -> dict[str, Any] | None:
        """The keywords of `read_sample`."""
        if "sample" not in self.root:
            return None
        section = self.root.section("sample")
        if "households" not in section and "persons" not in section:
            raise section.error(None, "needs `households` or `persons`, each the name of a file.")
        codes = section.section("codes")
        return {
            **{key: section.file(key) for key in ("households", "persons")},
            **{key: section.text(key) for key in ("id", "weight", "seed_area", "seed_level")},
            "max_expansion": section.number("max_expansion", 1),
            "fill": section.flag("fill"),
            "columns": section.section("columns").as_texts(),
            "codes": {column: codes.section(column).as_texts() for column in codes},
        }
