"""The parts of `run.json` that say where the households came from."""

from typing import Any

import polars as pl

from townsfolk.evaluation.metrics import effective_size
from townsfolk.llm import Session, usage_of
from townsfolk.solve.arrays import Floats
from townsfolk.synth.methods import Supply


def supply_record(supply: Supply, copies: Floats, session: Session | None) -> dict[str, Any]:
    households = {"households_proposed": supply.proposed, "households_accepted": supply.accepted}
    return {
        "pool": _pool_record(supply, copies),
        "convergence": supply.history,
        "unfitted_errors": supply.unfitted,
        "model": usage_of(session) | households,
    }


def _pool_record(supply: Supply, copies: Floats) -> dict[str, Any]:
    homes = supply.pool.households.select("origin", copies=copies).filter(pl.col("origin") != "communal")
    by_origin = homes.group_by("origin").agg(pl.col("copies").sum()).sort("origin")
    return {
        "size": homes.height,
        "distinct_used": int((homes["copies"] > 0).sum()),
        "effective_size": round(effective_size(homes["copies"].to_numpy()), 1) if copies.any() else 0,
        "shares": {
            origin: round(count / max(homes["copies"].sum(), 1), 4) for origin, count in by_origin.rows()
        },
    }
