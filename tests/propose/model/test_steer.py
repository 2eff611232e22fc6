import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from support.batches import answer_batch
from support.demographer import Demographer, asks_for_profile, count_asked, home
from support.providers import MODELS

from townsfolk.errors import ModelError, WaitingForReplies
from townsfolk.fitting import weigh
from townsfolk.llm import open_session
from townsfolk.propose.model import planned_requests, propose_with_model
from townsfolk.propose.model.distributions import current_values, tally_all
from townsfolk.propose.model.mix import with_weights
from townsfolk.propose.model.profile import PARTS


def propose(study, prior, model, folder=None):
    with open_session(model, folder) as session:
        return propose_with_model(study, session, 1, prior), session.record()


def fitted(study, proposal):
    return with_weights(proposal.pool, weigh(study, proposal.pool, proposal.profile).weights)


def model_share(pool):
    return pool.households.filter(origin="model")["weight"].sum() / pool.households["weight"].sum()


def partner_gaps(pool):
    return current_values(PARTS[0], tally_all(PARTS[:1], pool)[0])


def test_a_capable_model_supplies_most_households_and_its_profile(study, prior):
    proposal, record = propose(study, prior, Demographer(study))
    assert [part.name for part in proposal.profile] == [part.name for part in PARTS]
    assert all(part.soft for part in proposal.profile)
    assert 0.55 < model_share(fitted(study, proposal)) < 0.75
    gaps = weigh(study, proposal.pool, proposal.profile).gaps
    assert (gaps["target"] - gaps["achieved"]).abs().max() < 1e-3
    planned, _ = planned_requests(study, method="calibrated", small=False)
    assert record["calls"] == pytest.approx(len(planned), abs=6)


def test_the_model_is_asked_for_what_the_solver_could_not_fit(study, prior):
    class NoStrangers(Demographer):
        def households(self, request):
            if 'type is "Non-relatives"' in request.prompt:
                return [
                    home(f"Head {20 + n} Male", f"Housemate {22 + n} Male")
                    for n in range(count_asked(request))
                ]
            strangers = {"Housemate", "Lodger", "Other non-relative"}
            found = super().households(request)
            return [
                {"members": [m for m in h["members"] if m["relationship"] not in strangers]} for h in found
            ]

    model = NoStrangers(study)
    proposal, _ = propose(study, prior, model)
    assert "Non-relatives: 3/0" in model.requests[17].prompt
    assert 'households at random from those where type is "Non-relatives"' in model.requests[17].prompt
    assert proposal.history[1]["error"] < proposal.history[0]["error"] / 2


def test_steering_stops_when_it_does_not_help_and_the_prior_fills_in(study, prior):
    class Small(Demographer):
        def households(self, request):
            return [{"members": household["members"][:5]} for household in super().households(request)]

    proposal, _ = propose(study, prior, Small(study))
    assert len(proposal.history) == 2
    pool = fitted(study, proposal)
    large = pool.households.filter(np.bincount(pool.persons["household_id"]) >= 6)
    assert (set(large["origin"]), large["weight"].sum()) == ({"prior"}, pytest.approx(30, abs=0.5))


def test_stereotyped_households_do_no_harm_even_beside_a_sound_profile(study, prior):
    class Stereotyped(Demographer):
        def households(self, request):
            found = super().households(request)
            for head, *others in (household["members"] for household in found):
                head["sex"] = "Male"
                for member in others:
                    if member["relationship"] in ("Spouse", "Partner"):
                        member |= {"age": max(head["age"] - 10, 18), "sex": "Female"}
                    elif member["relationship"] == "Child":
                        member["age"] = max(head["age"] - 45, 0)
            return found

    proposal, _ = propose(study, prior, Stereotyped(study))
    assert "not trusted" in proposal.notes[-1]
    assert not proposal.profile
    assert 0 < model_share(fitted(study, proposal)) < 0.1
    usual = partner_gaps(with_weights(prior, weigh(study, prior).weights))
    assert np.abs(partner_gaps(fitted(study, proposal)) - usual).sum() / 2 < 0.04


