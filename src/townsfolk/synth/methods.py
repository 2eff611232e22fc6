"""Where each method gets its households."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from townsfolk.errors import InputError, suggest
from townsfolk.people.pool import Pool, join_pools
from townsfolk.progress import announce
from townsfolk.propose.holes import sample_pool
from townsfolk.study.communal import has_residents
from townsfolk.study.study import Conflict, Study
from townsfolk.study.target import Target

if TYPE_CHECKING:
    from townsfolk.llm import Session

METHODS = ("calibrated", "feedback", "open-loop", "ipu")
WRITTEN = ("feedback", "open-loop")  # A model writes every household, and nothing is calibrated.
_COMMUNAL_WEIGHT = 0.03  # Beside the households' 1. Only a starting point for the solver.


@dataclass
class Supply:
    """A pool, and what was learned in making it."""

    pool: Pool = field(init=False)
    profile: tuple[Target, ...] = ()
    conflicts: list[Conflict] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    history: list[dict[str, Any]] = field(default_factory=list)
    unfitted: dict[str, float] = field(default_factory=dict)  # Each table's error before calibration.
    proposed: int = 0
    accepted: int = 0
    files: dict[str, str] = field(default_factory=dict)  # To keep in the run, so that a rerun needs no model.


def check_method(method: str, *, has_model: bool) -> None:
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. {suggest(method, METHODS)}")
    if method in WRITTEN and not has_model:
        raise InputError(
            f"--method {method} has a language model write every household. Name one with --model."
        )


def guard_edits(folder: Path | None, saved: str | Path | None) -> None:
    """Refuse a run that would replace an edited pool or profile without having read it."""
    if (
        folder
        and (folder / "pool/pool.json").exists()
        and not (saved and Path(saved).resolve() == folder.resolve())
    ):
        from townsfolk.propose.model import refuse_to_replace_edits

        refuse_to_replace_edits(folder)


def supply_pool(study: Study, session: "Session | None", seed: int, saved: str | Path | None) -> Supply:
    """For the solver: a sample, or else the prior and any households of a model's, new or saved."""
    supply = Supply()

    def propose() -> Pool:
        from townsfolk.propose.prior import draw_prior

        prior = draw_prior(study, seed)
        if session is None and saved is None:
            return prior
        from townsfolk.propose.model import load_proposal, propose_with_model

        if saved is not None:
            proposal = load_proposal(saved, study, seed, prior)
        else:
            assert session is not None
            proposal = propose_with_model(study, session, seed, prior)
        supply.profile, supply.history, supply.files = proposal.profile, proposal.history, proposal.files()
        supply.proposed, supply.accepted = proposal.proposed, proposal.accepted
        supply.notes += proposal.notes
        return proposal.pool

    if study.sample:
        supply.pool, supply.conflicts, notes = sample_pool(study, propose)
        supply.notes += notes
        for hole in supply.conflicts:
            announce(hole.message.rstrip("."))  # While there is still time to stop.
        return supply
    supply.pool = propose().with_total_weight(1)
    if has_residents(study):
        from townsfolk.propose.prior import communal_pool

        supply.pool = join_pools([supply.pool, communal_pool(study).with_total_weight(_COMMUNAL_WEIGHT)])
    return supply


def supply_written(study: Study, session: "Session", seed: int, method: str, batch_size: int) -> Supply:
    from townsfolk.propose.model import write_population

    written = write_population(study, session, seed, feedback=method == "feedback", batch_size=batch_size)
    supply = Supply(notes=list(written.notes), history=written.history)
    supply.pool, supply.proposed, supply.accepted = written.pool, written.proposed, written.accepted
    return supply
