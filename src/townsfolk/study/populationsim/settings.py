"""A project's settings.yaml, through its layers, and what we make of each setting."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from townsfolk.errors import InputError, suggest
from townsfolk.study.settings.section import read_text

_T = TypeVar("_T")
_FILE = "settings.yaml"
_USED = [
    "geographies",
    "seed_geography",
    "household_id_col",
    "household_weight_col",
    "total_hh_control",
    "control_file_name",
    "max_expansion_factor",
    "input_table_list",
    "data_dir",
    "inherit_settings",
    "models",
    "run_list",
]
# These steer PopulationSim's own solver, processes and logs, and say nothing of the population wanted.
_IRRELEVANT = [
    "GROUP_BY_INCIDENCE_SIGNATURE",
    "INTEGERIZE_WITH_BACKSTOPPED_CONTROLS",
    "SUB_BALANCE_WITH_FLOAT_SEED_WEIGHTS",
    "USE_SIMUL_INTEGERIZER",
    "USE_CVXPY",
    "USE_NUMBA",
    "NUMBA_PRECISION",
    "INTEGIZER_TIMEOUT",
    "MAX_BALANCE_ITERATIONS_SIMULTANEOUS",
    "MAX_BALANCE_ITERATIONS_SEQUENTIAL",
    "total_per_control",
    "output_tables",
    "multiprocess",
    "multiprocess_steps",
    "num_processes",
    "slice_geography",
    "fail_fast",
    "chunk_size",
    "resume_after",
    "checkpoints",
    "cleanup_pipeline_after_run",
    "pipeline_file_name",
    "trace_geography",
    "create_input_store",
]
_UNSUPPORTED = {
    "min_expansion_factor": "a sampled household may be drawn less often than that, or never",
    "absolute_lower_bound": "a sampled household may be drawn less often than that, or never",
    "absolute_upper_bound": "only max_expansion_factor limits a household's copies",
    "USE_HARD_CONSTRAINTS": "the expansion limit is relative to the seed area's total",
    "NO_INTEGERIZATION_EVER": "the output is whole households, not weights",
    "output_synthetic_population": "all the sample's columns go to households.csv and persons.csv",
    "rng_base_seed": "give --seed instead",
}
_STEPS = [
    "input_pre_processor",
    "setup_data_structures",
    "initial_seed_balancing",
    "meta_control_factoring",
    "final_seed_balancing",
    "integerize_final_seed_weights",
    "sub_balancing",
    "expand_households",
    "summarize",
    "write_data_dictionary",
    "write_tables",
    "write_synthetic_population",
]


def is_project(path: Path) -> bool:
    """Whether this is a project's folder, one of its folders of configs, or a settings file in one."""
    return _settings_file(path).is_file()


def smallest_geography(project: Path) -> str:
    """The project's name for the level that a study calls `zone`."""
    return Settings.read(project).geographies[-1]


def _settings_file(path: Path) -> Path:
    path = path.expanduser()
    if path.suffix in (".yaml", ".yml") and path.is_file():
        return path
    return path / _FILE if (path / _FILE).is_file() else path / "configs" / _FILE


@dataclass(frozen=True)
class Settings:
    values: Mapping[str, Any]
    files: tuple[Path, ...]  # The uppermost layer first.
    configs: tuple[Path, ...]  # Where to look for the controls, in order.

    @classmethod
    def read(cls, path: Path) -> "Settings":
        first = _settings_file(path)
        folder = first.parent if first.parent.name not in ("", "..") else first.parent.resolve()
        configs = tuple(dict.fromkeys([folder, folder.parent / "configs"]))
        files: list[Path] = []
        return cls(_layers(first.name, configs, files), tuple(files), configs)

    @property
    def geographies(self) -> list[str]:
        """Largest first."""
        self.required("geographies", list)
        names = self.names("geographies")
        if "zone" in names[:-1] or len(set(names)) < len(names):
            raise self.error("geographies must all differ, and only the last may be called zone. Rename one.")
        return names

    @property
    def data(self) -> tuple[Path, ...]:
        """Where to look for the tables, in order."""
        names = [self.optional("data_dir", str) or "data", "data"]
        return tuple(self.configs[0].parent / name for name in dict.fromkeys(names))

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.files[0]}: {problem}")

    def optional(self, key: str, kind: type[_T], within: Mapping[str, Any] | None = None) -> _T | None:
        value = (self.values if within is None else within).get(key)
        if kind is float and type(value) is int:
            value = float(value)
        if value is not None and not isinstance(value, kind):
            wanted = {str: "text", float: "a number", list: "a list", dict: "a mapping"}[kind]
            raise self.error(f"{key} must be {wanted}.")
        return value

    def required(self, key: str, kind: type[_T], within: Mapping[str, Any] | None = None) -> _T:
        if not (value := self.optional(key, kind, within)):
            raise self.error(f"{key} is missing. Add it.")
        return value

    def names(self, key: str, within: Mapping[str, Any] | None = None) -> list[str]:
        items = self.optional(key, list, within) or []
        if not all(isinstance(item, str | int) for item in items):
            raise self.error(f"{key} must be a list of names.")
        return [str(item) for item in items]

    def find(self, name: str, folders: Sequence[Path]) -> Path:
        return _find(name, folders, self.files[0])

    def unsupported(self) -> Iterator[str]:
        """A note on each setting that is not applied. A step for another kind of run is refused."""
        steps = self.names("models") + self.names("steps", self.optional("run_list", dict) or {})
        for step in steps:
            if step.lstrip("_").partition(".")[0] not in _STEPS or ".repop" in step:
                raise self.error(
                    f"the step {step!r} is not supported: only whole regions are built, with no repopulation "
                    "or extensions. Use the settings of the base run, with the new controls."
                )
        file = self.files[0].name
        for key, value in self.values.items():
            if key in _UNSUPPORTED and value:
                yield f"{file}: {key} is not supported and was not applied: {_UNSUPPORTED[key]}."
            elif key not in (*_USED, *_IRRELEVANT, *_UNSUPPORTED):
                hint = suggest(str(key), [*_USED, *_UNSUPPORTED])
                hint = f" {hint}" if hint.startswith("Did") else ""
                yield f"{file}: {key} is not a known setting, and was not applied.{hint}"


def _find(name: str, folders: Sequence[Path], wanted_by: Path | str) -> Path:
    paths = [folder / name.replace("\\", "/") for folder in folders]
    if found := next((path for path in paths if name.isprintable() and path.is_file()), None):
        return found
    raise InputError(f"{wanted_by}: there is no file {name!r} in {' or '.join(map(str, folders))}. Add it.")


def _layers(name: str, folders: Sequence[Path], files: list[Path]) -> dict[str, Any]:
    """One file's settings, over those that it includes or inherits."""
    import yaml

    path = _find(name, folders, files[-1] if files else name)
    if path in files:
        raise InputError(f"{files[-1]}: it inherits from {path}, which is already a layer. Break the circle.")
    files.append(path)
    try:
        values = yaml.safe_load(read_text(path)) or {}
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(
            f"{path}: this is not valid YAML ({' '.join(str(error).split())}). Correct it."
        ) from None
    if not isinstance(values, dict):
        raise InputError(f"{path}: settings must be written as `name: value`.")
    below = values.pop("include_settings", None) or values.get("inherit_settings")
    if isinstance(below, str):
        return _layers(below, folders, files) | values
    lower = [folder for folder in folders if (folder / name).is_file() and folder / name not in files]
    return _layers(name, lower, files) | values if below and lower else values