def spoil_sum(profile):
    profile["partner_gap"]["0"] += 50


def spoil_peak(profile):
    profile["partner_gap"] |= {"2": 0, "-3": profile["partner_gap"]["-3"] + profile["partner_gap"]["2"]}


def spoil_children(profile):
    profile["living_arrangement"]["0 to 4"] |= {"alone": 20, "child": 75, "grandchild": 5}


def spoil_births(profile):
    profile["mother_age_at_birth"] = dict(
        zip(profile["mother_age_at_birth"], [0, 0, 5, 15, 30, 40, 10], strict=True)
    )


def spoil_form(profile):
    profile["father_age_at_birth"] = [10, 90]


@pytest.mark.parametrize(
    ("spoil", "note"),
    [
        (spoil_sum, "partner_gap was dropped: its figures sum to 150%"),
        (spoil_peak, "partner_gap was dropped: it has two peaks"),
        (spoil_children, "living_arrangement was dropped: it has too many in 0 to 4 | alone"),
        (spoil_births, "mother_age_at_birth was dropped: it puts"),
        (spoil_form, "father_age_at_birth was dropped"),
    ],
)
def test_a_senseless_part_of_the_profile_is_dropped_with_a_note(study, prior, spoil, note):
    class Spoiled(Demographer):
        def profile(self):
            spoil(profile := super().profile())
            return profile

    model = Spoiled(study)
    proposal, _ = propose(study, prior, model)
    assert note in proposal.notes[0]
    assert len(proposal.profile) == 3
    assert sum(map(asks_for_profile, model.requests)) == 1


def test_a_model_that_needs_corrections_stays_within_the_limits(study, prior, tmp_path):
    demographer = Demographer(study)

    def careless(request):
        reply = demographer(request)
        for household in reply.get("households", [])[::2]:
            household["members"][0]["relationship"] = "Lodger"
        return reply

    rounds = 0
    while rounds < 9:
        try:
            proposal, record = propose(
                replace(study, context="Long. " * 300), prior, "batch:openai:gpt-4o", tmp_path
            )
            break
        except WaitingForReplies:
            rounds += 1
            answer_batch(tmp_path, careless)
    assert rounds == 3
    assert 34 < record["calls"] <= 60
    assert record["input_tokens"] + record["output_tokens"] <= 115_000
    assert record["errors"]["rule"] == proposal.proposed - proposal.accepted > 160


def test_a_model_that_writes_nothing_valid_is_an_error(study, prior):
    requests = []
    with pytest.raises(ModelError, match=r"no valid household.*held no JSON"):
        propose(study, prior, lambda request: requests.append(request) or "Sorry.")
    assert len(requests) == 17 + 3 + 3


@pytest.mark.parametrize("capable", [False, True])
def test_a_small_model_is_given_the_roles_and_writes_more_if_it_is_trusted(study, prior, capable):
    demographer = Demographer(study)
    by_cast = {tuple(m["relationship"] for m in members): members for members in demographer.homes["members"]}

    def small(request):
        if asks_for_profile(request):
            return demographer.profile() if capable else {}
        slots = request.schema["properties"]["households"]["prefixItems"]
        casts = [
            tuple(
                m["properties"]["relationship"]["enum"][0] for m in h["properties"]["members"]["prefixItems"]
            )
            for h in slots
        ]
        assert list(map(", ".join, casts)) == re.findall(r"^\d+\. (.*)", request.prompt, re.MULTILINE)
        return {"households": [{"members": list(by_cast.get(cast, by_cast["Head",]))} for cast in casts]}

    small.small = True
    proposal, _ = propose(study, prior, small)
    assert proposal.written.persons.group_by("household_id").agg(pl.len())["len"].n_unique() >= 5
    assert (len(proposal.written) > 150, len(proposal.profile)) == (capable, 3 * capable)


@pytest.mark.parametrize("provider", MODELS)
def test_each_provider_takes_the_schemas(study, prior, provider, server):
    server.respond = Demographer(study)
    proposal, _ = propose(study, prior, MODELS[provider])
    assert len(proposal.profile) == len(PARTS)
